//! Plays a scenario's steps against a broker.

use crate::document::Path;
use crate::engine::{Custody, Observation};
use std::collections::{BTreeMap, HashMap};

use uuid::Uuid;

use super::check;
use super::format::{Action, Changes, Delivery, Expectation, LoadedPolicy, Propose, Scenario, Step};
use super::formats::Spellings;
use crate::document::yaml::Position;
use crate::document::{Pattern, Text, Value};
use crate::engine::{
    Admission, Confirmation, Decision, FightStage, Hold, Intent, Outcome, Proposal, ResourceKey, Review, Time,
    WriteResult,
};
use crate::policy::PatchFormat;

/// What a scenario is played against. An error is the broker's refusal, as text.
pub trait Broker {
    fn set_time(&mut self, now: Time);
    fn set_policy(&mut self, policy: &LoadedPolicy) -> Result<(), String>;
    fn propose(&mut self, resource: &ResourceKey, proposal: &Proposal) -> Result<Decision, String>;
    fn confirm(&mut self, resource: &ResourceKey, confirmation: &Confirmation) -> Result<(), String>;
    /// Gives the fields that entered the history as outside changes.
    fn observe(&mut self, resource: &ResourceKey, observation: &Observation) -> Result<Vec<Path>, String>;
    /// Gives the messages too.
    fn admit(&mut self, resource: &ResourceKey, review: &Review) -> Result<(Admission, Vec<String>), String>;
    fn fights(&mut self, resource: &ResourceKey, stage: FightStage) -> Result<Vec<Path>, String>;
    fn hold(&mut self, resource: &ResourceKey, hold: Hold) -> Result<(), String>;
    fn lift(&mut self, resource: &ResourceKey, manager: &Text) -> Result<(), String>;
    fn release(&mut self, resource: &ResourceKey, manager: &Text, paths: &[Pattern]) -> Result<(), String>;
    fn transfer(&mut self, resource: &ResourceKey, from: &Text, to: &Text) -> Result<(), String>;
    /// All stored state and history, as text.
    fn dump(&mut self) -> Result<String, String>;
}

/// A check that did not hold, or a step that could not be played.
#[derive(Debug)]
pub struct Failure {
    pub at: Position,
    /// The step's number, from 1, and how it starts.
    pub step: (usize, String),
    pub message: String,
}

/// What playing a scenario gave. It stops at the first step that fails.
#[derive(Default)]
pub struct Played {
    pub failures: Vec<Failure>,
    pub reconciles: Vec<Reconcile>,
}

/// One `propose` step.
pub struct Reconcile {
    /// The step's number, from 1.
    pub step: usize,
    pub policy: LoadedPolicy,
    pub proposal: Proposal,
    /// Its patch is the merge patch, whatever the policy's format.
    pub decision: Decision,
}

/// What carries over to a manager's later steps.
#[derive(Clone, Default)]
struct Controller {
    desired: Option<Value>,
    annotations: BTreeMap<Text, Text>,
    context: Option<Value>,
    custody: Option<Custody>,
    latest_patch: Option<Uuid>,
}

pub(super) struct Stage<'a> {
    pub broker: &'a mut dyn Broker,
    pub resource: ResourceKey,
    policy: &'a LoadedPolicy,
    now: Time,
    pub target: Option<Value>,
    uid: Text,
    /// That of the latest observation, and the fields that it brought into the history.
    version: i64,
    pub recorded: Vec<Path>,
    /// The answer to the latest review.
    pub admitted: (Admission, Vec<String>),
    controllers: HashMap<Text, Controller>,
    /// Some write may be in flight or queued, so the full document may have more than the patch.
    may_be_behind: bool,
}

pub fn play(scenario: &Scenario, broker: &mut dyn Broker) -> Played {
    let resource = ResourceKey {
        scope: scenario.scope.clone(),
        kind: scenario.policy.policy.kind.clone(),
        name: scenario.name.clone(),
    };
    let (policy, now, target) = (&scenario.policy, scenario.start, scenario.target.clone());
    let mut stage = Stage {
        broker,
        resource,
        policy,
        now,
        target,
        uid: Text::default(),
        version: 0,
        recorded: Vec::new(),
        admitted: (Admission::Passes, Vec::new()),
        controllers: HashMap::new(),
        may_be_behind: false,
    };
    let mut played = Played::default();
    stage.broker.set_time(now);
    if let Err(message) = stage.use_policy(policy) {
        played.failures.push(Failure { at: policy.at, step: (0, "policy".to_owned()), message });
    }
    for (number, step) in (1..).zip(&scenario.steps) {
        if !played.failures.is_empty() {
            break;
        }
        let failure = |(at, message)| Failure { at, step: (number, step.label.clone()), message };
        match stage.step(step) {
            Err(message) => played.failures.push(failure((step.at, message))),
            Ok(reconciled) => {
                let decision = reconciled.as_ref().map(|(_, decision)| decision);
                let mut unmet = |expectation| check::unmet(expectation, decision, &mut stage);
                played.failures.extend(
                    step.expect.iter().filter_map(|(at, expectation)| Some(failure((*at, unmet(expectation)?)))),
                );
                let reconcile =
                    |(proposal, decision)| Reconcile { step: number, policy: stage.policy.clone(), proposal, decision };
                played.reconciles.extend(reconciled.map(reconcile));
            }
        }
    }
    played
}

fn changed(document: Option<Value>, changes: &Changes) -> Result<Value, String> {
    let mut document = document.unwrap_or_else(Value::empty_object);
    for (path, value) in changes {
        if value.is_null() {
            document.unset(path);
        } else {
            document.set(path, value.clone()).map_err(|error| error.to_string())?;
        }
    }
    Ok(document)
}

impl<'a> Stage<'a> {
    fn use_policy(&mut self, loaded: &'a LoadedPolicy) -> Result<(), String> {
        let policy = &loaded.policy;
        self.may_be_behind |= !policy.read_lag.is_zero() || policy.fields.iter().any(|field| field.pending.is_some());
        // A scenario without a policy has no kind of its own to keep to.
        if policy.kind != self.resource.kind && self.resource.kind != "example" {
            return Err(format!(
                "this policy is for {}, but the scenario's resource is a {}",
                policy.kind, self.resource.kind
            ));
        }
        let ResourceKey { scope, name, .. } = &self.resource;
        match &policy.target {
            None => self.policy = loaded,
            Some(_) if std::ptr::eq(self.policy, loaded) => {
                return Err("start with the kind's policy, and apply this exception in a `policy` step".to_owned());
            }
            Some(target) if target.covers(scope, name) => {}
            Some(_) => {
                return Err(format!(
                    "this exception is not for {}; set the scenario's `name` and `scope`",
                    self.resource
                ));
            }
        }
        self.broker.set_policy(loaded)
    }

    fn step(&mut self, step: &'a Step) -> Result<Option<(Proposal, Decision)>, String> {
        match &step.action {
            Action::Propose(propose) => {
                let wants_document =
                    step.expect.iter().any(|(_, expected)| matches!(expected, Expectation::Document(_)));
                return self.reconcile(propose, wants_document).map(Some);
            }
            Action::Confirm(manager, result) => {
                let patch = self.controllers.get(manager).and_then(|controller| controller.latest_patch);
                self.confirm(manager, patch.ok_or(format!("{manager} has had no patch to confirm"))?, *result, None)?;
            }
            Action::Outside(_) | Action::Observe { changes: None, .. } | Action::Admit(_, None)
                if self.target.is_none() =>
            {
                return Err("the target does not exist; make it with `replace`".to_owned());
            }
            Action::Outside(changes) => self.target = Some(changed(self.target.take(), changes)?),
            Action::Observe { writer, changes, uid } => {
                self.uid = uid.as_ref().unwrap_or(&self.uid).clone();
                self.observe(writer, self.written(changes)?)?;
            }
            Action::Admit(review, changes) => self.admit(review, changes)?,
            Action::Replace(document) => self.target.clone_from(document),
            Action::Wait(length) => {
                self.now += *length;
                self.broker.set_time(self.now);
            }
            Action::Hold { manager, paths, length, because } => {
                let hold =
                    Hold::new(Some(manager.clone()), paths.clone(), because.clone(), self.now, self.now + *length);
                self.broker.hold(&self.resource, hold)?;
            }
            Action::Lift(manager) => self.broker.lift(&self.resource, manager)?,
            Action::Release(manager, paths) => self.broker.release(&self.resource, manager, paths)?,
            Action::Transfer(from, to) => {
                self.broker.transfer(&self.resource, from, to)?;
                let old = self.controllers.get(from).cloned().unwrap_or_default();
                self.controllers.entry(to.clone()).or_insert(old);
            }
            Action::Policy(policy) => self.use_policy(policy)?,
        }
        Ok(None)
    }

    fn written(&self, changes: &Option<Changes>) -> Result<Option<Value>, String> {
        changes.as_ref().map(|changes| changed(self.target.clone(), changes)).transpose()
    }

    fn present_version(&self) -> i64 {
        self.target.as_ref().and_then(|target| self.policy.policy.version_in(target)).unwrap_or(self.version)
    }

    fn admit(&mut self, review: &Review, changes: &Option<Changes>) -> Result<(), String> {
        let (before, after) = (self.target.clone(), self.written(changes)?);
        let version = if before.is_some() { self.present_version() } else { 0 };
        let review = Review { uid: self.uid.clone(), version, before, after, ..review.clone() };
        (self.admitted, self.recorded) = (self.broker.admit(&self.resource, &review)?, Vec::new());
        let mut after = match &self.admitted.0 {
            Admission::Passes => review.after,
            Admission::Amended(document) => Some(document.clone()),
            Admission::Refused => return Ok(()),
        };
        if review.validate_only {
            return Ok(());
        }
        let place = self.policy.policy.version_field.as_ref().filter(|_| review.version != 0);
        if let Some((after, place)) = after.as_mut().zip(place).filter(|(after, place)| after.at(place).is_some()) {
            after.set(place, (review.version + 1).to_string().into()).map_err(|error| error.to_string())?;
        }
        self.observe(&review.writer, after)
    }

    fn observe(&mut self, writer: &Text, after: Option<Value>) -> Result<(), String> {
        let before_version = if self.target.is_some() { self.present_version() } else { 0 };
        let before = std::mem::replace(&mut self.target, after);
        self.version =
            self.target.as_ref().and_then(|target| self.policy.policy.version_in(target)).unwrap_or(self.version + 1);
        let observation = Observation {
            uid: self.uid.clone(),
            version: self.version,
            before,
            after: self.target.clone(),
            writer: writer.clone(),
            before_version,
            ..Observation::default()
        };
        self.recorded = self.broker.observe(&self.resource, &observation)?;
        Ok(())
    }

    fn proposal(&mut self, step: &Propose, seen: Option<&Value>) -> Result<Proposal, String> {
        let controller = self.controllers.entry(step.manager.clone()).or_default();
        let desired = match (&step.desired, &step.change, controller.desired.clone()) {
            (Some(desired), ..) => desired.clone(),
            (None, Some(changes), previous) => changed(previous, changes)?,
            (None, None, Some(previous)) => previous,
            (None, None, None) if !step.remove.is_empty() || step.intent.is_leaving() => Value::empty_object(),
            (None, None, None) => {
                return Err(format!("{} has not proposed before, so this step needs `desired`", step.manager));
            }
        };
        if step.intent == Intent::Declare {
            controller.desired = Some(desired.clone());
        }
        controller.annotations = step.annotations.clone().unwrap_or(std::mem::take(&mut controller.annotations));
        controller.context = step.context.clone().or(controller.context.take());
        controller.custody = step.custody.clone().or(controller.custody.take());
        self.uid = step.uid.clone().unwrap_or(self.uid.clone());
        Ok(Proposal {
            manager: step.manager.clone(),
            desired,
            live: seen.cloned(),
            uid: self.uid.clone(),
            annotations: controller.annotations.clone(),
            context: controller.context.clone(),
            custody: controller.custody.clone().map(Box::new),
            intent: step.intent,
            update_only: step.update_only,
            is_partial: step.is_partial,
            remove: step.remove.clone(),
            force: step.force,
            all_or_nothing: step.all_or_nothing,

            explain_all: true,
            ..Proposal::default()
        })
    }

    fn reconcile(&mut self, step: &Propose, include_document: bool) -> Result<(Proposal, Decision), String> {
        let seen = match &step.seen {
            None => self.target.clone(),
            Some(None) => None,
            Some(Some(changes)) => Some(changed(self.target.clone(), changes)?),
        };
        let proposal = Proposal { include_document, ..self.proposal(step, seen.as_ref())? };
        let mut trial = |format, include_document| {
            let trial = Proposal { format: Some(format), include_document, validate_only: true, ..proposal.clone() };
            self.broker.propose(&self.resource, &trial)
        };
        let spellings = Spellings {
            merge: trial(PatchFormat::Merge, include_document)?,
            json: trial(PatchFormat::JsonPatch, include_document)?,
            whole: trial(PatchFormat::Merge, true)?,
        };
        spellings.agree(&self.policy.policy, proposal.live.as_ref(), self.may_be_behind)?;

        let decision = self.broker.propose(&self.resource, &proposal)?;
        if let Some(id) = decision.id.filter(|_| decision.patch.is_some() || decision.outcome == Outcome::Delete) {
            self.write(step, id, decision.applied_to(self.target.as_ref()).ok())?;
        }
        // What only a JSON Patch can say is shown as one.
        let patch = spellings.merge.patch.filter(|_| decision.patch.is_some()).or(decision.patch.clone());
        Ok((proposal, Decision { patch, ..decision }))
    }

    /// `result` is the target after the write, or `None` if it refuses a JSON Patch that was made from a stale read.
    fn write(&mut self, step: &Propose, id: Uuid, result: Option<Option<Value>>) -> Result<(), String> {
        self.controllers.entry(step.manager.clone()).or_default().latest_patch = Some(id);
        let fate = if result.is_some() || step.write == Delivery::Lost { step.write } else { Delivery::Failed };
        if matches!(fate, Delivery::Applied | Delivery::Unconfirmed) {
            self.target = result.flatten().map(|target| changed(Some(target), &step.stored)).transpose()?;
        }
        self.may_be_behind |= fate == Delivery::Accepted;
        match fate {
            Delivery::Applied => self.confirm(&step.manager, id, WriteResult::Applied, self.target.clone()),
            Delivery::Failed => self.confirm(&step.manager, id, WriteResult::Failed, None),
            Delivery::Accepted => self.confirm(&step.manager, id, WriteResult::Accepted, None),
            Delivery::Unconfirmed | Delivery::Lost => Ok(()),
        }
    }

    fn confirm(&mut self, manager: &Text, id: Uuid, result: WriteResult, live: Option<Value>) -> Result<(), String> {
        let confirmation =
            Confirmation { manager: manager.clone(), decision_id: Some(id), result, live, error: String::new() };
        self.broker.confirm(&self.resource, &confirmation)
    }
}
