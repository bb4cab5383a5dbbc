//! The documents and calls of the benchmark.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{bail, ensure};
use indicatif::ProgressBar;

use crate::client::Client;
use crate::document::{Text, Value};
use crate::proto::broker_service_client::BrokerServiceClient;
use crate::proto::propose_request::Observed;
use crate::proto::{
    BatchRequest, ConfirmRequest, ConfirmResponse, Outcome, ProposeRequest, ProposeResponse, ResourceRef, WriteResult,
    confirm_result, propose_result,
};
use fieldwarden_client::Connection;

pub const POLICY: &str = include_str!("widget.policy.yaml");
/// A manifest, and what an API server made of it.
const DEPLOYMENT: [&str; 2] = [include_str!("deployment.desired.json"), include_str!("deployment.live.json")];

/// Marks the places in a document's text that differ from call to call.
const COUNTER: &str = "\"@counter\"";
const VERSION: &str = "@version";
const CHANGES_PER_BATCH: usize = 32;

/// The shipped policy under another kind, so that a broker's own policy for Deployments stays as it is.
pub fn deployment_policy() -> String {
    "{kind: bench.Deployment, extends: builtin/apps.Deployment}".to_owned()
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Case {
    /// Nothing has changed
    NoChange,
    /// Nothing declared has changed, but live's status and version have
    Churn,
    /// The same, and live has another member each time, so that no answer can be repeated
    Novel,
    /// One field has changed: Propose, then Confirm
    Change,
    /// The same for 32 resources in one Batch, which also confirms the changes of the one before
    Batch,
    /// Each worker changes its own field of one resource
    Contend,
    /// Nothing has changed in a real Deployment
    Deployment,
}

/// The documents of one resource, as text.
pub struct Shape {
    case: Case,
    /// For each manager.
    desired: Vec<String>,
    live: String,
    /// The counter of each worker in the one resource that they contend for.
    contended: Mutex<BTreeMap<usize, u64>>,
}

/// A counter, a keyed list of items with four fields, and 40-byte strings in groups of ten.
fn spec(manager: usize, leaves: usize, items: usize) -> Vec<(Text, Value)> {
    let text = |number: usize| Value::from(format!("{number:040}"));
    let item = |number: usize| {
        Value::object([
            ("name", format!("item-{number}").into()),
            ("image", text(number)),
            ("port", Value::Int(8_000 + number as i64)),
            ("enabled", Value::Bool(true)),
        ])
    };
    // Only the first manager has the counter and the list.
    let strings = if manager == 0 { leaves.saturating_sub(1 + 4 * items) } else { leaves };
    let group = |start: usize| {
        let members = (start..strings.min(start + 10)).map(|number| (format!("field{}", number % 10), text(number)));
        (format!("group{manager}x{}", start / 10).into(), Value::object(members))
    };
    let own = [("counter".into(), "@counter".into()), ("items".into(), Value::list((0..items).map(item)))];
    (0..strings).step_by(10).map(group).chain(own.into_iter().filter(|_| manager == 0)).collect()
}

impl Shape {
    pub fn new(case: Case, leaves: usize, items: usize, managers: usize) -> Self {
        if case == Case::Deployment {
            return Self {
                case,
                desired: vec![DEPLOYMENT[0].to_owned()],
                live: DEPLOYMENT[1].to_owned(),
                contended: Mutex::default(),
            };
        }
        let specs: Vec<_> = (0..managers).map(|manager| spec(manager, leaves, items)).collect();
        let versioned = |key: &str| Value::object([(key, VERSION.into())]);
        let live = Value::object([
            ("spec", Value::object(specs.concat())),
            ("metadata", versioned("resourceVersion")),
            ("status", versioned("heartbeat")),
        ]);
        let desired = specs.into_iter().map(|spec| Value::object([("spec", Value::object(spec))]).to_string());
        Self { case, desired: desired.collect(), live: live.to_string(), contended: Mutex::default() }
    }

    /// One manager's document and the target's, for benchmarks of the engine alone.
    pub fn widget(leaves: usize, counter: u64) -> (String, String) {
        let shape = Self::new(Case::NoChange, leaves, 5, 1);
        (shape.desired(0, counter), shape.live(counter, 0))
    }

    fn desired(&self, manager: usize, counter: u64) -> String {
        self.desired[manager].replacen(COUNTER, &counter.to_string(), 1)
    }

    fn contended_live(&self, version: u64) -> String {
        let counters = self.contended.lock().unwrap_or_else(PoisonError::into_inner);
        let spec =
            Value::object(counters.iter().map(|(worker, counter)| (format!("counter{worker}"), Value::from(*counter))));
        format!(r#"{{"metadata":{{"resourceVersion":"{version}"}},"spec":{spec}}}"#)
    }

    fn live(&self, counter: u64, version: u64) -> String {
        self.live.replacen(COUNTER, &counter.to_string(), 1).replacen(VERSION, &version.to_string(), 2)
    }
}

/// Makes one call after another, taking its own resources in turn.
pub struct Worker {
    broker: BrokerServiceClient<Connection>,
    shape: Arc<Shape>,
    scope: String,
    /// The number and the counter of each resource.
    resources: Vec<(usize, u64)>,
    calls: usize,
    /// The documents of a call that changes nothing, made once so that the generator costs little.
    settled: (String, String),
    /// These ride on its next batch.
    unconfirmed: Vec<ConfirmRequest>,
}

impl Worker {
    pub fn new(remote: &Client, shape: Arc<Shape>, scope: &str, numbers: impl Iterator<Item = usize>) -> Self {
        let (resources, settled) =
            (numbers.map(|number| (number, 0)).collect(), (shape.desired(0, 0), shape.live(0, 0)));
        Self {
            broker: remote.broker(),
            shape,
            scope: scope.to_owned(),
            resources,
            calls: 0,
            settled,
            unconfirmed: Vec::new(),
        }
    }

    fn request(&self, number: usize, manager: usize, (desired_json, live): (String, String)) -> ProposeRequest {
        let kind = if self.shape.case == Case::Deployment { "bench.Deployment" } else { "bench.Widget" };
        let resource =
            ResourceRef { kind: kind.to_owned(), name: format!("widget-{number}"), scope: self.scope.clone() };
        ProposeRequest {
            resource: Some(resource),
            manager: format!("manager-{manager}"),
            desired_json,
            observed: Some(Observed::LiveJson(live)),
            ..Default::default()
        }
    }

    /// Each manager adopts each resource, and so claims its fields.
    pub async fn create(&mut self, progress: &ProgressBar) -> anyhow::Result<()> {
        if self.shape.case == Case::Contend {
            return Ok(());
        }
        for (number, _) in self.resources.clone() {
            for manager in 0..self.shape.desired.len() {
                self.expect_no_change(self.request(
                    number,
                    manager,
                    (self.shape.desired(manager, 0), self.settled.1.clone()),
                ))
                .await?;
            }
            // So that what is timed is not the first call after a change.
            self.expect_no_change(self.request(number, 0, self.settled.clone())).await?;
            progress.inc(1);
        }
        Ok(())
    }

    /// Says for how many resources it has asked.
    pub async fn call(&mut self) -> anyhow::Result<usize> {
        match self.shape.case {
            Case::Batch => return self.change_many().await,
            Case::Change | Case::Contend => self.change_one().await?,
            Case::NoChange | Case::Deployment | Case::Churn | Case::Novel => {
                let place = self.next_place();
                let request = self.request(self.resources[place].0, 0, (self.settled.0.clone(), self.unchanged_live()));
                self.expect_no_change(request).await?;
            }
        }
        Ok(1)
    }

    fn next_place(&mut self) -> usize {
        self.calls += 1;
        (self.calls - 1) % self.resources.len()
    }

    fn unchanged_live(&self) -> String {
        match self.shape.case {
            Case::Churn => self.shape.live(0, self.calls as u64),
            Case::Novel => {
                self.shape.live(0, self.calls as u64).replacen('{', &format!(r#"{{"note{}":1,"#, self.calls), 1)
            }
            _ => self.settled.1.clone(),
        }
    }

    fn change_at(&self, place: usize) -> ProposeRequest {
        let (number, counter) = self.resources[place];
        if self.shape.case != Case::Contend {
            return self.request(number, 0, (self.shape.desired(0, counter + 1), self.shape.live(counter, counter)));
        }
        let desired = format!(r#"{{"spec":{{"counter{number}":{}}}}}"#, counter + 1);
        self.request(0, number, (desired, self.shape.contended_live(counter)))
    }

    /// Plays the target, and gives the confirmation.
    fn write(&mut self, place: usize, answer: ProposeResponse) -> anyhow::Result<ConfirmRequest> {
        let ((number, counter), is_shared) = (self.resources[place], self.shape.case == Case::Contend);
        let field = if is_shared { format!("counter{number}") } else { "counter".to_owned() };
        let expected =
            format!(r#"{{"metadata":{{"resourceVersion":"{counter}"}},"spec":{{"{field}":{}}}}}"#, counter + 1);
        ensure!(
            answer.patch_json == expected,
            "expected the patch {expected}, but got {} ({})",
            answer.patch_json,
            answer.summary
        );
        self.resources[place].1 += 1;
        if is_shared {
            self.shape.contended.lock().unwrap_or_else(PoisonError::into_inner).insert(number, counter + 1);
        }
        let (number, manager) = if is_shared { (0, number) } else { (number, 0) };
        let ProposeRequest { resource, manager, .. } = self.request(number, manager, Default::default());
        let result = WriteResult::Applied.into();
        Ok(ConfirmRequest { resource, manager, decision_id: answer.decision_id, result, ..Default::default() })
    }

    async fn change_one(&mut self) -> anyhow::Result<()> {
        let place = self.next_place();
        let request = self.change_at(place);
        let answer = self.broker.propose(request).await?.into_inner();
        let confirmation = self.write(place, answer)?;
        let is_recorded = self.broker.confirm(confirmation).await?.into_inner().recorded;
        // Another manager's read may have shown the write first.
        ensure!(is_recorded || self.shape.case == Case::Contend, "a confirmation was not recorded");
        Ok(())
    }

    async fn change_many(&mut self) -> anyhow::Result<usize> {
        let places = Vec::from_iter((0..CHANGES_PER_BATCH.min(self.resources.len())).map(|_| self.next_place()));
        let proposals = places.iter().map(|place| self.change_at(*place)).collect();
        let request = BatchRequest { confirmations: std::mem::take(&mut self.unconfirmed), proposals };
        let answer = self.broker.batch(request).await?.into_inner();
        let recorded = Some(confirm_result::Result::Response(ConfirmResponse { recorded: true }));
        ensure!(answer.confirmations.iter().all(|item| item.result == recorded), "a confirmation was not recorded");
        for (place, item) in places.iter().zip(answer.proposals) {
            let Some(propose_result::Result::Response(decision)) = item.result else { bail!("{:?}", item.result) };
            let confirmation = self.write(*place, decision)?;
            self.unconfirmed.push(confirmation);
        }
        Ok(self.unconfirmed.len())
    }

    async fn expect_no_change(&mut self, request: ProposeRequest) -> anyhow::Result<()> {
        let answer = self.broker.propose(request).await?.into_inner();
        ensure!(
            answer.outcome() == Outcome::NoChange && answer.patch_json.is_empty(),
            "expected NO_CHANGE, but got {}",
            answer.summary
        );
        Ok(())
    }
}
