//! Plays scenarios through a broker's gRPC API.

use crate::document::Path;
use crate::engine::Observation;
use crate::engine::Preconditions;
use crate::proto::observe_request;
use chrono::TimeDelta;
use tokio::runtime::Handle;
use tonic::Status;

use crate::broker::ManualClock;
use crate::client::Client;
use crate::document::{Pattern, Text, Value, json};
use crate::engine::{
    Action, Admission, Confirmation, Decision, Exemption, FieldDecision, Hold, Intent, Outcome, Owner, OwnerBasis,
    Proposal, Reason, ResourceKey, Review, Time, Warning, WarningCode, WriteResult,
};
use crate::engine::{FightStage, Round};
use crate::policy::PatchFormat;
use crate::proto::propose_request::Observed;
use crate::proto::{self, ProposeResponse};
use crate::scenario::{self, LoadedPolicy};
use fieldwarden_client::wire::request::timestamp_to_time;

/// A broker whose clock is `clock`. Its methods block, so it must be used off the runtime's own threads.
pub struct RemoteBroker {
    pub remote: Client,
    pub clock: ManualClock,
    pub runtime: Handle,
}

impl RemoteBroker {
    fn call<T>(&self, call: impl Future<Output = Result<tonic::Response<T>, Status>>) -> Result<T, String> {
        self.runtime.block_on(call).map(tonic::Response::into_inner).map_err(|status| status.message().to_owned())
    }

    /// A scenario may lift or release on a resource that nothing is known about yet.
    fn intervene<T>(&self, call: impl Future<Output = Result<tonic::Response<T>, Status>>) -> Result<(), String> {
        let refusal = self.runtime.block_on(call).err().filter(|status| status.code() != tonic::Code::NotFound);
        refusal.map_or(Ok(()), |status| Err(status.message().to_owned()))
    }
}

fn reference(key: &ResourceKey) -> Option<proto::ResourceRef> {
    Some(proto::ResourceRef { kind: key.kind.to_string(), name: key.name.to_string(), scope: key.scope.to_string() })
}

fn texts<T: ToString>(items: &[T]) -> Vec<String> {
    items.iter().map(T::to_string).collect()
}

fn json_text(document: Option<&Value>) -> String {
    document.map(Value::to_string).unwrap_or_default()
}

impl scenario::Broker for RemoteBroker {
    fn set_time(&mut self, now: Time) {
        self.clock.set(now);
    }

    fn set_policy(&mut self, policy: &LoadedPolicy) -> Result<(), String> {
        let files = vec![proto::PolicyFile { text: policy.text.clone(), ..Default::default() }];
        self.call(self.remote.policies().apply_policies(proto::ApplyPoliciesRequest {
            prune_scopes: Vec::new(),
            files,
            validate_only: false,
        }))
        .map(drop)
    }

    fn propose(&mut self, resource: &ResourceKey, proposal: &Proposal) -> Result<Decision, String> {
        let patterns = |patterns: &[Pattern]| patterns.iter().map(ToString::to_string).collect();
        let custody = proposal.custody.as_ref().map(|custody| proto::Custody {
            no_content: patterns(&custody.no_content),
            bookkeeping: patterns(&custody.bookkeeping),
            deployers: custody.deployers.iter().map(ToString::to_string).collect(),
            set: custody.set.to_string(),
            previous_json: custody.previous.as_ref().map(ToString::to_string).unwrap_or_default(),
            is_controller: custody.is_controller,
            delete_shared: custody.deletes_shared,
            is_shareable: custody.is_shareable,
            ..proto::Custody::default()
        });
        let request = proto::ProposeRequest {
            custody,
            went_back: proposal.went_back,
            resource: reference(resource),
            manager: proposal.manager.to_string(),
            desired_json: proposal.desired.to_string(),
            observed: Some(
                proposal.live.as_ref().map_or(Observed::Missing(true), |live| Observed::LiveJson(live.to_string())),
            ),
            uid: proposal.uid.to_string(),
            annotations: proposal
                .annotations
                .iter()
                .map(|(name, value)| (name.to_string(), value.to_string()))
                .collect(),
            intent: match proposal.intent {
                Intent::Declare => proto::Intent::Unspecified,
                Intent::Edit => proto::Intent::Edit,
                Intent::Leave => proto::Intent::Leave,
                Intent::Delete => proto::Intent::Delete,
            }
            .into(),
            update_only: proposal.update_only,
            partial: proposal.is_partial,
            ignore_holds: false,
            remove: texts(&proposal.remove),
            force: proposal.force,
            all_or_nothing: proposal.all_or_nothing,
            format: match proposal.format {
                None => proto::PatchFormat::Unspecified,
                Some(PatchFormat::Merge) => proto::PatchFormat::Merge,
                Some(PatchFormat::JsonPatch) => proto::PatchFormat::JsonPatch,
            }
            .into(),
            include_document: proposal.include_document,
            explain_all: proposal.explain_all,
            validate_only: proposal.validate_only,
            source: proposal.source.as_ref().map(|source| proto::Source {
                name: source.name.to_string(),
                uid: source.uid.to_string(),
                generation: source.generation,
            }),
            context_json: json_text(proposal.context.as_ref()),
        };
        decision(&self.call(self.remote.broker().propose(request))?)
            .ok_or_else(|| "the answer cannot be read".to_owned())
    }

    fn confirm(&mut self, resource: &ResourceKey, confirmation: &Confirmation) -> Result<(), String> {
        let result = match confirmation.result {
            WriteResult::Applied => proto::WriteResult::Applied,
            WriteResult::Accepted => proto::WriteResult::Accepted,
            WriteResult::Failed => proto::WriteResult::Failed,
        };
        let request = proto::ConfirmRequest {
            resource: reference(resource),
            manager: confirmation.manager.to_string(),
            decision_id: confirmation.decision_id.map(|id| id.to_string()).unwrap_or_default(),
            result: result.into(),
            live_json: json_text(confirmation.live.as_ref()),
            error: confirmation.error.clone(),
        };
        self.call(self.remote.broker().confirm(request)).map(drop)
    }

    fn observe(&mut self, resource: &ResourceKey, observation: &Observation) -> Result<Vec<Path>, String> {
        let result = observation.after.as_ref().map_or(observe_request::Result::Deleted(true), |after| {
            observe_request::Result::AfterJson(after.to_string())
        });
        let request = proto::ObserveRequest {
            kubernetes: false,
            ask_if_older: observation.asks_if_older,
            went_back: observation.went_back,
            resource: reference(resource),
            uid: observation.uid.to_string(),
            version: observation.version,
            before_json: json_text(observation.before.as_ref()),
            created: observation.before.is_none(),
            result: Some(result),
            writer: observation.writer.to_string(),
            user: observation.user.to_string(),
            before_writer: observation.before_writer.to_string(),
            listed: observation.is_listed,
            before_version: observation.before_version,
        };
        Ok(self
            .call(self.remote.broker().observe(request))?
            .recorded_paths
            .iter()
            .flat_map(|path| path.parse())
            .collect())
    }

    fn admit(&mut self, resource: &ResourceKey, review: &Review) -> Result<(Admission, Vec<String>), String> {
        let request = proto::AdmitRequest {
            resource: reference(resource),
            uid: review.uid.to_string(),
            before_version: review.version,
            before_json: json_text(review.before.as_ref()),
            after_json: json_text(review.after.as_ref()),
            writer: review.writer.to_string(),
            user: review.user.to_string(),
            exemption: match review.exemption {
                Exemption::None => proto::Exemption::Unspecified,
                Exemption::Pauses => proto::Exemption::Pauses,
                Exemption::AllButHolds => proto::Exemption::AllButHolds,
                Exemption::All => proto::Exemption::All,
            }
            .into(),
            context_json: json_text(review.context.as_ref()),
            validate_only: review.validate_only,
            reconciler: review.is_reconciler,
            kubernetes: false,
            round: match review.round {
                Round::Only => proto::AdmitRound::Unspecified,
                Round::Early => proto::AdmitRound::Early,
                Round::Last => proto::AdmitRound::Last,
            }
            .into(),
            ..Default::default()
        };
        let answer = self.call(self.remote.broker().admit(request))?;
        let admission = match answer.admission() {
            proto::Admission::Pass | proto::Admission::Unspecified => Admission::Passes,
            proto::Admission::Amend => Admission::Amended(value(&answer.document_json).unwrap_or_default()),
            proto::Admission::Refuse => Admission::Refused,
        };
        Ok((admission, answer.messages))
    }

    fn fights(&mut self, resource: &ResourceKey, stage: FightStage) -> Result<Vec<Path>, String> {
        let selector =
            proto::Selector { kind: resource.kind.to_string(), name: resource.name.to_string(), ..Default::default() };
        let found = self.call(
            self.remote
                .history()
                .list_fights(proto::ListFightsRequest { selector: Some(selector), ..Default::default() }),
        )?;
        let state = if stage == FightStage::HeldOff { proto::FightState::HeldOff } else { proto::FightState::GoingOn };
        let fights =
            found.resources.iter().flat_map(|resource| &resource.fights).filter(|fight| fight.state() == state);
        Ok(fights.map(|fight| fight.path.parse().unwrap_or_default()).collect())
    }

    fn hold(&mut self, resource: &ResourceKey, hold: Hold) -> Result<(), String> {
        let request = proto::HoldRequest {
            resource: reference(resource),
            manager: hold.holder.unwrap_or_default().to_string(),
            paths: texts(&hold.paths),
            duration: (hold.until - hold.since).to_std().ok().map(Into::into),
            because: hold.because.to_string(),
            validate_only: false,
        };
        self.call(self.remote.admin().hold(request)).map(drop)
    }

    fn lift(&mut self, resource: &ResourceKey, manager: &Text) -> Result<(), String> {
        self.intervene(self.remote.admin().lift(proto::LiftRequest {
            resource: reference(resource),
            manager: manager.to_string(),
            ..Default::default()
        }))
    }

    fn release(&mut self, resource: &ResourceKey, manager: &Text, paths: &[Pattern]) -> Result<(), String> {
        let request = proto::ReleaseRequest {
            resource: reference(resource),
            manager: manager.to_string(),
            paths: texts(paths),
            validate_only: false,
        };
        self.intervene(self.remote.admin().release(request))
    }

    fn transfer(&mut self, resource: &ResourceKey, from: &Text, to: &Text) -> Result<(), String> {
        let request = proto::TransferRequest {
            resource: reference(resource),
            manager: from.to_string(),
            new_manager: to.to_string(),
            validate_only: false,
        };
        self.intervene(self.remote.admin().transfer(request))
    }

    /// An export, less the policies, which are not what a scenario hides things from.
    fn dump(&mut self) -> Result<String, String> {
        let mut parts = self.call(self.remote.admin().export(proto::ExportRequest {}))?;
        let mut export = Vec::new();
        while let Some(part) = self.runtime.block_on(parts.message()).map_err(|status| status.message().to_owned())? {
            export.extend(part.data);
        }
        Ok(String::from_utf8_lossy(&export).lines().filter(|line| !line.starts_with(r#"{"policy""#)).collect())
    }
}

fn value(text: &str) -> Option<Value> {
    json::parse_value(text).ok()
}

fn decision(answer: &ProposeResponse) -> Option<Decision> {
    let path = |text: &str| text.parse().unwrap_or_default();
    let owner = |owner: &proto::Owner| {
        let basis = OwnerBasis::from_name(owner.basis().as_str_name().trim_start_matches("OWNER_BASIS_"))?;
        Some(Owner {
            name: owner.name.as_str().into(),
            basis,
            until: owner.expire_time.as_ref().and_then(timestamp_to_time),
        })
    };
    let field = |field: &proto::FieldDecision| {
        Some(FieldDecision {
            is_retry: false,
            may_be_lost: field.may_be_lost,
            path: path(&field.path),
            action: Action::from_name(field.action().as_str_name().trim_start_matches("ACTION_"))?,
            reason: Reason::from_name(&crate::show::reason_name(field.reason()))?,
            message: field.message.clone(),
            owners: field.owners.iter().map(owner).collect::<Option<_>>()?,
            desired: value(&field.desired_json),
            live: value(&field.live_json),
            next: value(&field.next_json),
            rule: field.rule.as_str().into(),
            annotation: field.annotation.as_str().into(),
            is_blocked: field.blocked,
        })
    };
    let warning = |warning: &proto::Warning| {
        Some(Warning {
            code: WarningCode::from_name(&warning.code)?,
            path: path(&warning.path),
            message: warning.message.clone(),
        })
    };
    Some(Decision {
        known_version: answer.known_version,
        id: answer.decision_id.parse().ok(),
        outcome: Outcome::from_name(answer.outcome().as_str_name().trim_start_matches("OUTCOME_"))?,
        format: if answer.format() == proto::PatchFormat::Merge { PatchFormat::Merge } else { PatchFormat::JsonPatch },
        patch: value(&answer.patch_json),
        document: value(&answer.document_json),
        update_mask: answer.update_mask.iter().map(|text| path(text)).collect(),
        fields: answer.fields.iter().map(field).collect::<Option<_>>()?,
        warnings: answer.warnings.iter().map(warning).collect::<Option<_>>()?,
        summary: answer.summary.clone(),
        update_group: answer.update_group.as_str().into(),
        is_done: answer.done,
        lacks_managed_fields: answer.lacks_managed_fields,
        preconditions: answer
            .preconditions
            .as_ref()
            .map(|read| Preconditions { uid: read.uid.as_str().into(), version: value(&read.version_json) }),
        requeue_after: answer.requeue_after.and_then(|after| TimeDelta::new(after.seconds, after.nanos as u32)),
    })
}
