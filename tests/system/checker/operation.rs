//! The operations, as a broker performs them and as the pure engine does. Both give their answer as
//! the same text, which leaves out wording and times.

use std::sync::Arc;

use chrono::TimeDelta;
use fieldwarden::client::Client;
use fieldwarden::proto::*;
use fieldwarden_core::document::{Pattern, Value, json};
use fieldwarden_core::engine::{self, Commit, DigestKey, Environment, ResourceKey, State, Time, intervene};
use fieldwarden_core::policy::Policy;
use tonic::{Code, Request, Status};
use uuid::Uuid;

use crate::message;
use crate::support::{proposal, resource};

/// Longer than any run, so that no answer depends on the time.
const HOLD_LENGTH: TimeDelta = TimeDelta::days(1);
const DEADLINE: std::time::Duration = std::time::Duration::from_secs(2);

#[derive(Clone, Debug)]
pub enum Operation {
    Propose { manager: &'static str, desired: String, live: String, force: bool },
    Confirm { manager: &'static str, decision: Uuid, is_applied: bool },
    Observe { version: i64, before: String, after: String, writer: &'static str },
    Admit { before: String, after: String, user: &'static str },
    Hold { manager: &'static str, path: &'static str },
    Lift { manager: &'static str },
    ApplyPolicy(String),
}

/// Each resource has a kind of its own, so that changes of policy are part of its history.
pub fn key(resource: usize) -> ResourceKey {
    ResourceKey { kind: format!("kind{resource}").into(), name: "only".into(), ..ResourceKey::default() }
}

/// The trace id finds the call again in the history.
fn traced<T>(message: T, id: u128) -> Request<T> {
    let mut request = Request::new(message);
    request.metadata_mut().insert("traceparent", format!("00-{id:032x}-{:016x}-00", 1).parse().unwrap());
    request.set_timeout(DEADLINE);
    request
}

/// Every third proposal or confirmation is an item of a batch, and must be answered alike.
fn is_batched(id: u128) -> bool {
    id.is_multiple_of(3)
}

fn status_of(error: ItemError) -> Status {
    fieldwarden_client::failure(error.code.into(), &error.reason, &error.message)
}

async fn propose(remote: &Client, request: ProposeRequest, id: u128) -> Result<ProposeResponse, Status> {
    if !is_batched(id) {
        return Ok(remote.broker().propose(traced(request, id)).await?.into_inner());
    }
    let batch = message!(BatchRequest { proposals: vec![request] });
    match remote.broker().batch(traced(batch, id)).await?.into_inner().proposals.remove(0).result.unwrap() {
        propose_result::Result::Response(response) => Ok(response),
        propose_result::Result::Error(error) => Err(status_of(error)),
    }
}

async fn confirm(remote: &Client, request: ConfirmRequest, id: u128) -> Result<ConfirmResponse, Status> {
    if !is_batched(id) {
        return Ok(remote.broker().confirm(traced(request, id)).await?.into_inner());
    }
    let batch = message!(BatchRequest { confirmations: vec![request] });
    match remote.broker().batch(traced(batch, id)).await?.into_inner().confirmations.remove(0).result.unwrap() {
        confirm_result::Result::Response(response) => Ok(response),
        confirm_result::Result::Error(error) => Err(status_of(error)),
    }
}

fn describe_field(path: &str, reason: &str, owners: impl Iterator<Item = impl ToString>) -> String {
    format!(" {path}={reason}{:?}", Vec::from_iter(owners.map(|owner| owner.to_string())))
}

#[derive(Debug, Default)]
pub struct Answer {
    pub text: String,
    /// It has a change, and says that the database failed to store it.
    pub is_unrecorded: bool,
    /// The patch that it hands out, with the id of its decision.
    pub patch: Option<(Uuid, String)>,
}

impl Operation {
    pub async fn send(&self, remote: &Client, key: &ResourceKey, id: u128) -> Result<Answer, Status> {
        let target = resource(&key.kind, &key.name);
        let text = match self {
            Self::Propose { manager, desired, live, force } => {
                let mut request = proposal(&target, manager, desired, Some(live));
                request.force = *force;
                let answer = propose(remote, request, id).await?;
                let fields = answer.fields.iter().map(|field| {
                    let reason = field.reason().as_str_name().trim_start_matches("REASON_");
                    describe_field(&field.path, reason, field.owners.iter().map(|owner| &owner.name))
                });
                let ProposeResponse { decision_id, patch_json, policy_revision, .. } = &answer;
                let text = format!(
                    "{:?} {decision_id} {patch_json} r{policy_revision}{}",
                    answer.outcome(),
                    String::from_iter(fields)
                );
                let patch = (!patch_json.is_empty()).then(|| (decision_id.parse().unwrap(), patch_json.clone()));
                return Ok(Answer { text, patch, is_unrecorded: false });
            }
            Self::Confirm { manager, decision, is_applied } => {
                let result = if *is_applied { WriteResult::Applied } else { WriteResult::Failed };
                let request = message!(ConfirmRequest {
                    resource: target,
                    manager: *manager,
                    decision_id: decision.to_string(),
                    result: result
                });
                confirm(remote, request, id).await?.recorded.to_string()
            }
            Self::Observe { version, before, after, writer } => {
                let result = observe_request::Result::AfterJson(after.clone());
                let request = message!(ObserveRequest {
                    resource: target,
                    version: *version,
                    before_json: before,
                    result: result,
                    writer: *writer
                });
                remote.broker().observe(traced(request, id)).await?.into_inner().recorded_paths.join(" ")
            }
            Self::Admit { before, after, user } => {
                let request =
                    message!(AdmitRequest { resource: target, before_json: before, after_json: after, user: *user });
                let answer = remote.broker().admit(traced(request, id)).await?.into_inner();
                let text = format!("{} {}", answer.admission() == Admission::Refuse, answer.document_json);
                return Ok(Answer { text, is_unrecorded: answer.unrecorded, patch: None });
            }
            Self::Hold { manager, path } => {
                let (paths, duration) = (vec![path.to_string()], Duration::from(HOLD_LENGTH.to_std().unwrap()));
                let request = message!(HoldRequest {
                    resource: target,
                    manager: *manager,
                    paths: paths,
                    duration: duration,
                    because: "why"
                });
                match remote.admin().hold(traced(request, id)).await {
                    Err(status) if status.code() == Code::FailedPrecondition => false,
                    held => held.map(|_| true)?,
                }
                .to_string()
            }
            Self::Lift { manager } => {
                let request = message!(LiftRequest { resource: target, manager: *manager });
                remote.admin().lift(traced(request, id)).await?.into_inner().result.unwrap().changed.to_string()
            }
            Self::ApplyPolicy(text) => {
                let request = message!(ApplyPoliciesRequest { files: vec![message!(PolicyFile { text: text })] });
                let applied =
                    remote.policies().apply_policies(traced(request, id)).await?.into_inner().results.remove(0);
                applied.policy.unwrap().revision.to_string()
            }
        };
        Ok(Answer { text, ..Answer::default() })
    }
}

/// One resource and its policy, between two changes.
#[derive(Clone)]
pub struct Model {
    pub key: ResourceKey,
    pub digest_key: DigestKey,
    pub policy: Option<Arc<Policy>>,
    pub revision: i64,
    pub state: State,
}

pub struct Step {
    pub answer: String,
    /// The model afterwards, and the resource's events, if anything has changed.
    pub change: Option<(Model, Vec<engine::Event>)>,
}

impl Model {
    pub fn step(&self, operation: &Operation, now: Time, fresh_id: Uuid) -> Step {
        let environment = Environment {
            resource: &self.key,
            now,
            fresh_id,
            digest_key: &self.digest_key,
            recoveries: 0,
            pauses: &[],
            is_watched: false,
            most_fields: Environment::MOST_FIELDS,
        };
        let (answer, mut commit) = match (operation, self.policy.as_deref()) {
            (Operation::ApplyPolicy(text), _) => {
                let model =
                    Self { policy: Policy::load(text).0.map(Arc::new), revision: self.revision + 1, ..self.clone() };
                return Step { answer: model.revision.to_string(), change: Some((model, Vec::new())) };
            }
            (_, None) => ("there is no policy".to_owned(), None),
            (_, Some(policy)) => self.decide(operation, policy, environment),
        };
        if let Some(commit) = &mut commit {
            engine::standing::note_ended_holds(&self.state, &mut commit.state, Vec::new, now);
            engine::fights::announce(&self.state, commit, now);
        }
        Step { answer, change: commit.map(|Commit { state, events }| (Self { state, ..self.clone() }, events)) }
    }

    fn decide(&self, operation: &Operation, policy: &Policy, environment: Environment) -> (String, Option<Commit>) {
        let (state, now) = (&self.state, environment.now);
        let commit = match *operation {
            Operation::Propose { manager, ref desired, ref live, force } => {
                let (desired, live) = (json::parse_document(desired).unwrap(), json::parse_document(live).ok());
                let proposal = engine::Proposal { manager: manager.into(), desired, live, force, ..Default::default() };
                let engine::Decided { decision, commit, .. } =
                    engine::propose(state, policy, &proposal, environment).unwrap();
                let fields = decision.fields.iter().map(|field| {
                    describe_field(
                        &field.path.to_string(),
                        field.reason.name(),
                        field.owners.iter().map(|owner| &owner.name),
                    )
                });
                let id = decision.id.map(|id| id.to_string()).unwrap_or_default();
                let patch = decision.patch.as_ref().map(Value::to_string).unwrap_or_default();
                return (
                    format!("{:?} {id} {patch} r{}{}", decision.outcome, self.revision, String::from_iter(fields)),
                    commit,
                );
            }
            Operation::Confirm { manager, decision, is_applied } => {
                let result = if is_applied { engine::WriteResult::Applied } else { engine::WriteResult::Failed };
                let (manager, decision_id) = (manager.into(), Some(decision));
                let confirmation =
                    engine::Confirmation { manager, decision_id, result, live: None, error: String::new() };
                engine::confirm(state, policy, &confirmation, environment).unwrap()
            }
            Operation::Observe { version, ref before, ref after, writer } => {
                let (before, after) = (json::parse_document(before).ok(), json::parse_document(after).ok());
                let observation =
                    engine::Observation { version, before, after, writer: writer.into(), ..Default::default() };
                let commit = engine::observe(state, policy, &observation, environment).unwrap();
                let paths = commit.iter().flat_map(Commit::outside_changes).map(|path| path.to_string());
                return (Vec::from_iter(paths).join(" "), commit);
            }
            Operation::Admit { ref before, ref after, user } => {
                let [before, after] = [before, after].map(|text| json::parse_document(text).ok());
                let review = engine::Review { before, after, user: user.into(), ..Default::default() };
                let engine::Admitted { admission, commit, .. } =
                    engine::admit(state, policy, &review, environment).unwrap();
                let amended = if let engine::Admission::Amended(document) = &admission {
                    document.to_string()
                } else {
                    String::new()
                };
                return (format!("{} {amended}", admission == engine::Admission::Refused), commit);
            }
            Operation::Hold { manager, path } => {
                let (holder, paths) = (Some(manager.into()), vec![path.parse().unwrap()]);
                intervene::hold(state, engine::Hold::new(holder, paths, "why".into(), now, now + HOLD_LENGTH)).ok()
            }
            Operation::Lift { manager } => intervene::lift(state, manager, &[Pattern::everything()], now),
            Operation::ApplyPolicy(_) => unreachable!("it is no decision"),
        };
        (commit.is_some().to_string(), commit)
    }
}
