//! Proposals, confirmations and decisions.

use fieldwarden_core::document::Value;
use fieldwarden_core::engine::{
    Action, Confirmation, Custody, Decision, FieldDecision, Intent, Outcome, Proposal, Source, WriteResult,
};
use fieldwarden_core::policy::PatchFormat;
use prost::Message;

use super::present;
use super::request::{self, BadRequest, Checked, MAX_MESSAGE_BYTES, bad};
use crate::proto::propose_request::Observed;
use crate::proto::{self, ConfirmRequest, ProposeRequest, ProposeResponse};

/// Limit (requests): Paths in an edit's `remove`: {}. The error is `LIMIT_EXCEEDED`.
const MOST_REMOVED_PATHS: usize = 10_000;

pub fn source(request: &ProposeRequest) -> Checked<Option<Source>> {
    let Some(proto::Source { name, uid, generation }) = &request.source else { return Ok(None) };
    let (name, uid) = (request::optional_name("source.name", name)?, request::optional_name("source.uid", uid)?);
    Ok(Some(Source { name, uid, generation: *generation }))
}

pub fn proposal(request: &ProposeRequest) -> Checked<Proposal> {
    let manager = request::name("manager", &request.manager)?;
    let live = match &request.observed {
        Some(Observed::LiveJson(live)) => Some(request::document("live_json", live)?),
        Some(Observed::Missing(true)) => None,
        Some(Observed::Missing(false)) => {
            return Err(bad("missing", "must not be false; pass what was read in live_json"));
        }
        None => {
            return Err(bad(
                "live_json or missing",
                "is required: pass what was read, or say that the resource does not exist",
            ));
        }
    };
    if request.remove.len() > MOST_REMOVED_PATHS {
        return Err(BadRequest::OverLimit(
            "remove".to_owned(),
            format!("is over the limit of {MOST_REMOVED_PATHS} paths"),
        ));
    }
    let intent = match request::known("intent", request.intent)? {
        proto::Intent::Unspecified => Intent::Declare,
        proto::Intent::Edit => Intent::Edit,
        proto::Intent::Leave => Intent::Leave,
        proto::Intent::Delete => Intent::Delete,
    };
    Ok(Proposal {
        unasked_by: None,
        manager,
        desired: if intent.is_leaving() {
            Value::empty_object()
        } else {
            request::document("desired_json", &request.desired_json)?
        },
        live,
        uid: request::optional_name("uid", &request.uid)?,
        annotations: request.annotations.iter().map(|(name, value)| (name.into(), value.into())).collect(),
        context: request::optional_document("context_json", &request.context_json)?,
        source: source(request)?,
        intent,
        update_only: request.update_only,
        is_partial: request.partial,
        remove: request
            .remove
            .iter()
            .map(|path| path.parse().map_err(|error| bad("remove", format!("has a {error}"))))
            .collect::<Checked<_>>()?,
        force: request.force,
        all_or_nothing: request.all_or_nothing,
        format: match request::known("format", request.format)? {
            proto::PatchFormat::Unspecified => None,
            proto::PatchFormat::Merge => Some(PatchFormat::Merge),
            proto::PatchFormat::JsonPatch => Some(PatchFormat::JsonPatch),
        },
        include_document: request.include_document,
        explain_all: request.explain_all,
        validate_only: request.validate_only,
        custody: request.custody.as_ref().map(custody).transpose()?.map(Box::new),
        went_back: request.went_back,
    })
}

fn custody(custody: &proto::Custody) -> Checked<Custody> {
    /// Limit (requests): Items of each list in `custody`: {}. The error is `LIMIT_EXCEEDED`.
    const MOST_IN_A_LIST: usize = 100;
    if [&custody.no_content, &custody.bookkeeping, &custody.deployers].iter().any(|list| list.len() > MOST_IN_A_LIST) {
        return Err(BadRequest::OverLimit(
            "custody".to_owned(),
            format!("has a list over the limit of {MOST_IN_A_LIST}"),
        ));
    }
    let patterns =
        |field, texts: &[String]| texts.iter().map(|text| request::pattern(field, text)).collect::<Checked<_>>();
    Ok(Custody {
        no_content: patterns("custody.no_content", &custody.no_content)?,
        bookkeeping: patterns("custody.bookkeeping", &custody.bookkeeping)?,
        deployers: custody
            .deployers
            .iter()
            .map(|name| request::name("custody.deployers", name))
            .collect::<Checked<_>>()?,
        set: request::optional_name("custody.set", &custody.set)?,
        previous: request::optional_document("custody.previous_json", &custody.previous_json)?,
        last_run: request::time("custody.last_deploy_time", custody.last_deploy_time.as_ref())?
            .map(|time| request::name("custody.last_deployer", &custody.last_deployer).map(|name| (name, time)))
            .transpose()?,
        is_controller: custody.is_controller,
        deletes_shared: custody.delete_shared,
        is_shareable: custody.is_shareable,
        contains: request::optional_name("custody.contains", &custody.contains)?,
    })
}

pub fn confirmation(request: &ConfirmRequest) -> Checked<Confirmation> {
    let result = match request::known("result", request.result)? {
        proto::WriteResult::Unspecified => {
            return Err(bad("result", "is required; if it is unknown, as after a timeout, do not confirm"));
        }
        proto::WriteResult::Applied => WriteResult::Applied,
        proto::WriteResult::Accepted => WriteResult::Accepted,
        proto::WriteResult::Failed => WriteResult::Failed,
    };
    // Only a finished write has an outcome to learn from.
    let live_json = if result == WriteResult::Applied { &request.live_json } else { "" };
    Ok(Confirmation {
        manager: request::name("manager", &request.manager)?,
        decision_id: request::optional_id("decision_id", &request.decision_id)?,
        result,
        live: request::optional_document("live_json", live_json)?,
        error: request.error.clone(),
    })
}

pub fn response(decision: &Decision, policy_revision: i64) -> ProposeResponse {
    let outcome = match decision.outcome {
        Outcome::Create => proto::Outcome::Create,
        Outcome::Update => proto::Outcome::Update,
        Outcome::NoChange => proto::Outcome::NoChange,
        Outcome::Wait => proto::Outcome::Wait,
        Outcome::Blocked => proto::Outcome::Blocked,
        Outcome::Rejected => proto::Outcome::Rejected,
        Outcome::Delete => proto::Outcome::Delete,
    };
    let warnings = decision.warnings.iter().map(|warning| proto::Warning {
        code: warning.code.to_string(),
        path: warning.path.to_string(),
        message: warning.message.clone(),
    });
    let mut response = ProposeResponse {
        decision_id: decision.id.map(|id| id.to_string()).unwrap_or_default(),
        outcome: outcome.into(),
        known_version: decision.known_version,
        patch_json: present::json(decision.patch.as_ref()),
        document_json: present::json(decision.document.as_ref()),
        update_mask: decision.update_mask.iter().map(ToString::to_string).collect(),
        fields: Vec::new(),
        warnings: present::fitting(warnings, present::LIST_BYTES / 8),
        summary: decision.summary.clone(),
        requeue_after: decision.requeue_after.map(present::duration),
        policy_revision,
        format: if decision.format == PatchFormat::Merge {
            proto::PatchFormat::Merge
        } else {
            proto::PatchFormat::JsonPatch
        }
        .into(),
        omitted_field_count: 0,
        lacks_managed_fields: decision.lacks_managed_fields,
        update_group: decision.update_group.to_string(),
        done: decision.is_done,
        preconditions: decision.preconditions.as_ref().map(|read| proto::Preconditions {
            uid: read.uid.to_string(),
            version_json: present::json(read.version.as_ref()),
        }),
    };
    let room = (MAX_MESSAGE_BYTES / 2)
        .saturating_sub(response.encoded_len() + (64 << 10))
        .clamp(16 << 10, present::LIST_BYTES);
    response.fields = present::fitting(decision.fields.iter().map(field), room);
    if response.fields.len() < decision.fields.len() {
        let (blocked, others): (Vec<_>, Vec<_>) = decision.fields.iter().partition(|field| field.is_blocked);
        response.fields = present::fitting(blocked.into_iter().chain(others).map(field), room);
        response.omitted_field_count = (decision.fields.len() - response.fields.len()) as i32;
    }
    response
}

pub fn field(field: &FieldDecision) -> proto::FieldDecision {
    let action = match field.action {
        Action::None => proto::Action::None,
        Action::Set => proto::Action::Set,
        Action::Remove => proto::Action::Remove,
    };
    proto::FieldDecision {
        path: field.path.to_string(),
        action: action.into(),
        reason: present::reason(Some(field.reason)),
        message: field.message.clone(),
        owners: field.owners.iter().map(present::owner).collect(),
        desired_json: present::brief_json(field.desired.as_ref()),
        live_json: present::brief_json(field.live.as_ref()),
        next_json: present::brief_json(field.next.as_ref()),
        rule: field.rule.to_string(),
        annotation: field.annotation.to_string(),
        blocked: field.is_blocked,
        may_be_lost: field.may_be_lost,
    }
}
