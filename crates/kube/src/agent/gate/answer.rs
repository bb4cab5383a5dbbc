//! Turns the broker's answer into the API server's.

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::owed::keep_on_record;
use super::review::{MANAGED_FIELDS, ReviewedWrite, UNGATED, copy};
use crate::agent::metrics::Reviewed;
use fieldwarden_client::proto::{Admission, AdmitResponse, Reason};
use fieldwarden_core::document::{Pattern, Value, escape, json};

pub struct Answer {
    pub result: Reviewed,
    messages: Vec<String>,
    patch: Option<json_patch::Patch>,
}

impl Answer {
    pub fn pass() -> Self {
        Self { result: Reviewed::Passed, messages: Vec::new(), patch: None }
    }

    pub fn refusal(message: String) -> Self {
        Self { result: Reviewed::Refused, messages: vec![message], patch: None }
    }

    pub fn unchecked(why: &anyhow::Error) -> Self {
        Self {
            result: Reviewed::Unchecked,
            messages: vec![format!("This write passes unchecked, as {why:#}.")],
            patch: None,
        }
    }

    pub fn of(mut answer: AdmitResponse, write: &ReviewedWrite<'_>) -> anyhow::Result<Self> {
        let (result, patch) = match answer.admission() {
            Admission::Pass | Admission::Unspecified => (Reviewed::Passed, None),
            Admission::Refuse => (Reviewed::Refused, None),
            Admission::Amend => {
                (Reviewed::Amended, Some(patch(&answer, write).context("its fields could not be kept")?))
            }
        };
        let count = answer.fields.iter().find(|field| field.rule == "autoscaled").filter(|_| patch.is_some());
        answer.messages.extend(count.and_then(|count| write.way_to_scale(&count.desired_json)));
        if answer.unrecorded && answer.admission() != Admission::Pass {
            answer.messages.push("The history may not show this, as it could not be stored.".to_owned());
        }
        Ok(Self { result, messages: answer.messages, patch })
    }

    pub fn review(self, uid: &str, only_warns: bool) -> serde_json::Value {
        let lead = match self.result {
            Reviewed::Refused if only_warns => "fieldwarden only warns, and would refuse this",
            Reviewed::Amended if only_warns => "fieldwarden only warns, and would amend this",
            _ => "fieldwarden",
        };
        // The server drops a warning that has a control character.
        let messages = self.messages.iter().map(|message| escape(message));
        let mut response = if matches!(self.result, Reviewed::Refused) && !only_warns {
            let status = json!({"code": 403, "reason": "Forbidden", "message": Vec::from_iter(messages).join(" ")});
            json!({"uid": uid, "allowed": false, "status": status})
        } else {
            json!({"uid": uid, "allowed": true, "warnings": Vec::from_iter(messages.map(|message| format!("{lead}: {message}")))})
        };
        if let Some(patch) = self.patch.filter(|_| !only_warns) {
            (response["patchType"], response["patch"]) =
                ("JSONPatch".into(), BASE64_STANDARD.encode(patch.to_string()).into());
        }
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
    }
}

/// It is tried first, as one that does not apply would fail the write whatever the webhook's failure policy.
fn patch(answer: &AdmitResponse, write: &ReviewedWrite<'_>) -> anyhow::Result<json_patch::Patch> {
    let [Some(old), Some(new)] = &write.objects else { anyhow::bail!("it is no update") };
    let mut wanted = json::parse_document(&answer.document_json)?;
    wanted.take(&crate::object::path(MANAGED_FIELDS));
    let keeps_all = Some(&wanted) == write.documents[0].as_ref();
    UNGATED.iter().for_each(|keys| copy(&mut wanted, keys, new));
    let held = answer.fields.iter().filter(|field| field.reason() == Reason::Held);
    let held = Vec::from_iter(held.filter_map(|field| field.path.parse::<Pattern>().ok()?.as_path()));
    keep_on_record(&mut wanted, old, &write.writer(), &held);
    if keeps_all {
        // Otherwise two appliers would trade the entry, and each trade would wake the other.
        copy(&mut wanted, MANAGED_FIELDS, old);
    }
    let plain = |value: &Value| serde_json::from_str::<serde_json::Value>(&value.to_string());
    let (mut tried, wanted) = (plain(new)?, plain(&wanted)?);
    let patch = json_patch::diff(&tried, &wanted);
    json_patch::patch(&mut tried, &patch)?;
    ensure!(tried == wanted, "the patch gives another object");
    Ok(patch)
}
