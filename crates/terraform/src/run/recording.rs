//! Tells the broker what has happened. A failure never fails a write that has been made.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use fieldwarden_client::proto::observe_request::Result as Observed;
use fieldwarden_client::proto::{ConfirmRequest, Intent, ObserveRequest, Outcome, ProposeRequest, WriteResult};
use fieldwarden_core::document::Value;
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tonic::Status;

use super::Run;
use super::holds::{CALLS_AT_ONCE, Change};
use super::ledger::{Note, Progress};
use super::remote::{Named, Remote};
use super::wishes::Wish;
use crate::value;

#[derive(Serialize, Deserialize)]
pub enum Record {
    /// By someone else.
    Drift(Change),
    Write(Change),
    /// A write has failed, and the state has what was planned all the same. What the next refresh takes back is no drift.
    Failure(Named),
    Wishes {
        named: Named,
        desired: Value,
        live: Value,
    },
    /// The resource is gone, and its wishes with it.
    Leave(Named),
}

impl Record {
    /// `live` is given each value that was sent, even if somebody has changed it since: its wish has been carried out.
    pub fn wishes(named: Named, wishes: &[Wish], mut live: Value) -> Self {
        let mut desired = Value::empty_object();
        // A hidden wish is forgotten, so that it is kept at first sight once `ignore_changes` has gone.
        for wish in wishes.iter().filter(|wish| !wish.is_hidden && (wish.is_overruled() || !wish.is_unset())) {
            value::put(&mut desired, &wish.path, wish.value.clone());
            if !wish.is_overruled() && wish.result() != wish.prior.as_ref() {
                value::put(&mut live, &wish.path, wish.value.clone());
            }
        }
        Self::Wishes { named, desired, live }
    }

    fn named(&self) -> &Named {
        match self {
            Self::Drift(Change { named, .. }) | Self::Write(Change { named, .. }) => named,
            Self::Wishes { named, .. } | Self::Failure(named) | Self::Leave(named) => named,
        }
    }
}

impl Run {
    /// What fails is tried again at the end, and so is all that follows it for that resource.
    pub(super) async fn record(&self, record: Record) {
        let is_behind = self.state().unrecorded.iter().any(|earlier| earlier.named() == record.named());
        if is_behind || self.remote.send(&record).await.is_err() {
            self.state().unrecorded.push(record);
        }
    }

    async fn record_all(&self, records: impl Iterator<Item = Record>) {
        stream::iter(records).for_each_concurrent(CALLS_AT_ONCE, |record| self.record(record)).await;
    }

    /// Only an apply saves the refreshed state, after which no later run finds this drift.
    pub(super) async fn record_drift(&self) {
        let drift = std::mem::take(&mut self.state().ledger.drift);
        self.record_all(drift.into_values()).await;
    }

    /// Gives a warning for what the broker could not be told.
    pub(super) async fn record_the_rest(&self, has_succeeded: bool) -> Option<String> {
        if has_succeeded {
            self.record_drift().await;
            // A resource with nothing to change gets no call at apply.
            let is_as_planned = |note: &Note| note.wishes.iter().all(|wish| wish.result() == wish.prior.as_ref());
            let notes = std::mem::take(&mut self.state().ledger.notes).into_values();
            let untouched =
                notes.filter(|note| note.progress == Progress::Planned && !note.is_in_doubt && is_as_planned(note));
            self.record_all(untouched.map(|note| Record::wishes(note.named, &note.wishes, note.live))).await;
        }
        self.remote.forget_outage();
        let (records, mut failures) = (std::mem::take(&mut self.state().unrecorded), Vec::new());
        for record in records {
            failures.extend(self.remote.send(&record).await.err().map(|status| (record, status)));
        }
        let cause = fieldwarden_client::describe(&failures.first()?.1);
        let mut names = Vec::from_iter(failures.iter().map(|(record, _)| format!("\n  {}", record.named())));
        names.sort();
        names.dedup();
        Some(format!(
            "warning: the broker could not be told of these: {cause}{}\nApply again once it can, or a changed value that \
             was sent now will be sent once more.",
            names.concat()
        ))
    }
}

impl Remote {
    async fn send(&self, record: &Record) -> Result<(), Status> {
        match record {
            Record::Drift(change) => match self.notes(failure_id(&change.named)).await? {
                Some(mark) if !mark.is_empty() => self.save_notes(failure_id(&change.named), Vec::new()).await,
                _ => self.observe(change, ["", &self.manager]).await,
            },
            Record::Failure(named) => self.save_notes(failure_id(named), b"failed".to_vec()).await,
            Record::Write(change) if change.before == change.after => Ok(()),
            Record::Write(change) => self.observe(change, [&self.manager, ""]).await,
            Record::Wishes { named, desired, live } => self.declare(self.proposal(named, desired, Some(live))).await,
            Record::Leave(named) => {
                let nothing = self.proposal(named, &Value::empty_object(), None);
                self.declare(ProposeRequest { intent: Intent::Leave.into(), ..nothing }).await
            }
        }
    }

    async fn observe(&self, change: &Change, [writer, before_writer]: [&str; 2]) -> Result<(), Status> {
        let result =
            if change.after.is_empty() { Observed::Deleted(true) } else { Observed::AfterJson(change.after.clone()) };
        let mut request = ObserveRequest {
            resource: self.reference(&change.named),
            version: next_version(0),
            before_json: change.before.clone(),
            created: change.before.is_empty(),
            result: Some(result),
            writer: writer.to_owned(),
            user: if writer.is_empty() { String::new() } else { self.user.clone().unwrap_or_default() },
            before_writer: before_writer.to_owned(),
            ask_if_older: true,
            ..ObserveRequest::default()
        };
        loop {
            let answer =
                self.call(request.clone(), async |client, request| client.broker().observe(request).await).await?;
            match answer.known_version {
                0 | i64::MAX => return Ok(()),
                // The clock of the machine that applied last was ahead of this one's.
                known => request.version = next_version(known),
            }
        }
    }

    async fn declare(&self, proposal: ProposeRequest) -> Result<(), Status> {
        let (resource, manager) = (proposal.resource.clone(), proposal.manager.clone());
        let answer = self.call(proposal, async |client, request| client.broker().propose(request).await).await?;
        if answer.outcome() == Outcome::Update {
            // Another run or another policy has come in between. The wish has had its turn all the same.
            let (decision_id, result) = (answer.decision_id, WriteResult::Applied.into());
            let request = ConfirmRequest { resource, manager, decision_id, result, ..ConfirmRequest::default() };
            self.call(request, async |client, request| client.broker().confirm(request).await).await?;
        }
        Ok(())
    }
}

fn failure_id(named: &Named) -> String {
    format!("failure {}", hex::encode(Sha256::digest(named.to_string())))
}

/// Terraform's resources have no versions, so the time stands in.
fn next_version(above: i64) -> i64 {
    static LATEST: AtomicI64 = AtomicI64::new(0);
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as i64;
    LATEST.fetch_max(now.max(above), Ordering::SeqCst);
    LATEST.fetch_add(1, Ordering::SeqCst) + 1
}
