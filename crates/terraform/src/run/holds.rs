//! Whether a hold or a pause stands against a change.

use fieldwarden_client::is_outage;
use fieldwarden_client::proto::{Admission, AdmitRequest, Exemption, Reason};
use fieldwarden_core::document::Value;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use tonic::Status;

use super::kinds::Resource;
use super::remote::Named;
use super::{Run, Stop, telling};
use crate::value::fill_in_zeros;

pub const CALLS_AT_ONCE: usize = 8;

/// Each document is JSON, or empty if the resource does not exist then.
#[derive(Clone, Serialize, Deserialize)]
pub struct Change {
    pub named: Named,
    pub before: String,
    pub after: String,
}

impl Change {
    pub fn new(resource: &Resource<'_>, documents: [Option<&Value>; 2]) -> Self {
        let text = |document: Option<&Value>| document.map(|document| resource.writable(document).to_string());
        let [before, after] = documents.map(|document| text(document).unwrap_or_default());
        Self { named: resource.named.clone(), before, after }
    }

    pub fn deletion(named: Named) -> Self {
        Self { named, before: "{}".to_owned(), after: String::new() }
    }

    /// One of the two states may be null. A zero that only one of them has is no change.
    pub fn between(resource: &Resource<'_>, before: &Value, after: &Value) -> Self {
        let sides = [fill_in_zeros(before, after), fill_in_zeros(after, before)];
        Self::new(resource, sides.each_ref().map(|side| Some(side).filter(|side| !side.is_null())))
    }
}

impl Run {
    /// The reasons, if it is refused.
    async fn review(&self, change: &Change, validate_only: bool) -> Result<Option<Vec<String>>, Status> {
        let request = AdmitRequest {
            resource: self.remote.reference(&change.named),
            before_json: change.before.clone(),
            after_json: change.after.clone(),
            writer: self.remote.manager.clone(),
            user: self.remote.user.clone().unwrap_or_else(|| self.remote.planner.clone()),
            exemption: if self.must_finish() { Exemption::Pauses } else { Exemption::Unspecified }.into(),
            validate_only,
            ..AdmitRequest::default()
        };
        let answer = match self.remote.call(request, async |client, request| client.broker().admit(request).await).await
        {
            // The whole plan has passed before the first write.
            Err(status) if is_outage(&status) && self.must_finish() => return Ok(None),
            answer => answer?,
        };
        // The rules have had their say in the proposal.
        let has = |reasons: &[Reason]| answer.fields.iter().any(|field| reasons.contains(&field.reason()));
        let is_by_rules = has(&[Reason::OutOfRange, Reason::Invalid]) && !has(&[Reason::Held]);
        Ok((answer.admission() == Admission::Refuse && !is_by_rules).then_some(answer.messages))
    }

    /// Any hold or pause stands against a deletion.
    pub(super) async fn has_any_hold(&self, change: &Change) -> Result<bool, Status> {
        Ok(self.review(&Change { after: String::new(), ..change.clone() }, true).await?.is_some())
    }

    pub(super) async fn check_holds(&self, change: &Change) -> Result<(), Stop> {
        if change.before == change.after || (change.before.is_empty() && self.must_create()) {
            return Ok(());
        }
        let Some(reasons) = self.review(change, true).await? else { return Ok(()) };
        if self.is_apply() {
            // This puts the refusal into the history. It stands whether or not that works.
            let _ = self.review(change, false).await;
        }
        Err(telling::held(change, &reasons))
    }

    /// A hold may have come since the plan. Half of a plan can be worse than none of it.
    pub(super) async fn check_all_holds(&self) -> Result<(), Stop> {
        self.note_tainted().await?;
        let changes = std::mem::take(&mut self.state().ledger.changes).into_values();
        let checks = stream::iter(changes).map(async |change| self.check_holds(&change).await);
        checks.buffered(CALLS_AT_ONCE).try_collect().await
    }
}
