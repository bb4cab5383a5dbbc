//! Admit's messages, and the holds that a gate needs in order to answer by itself.

use fieldwarden_core::engine::{Admission, Admitted, Exemption, FOREVER, Hold, Pause, Review, Round, Selector};

use super::request::{self, Checked, bad};
use super::{field, present};
use crate::proto::{self, AdmitRequest, AdmitResponse};

pub fn review(request: &AdmitRequest) -> Checked<Review> {
    if request.before_json.is_empty() && request.after_json.is_empty() {
        return Err(bad("before_json or after_json", "is required"));
    }
    Ok(Review {
        uid: request::optional_name("uid", &request.uid)?,
        version: request.before_version,
        before: request::optional_document("before_json", &request.before_json)?,
        after: request::optional_document("after_json", &request.after_json)?,
        writer: request::optional_name("writer", &request.writer)?,
        user: request::name("user", &request.user)?,
        exemption: match request::known("exemption", request.exemption)? {
            proto::Exemption::Unspecified => Exemption::None,
            proto::Exemption::Pauses => Exemption::Pauses,
            proto::Exemption::AllButHolds => Exemption::AllButHolds,
            proto::Exemption::All => Exemption::All,
        },
        context: request::optional_document("context_json", &request.context_json)?,
        annotations: request.annotations.iter().map(|(name, value)| (name.into(), value.into())).collect(),
        warn_only: request.warn_only,
        validate_only: request.validate_only,
        is_reconciler: request.reconciler,
        round: match request::known("round", request.round)? {
            proto::AdmitRound::Unspecified => Round::Only,
            proto::AdmitRound::Early => Round::Early,
            proto::AdmitRound::Last => Round::Last,
        },
    })
}

/// Whoever has stored the commit takes it out first.
pub fn admitted(Admitted { admission, fields, messages, is_deferred, commit, .. }: Admitted) -> AdmitResponse {
    let (admission, document_json) = match admission {
        Admission::Passes => (proto::Admission::Pass, String::new()),
        Admission::Amended(document) => (proto::Admission::Amend, document.to_string()),
        Admission::Refused => (proto::Admission::Refuse, String::new()),
    };
    AdmitResponse {
        admission: admission.into(),
        document_json,
        messages,
        fields: present::fitting(fields.iter().map(field), present::LIST_BYTES / 8),
        deferred: is_deferred,
        unrecorded: commit.is_some(),
    }
}

pub fn hold(hold: &proto::Hold) -> Checked<Hold> {
    let paths = hold.paths.iter().map(|path| path.parse().map_err(|problem| bad("paths", problem)));
    let since = request::time("create_time", hold.create_time.as_ref())?.unwrap_or_default();
    let until = request::time("expire_time", hold.expire_time.as_ref())?.unwrap_or(FOREVER);
    let holder = (!hold.manager.is_empty()).then(|| hold.manager.as_str().into());
    Ok(Hold::new(holder, paths.collect::<Checked<_>>()?, hold.because.as_str().into(), since, until))
}

pub fn pause(pause: proto::Pause) -> Checked<Pause> {
    let proto::Pause { id, selector, paths, because, create_time, expire_time, start_time, exceptions, set_by } = pause;
    let proto::Selector { kind, scope, name, manager } = selector.unwrap_or_default();
    Ok(Pause {
        id: request::optional_id("id", &id)?.unwrap_or_default(),
        selector: Selector {
            kind: kind.into(),
            scope: scope.map(Into::into),
            name: name.into(),
            manager: manager.into(),
        },
        hold: hold(&proto::Hold { manager: String::new(), paths, because, create_time, expire_time })?,
        starts: request::time("start_time", start_time.as_ref())?,
        exceptions: exceptions.into_iter().map(Into::into).collect(),
        set_by: set_by.into(),
    })
}
