//! Has the cluster look at a manifest's new members before the broker stores them. A policy hides by place, so a
//! password under a misspelt name would be stored and printed in the clear.

use kube::api::PostParams;

use super::plan::Object;
use super::reconcile::Reconciler;
use super::refusal::refusal;
use crate::calls::params;
use crate::calls::{Calls, status};
use crate::object::text_at;
use fieldwarden_client::proto::{Outcome, ProposeRequest};
use fieldwarden_core::document::Value;

impl Reconciler<'_> {
    /// Any other refusal is left to the real write, which the history then has.
    pub(super) async fn refuse_misspelt(
        &self,
        object: &Object,
        request: &ProposeRequest,
        live: Option<&Value>,
    ) -> anyhow::Result<()> {
        let Some(place) = object.place().filter(|_| has_new_place(&object.desired, &Vec::from_iter(live))) else {
            return Ok(());
        };
        let answer = self.ask(object, ProposeRequest { validate_only: true, ..request.clone() }).await?;
        if !matches!(answer.outcome(), Outcome::Create | Outcome::Update) {
            return Ok(());
        }
        let dry_run = PostParams { dry_run: true, ..params(&self.options.manager) };
        let version = live.map(|live| text_at(live, "metadata.resourceVersion")).unwrap_or_default();
        match Calls(&self.cluster.client).send(&dry_run, &place, version, &answer).await {
            Err(error) if status(&error).is_some_and(is_about_shape) => Err(refusal(&error, object)),
            _ => Ok(()),
        }
    }
}

/// Whether `desired` has a text or number at a place where none of `known` has one, whichever item of a list it is in.
fn has_new_place(desired: &Value, known: &[&Value]) -> bool {
    match desired {
        Value::Object(members) => members.iter().any(|(key, member)| {
            has_new_place(member, &Vec::from_iter(known.iter().filter_map(|known| known.get(key))))
        }),
        Value::List(items) => {
            let known = Vec::from_iter(known.iter().filter_map(|known| known.as_list()).flatten());
            items.iter().any(|item| has_new_place(item, &known))
        }
        Value::Null | Value::Bool(_) => false,
        _ => known.iter().all(|known| known.is_container()),
    }
}

fn is_about_shape(status: &kube::core::Status) -> bool {
    let mut causes = status.details.iter().flat_map(|details| &details.causes);
    status.message.contains(" cannot be handled as a ")
        || causes.any(|cause| cause.field == "patch" || cause.reason == "FieldValueTypeInvalid")
}
