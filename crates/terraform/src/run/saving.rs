//! Leaves the ledger at the broker for a saved plan. It has values that the broker must not show, so it is encrypted with a
//! key that only the plan's file gives.

use std::io::BufWriter;
use std::path::Path;

use anyhow::{Context, anyhow, bail};
use fieldwarden_client::proto::{GetPlanRequest, PlanRef, SavePlanRequest};
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use sha2::{Digest, Sha256};
use tonic::{Code, Status};

use super::ledger::Ledger;
use super::remote::Remote;

/// It is part of the key and the id, so that no release reads a ledger of another form.
const FORM: &str = "fieldwarden ledger 1";

impl Remote {
    fn plan(&self, id: String) -> Option<PlanRef> {
        Some(PlanRef { scope: self.scope.clone(), manager: self.planner.clone(), id })
    }

    pub async fn save_notes(&self, id: String, notes: Vec<u8>) -> Result<(), Status> {
        let request = SavePlanRequest { plan: self.plan(id), notes };
        self.call(request, async |client, request| client.broker().save_plan(request).await).await.map(drop)
    }

    pub async fn notes(&self, id: String) -> Result<Option<Vec<u8>>, Status> {
        let request = GetPlanRequest { plan: self.plan(id) };
        match self.call(request, async |client, request| client.broker().get_plan(request).await).await {
            Err(status) if status.code() == Code::NotFound => Ok(None),
            answer => Ok(Some(answer?.notes)),
        }
    }

    /// A token that is refused should say so once, and not at each resource.
    pub async fn check_access(&self) -> Result<(), Status> {
        self.notes("none".to_owned()).await.map(drop)
    }

    pub async fn save_plan(&self, file: &Path, ledger: &Ledger) -> anyhow::Result<()> {
        let (id, key) = id_and_key(file)?;
        let mut packer = BufWriter::new(DeflateEncoder::new(Vec::new(), Compression::default()));
        serde_json::to_writer(&mut packer, ledger)?;
        let mut notes = packer.into_inner().map_err(|error| error.into_error())?.finish()?;
        let nonce: [u8; NONCE_LEN] = rand::random();
        key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut notes)
            .map_err(|_| anyhow!("the notes cannot be encrypted"))?;
        notes.extend(nonce);
        Ok(self.save_notes(id, notes).await?)
    }

    pub async fn load_plan(&self, file: &Path) -> anyhow::Result<Ledger> {
        let (id, key) = id_and_key(file)?;
        let Some(mut notes) = self.notes(id).await? else {
            bail!(
                "the broker does not know the plan {}: it was not made through `fieldwarden terraform` with this --scope and \
                 --as, or is over 30 days old. Plan again",
                file.display()
            );
        };
        let opened = notes.split_last_chunk_mut().and_then(|(sealed, nonce)| {
            key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), sealed).ok()
        });
        let packed = opened.context("what the broker has of this plan is damaged. Plan again")?;
        Ok(serde_json::from_str(&std::io::read_to_string(DeflateDecoder::new(&*packed))?)?)
    }
}

fn id_and_key(file: &Path) -> anyhow::Result<(String, LessSafeKey)> {
    let bytes = std::fs::read(file).with_context(|| format!("cannot read the plan {}", file.display()))?;
    let digest = |purpose: &str| Sha256::new().chain_update(FORM).chain_update(purpose).chain_update(&bytes).finalize();
    let key = UnboundKey::new(&CHACHA20_POLY1305, &digest(" key ")).expect("the digest has a key's length");
    Ok((hex::encode(digest(" id ")), LessSafeKey::new(key)))
}
