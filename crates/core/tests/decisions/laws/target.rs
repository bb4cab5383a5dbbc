//! A simulated API. It takes each format as its RFC says, finishes some writes later, queues and ignores
//! values, and serves old reads.

use super::spelling;
use fieldwarden_core::engine::Observation;
use std::collections::BTreeSet;
use std::collections::VecDeque;
use std::sync::Arc;

use fieldwarden_core::document::{Text, Value};
use fieldwarden_core::document::{json_patched, merged};
use fieldwarden_core::engine::{Decision, Outcome, Time};
use fieldwarden_core::policy::{Form, PatchFormat, Policy};

/// Names of top-level members.
pub type Members = BTreeSet<Text>;

#[derive(Clone)]
pub struct Target {
    pub policy: Arc<Policy>,
    pub now: Time,
    pub document: Option<Value>,
    pub deafness: Deafness,
    /// The documents that a read may still show, the latest last.
    past: Vec<Version>,
    accepted: Vec<Accepted>,
    /// What an accepted write may never show in, and until when the broker awaits it all the same.
    in_doubt: Vec<(Time, Members)>,
    finished_lately: Vec<(Time, Members)>,
    etag: i64,
    /// The writes that an observer has yet to tell of.
    pub unobserved: VecDeque<Observation>,
}

/// What an update cannot do, although the target reports success.
#[derive(Clone, Copy, Debug)]
pub enum Deafness {
    None,
    ToWrites(&'static str),
    ToRemovals(&'static str),
}

impl Deafness {
    pub fn concerns(self, member: &str) -> bool {
        matches!(self, Self::ToWrites(name) | Self::ToRemovals(name) if name == member)
    }
}

#[derive(Clone)]
struct Version {
    document: Option<Value>,
    until: Time,
    /// What changed when it ended, and of that, what nobody told the broker.
    changed: Members,
    untold: Members,
}

#[derive(Clone)]
struct Accepted {
    decision: Decision,
    until: Time,
    /// What it writes, and of that, what has changed unknown to the broker since its read.
    writes: Members,
    untold: Members,
}

#[derive(Clone, Default)]
pub struct Read {
    pub live: Option<Value>,
    /// Where the target may differ from the read in ways that nobody told the broker.
    pub untold: Members,
}

/// Stands for the existence of the resource among the members.
pub const EXISTENCE: &str = "";

pub fn differing_members(a: Option<&Value>, b: Option<&Value>) -> Members {
    let names = [a, b].into_iter().flatten().flat_map(|document| document.as_object().unwrap().iter());
    let differing =
        names.map(|(name, _)| name).filter(|name| a.and_then(|a| a.get(name)) != b.and_then(|b| b.get(name)));
    let named = differing.filter(|name| *name != "etag").map(|name| if name == "queued" { "class" } else { name });
    named.chain((a.is_some() != b.is_some()).then_some(EXISTENCE)).map(Text::from).collect()
}

fn written_members(decision: &Decision) -> Members {
    let written = decision.update_mask.iter().map(|path| path.segments()[0].key().unwrap().clone());
    written.chain(matches!(decision.outcome, Outcome::Create | Outcome::Delete).then(|| EXISTENCE.into())).collect()
}

impl Target {
    pub fn new(policy: Arc<Policy>, deafness: Deafness) -> Self {
        Self {
            policy,
            deafness,
            now: Time::default(),
            document: None,
            past: Vec::new(),
            accepted: Vec::new(),
            in_doubt: Vec::new(),
            finished_lately: Vec::new(),
            etag: 0,
            unobserved: VecDeque::new(),
        }
    }

    /// Reads catch up, and an accepted write that takes too long is abandoned.
    pub fn set_time(&mut self, now: Time) {
        self.now = now;
        self.past.retain(|version| now < version.until + self.policy.read_lag);
        self.accepted.retain(|write| now < write.until);
        self.in_doubt.retain(|(until, _)| now < *until);
    }

    pub fn is_busy(&self) -> bool {
        !self.accepted.is_empty() || !self.past.is_empty()
    }

    /// A read that misses up to `lag` changes.
    pub fn read(&self, lag: usize) -> Read {
        let start = self.past.len().saturating_sub(lag);
        // One member that has changed can make the target drop a whole JSON Patch.
        let disturbed = self.accepted.iter().filter(|write| !write.untold.is_empty());
        let mut untold: Members = disturbed.flat_map(|write| write.untold.union(&write.writes).cloned()).collect();
        untold.extend(self.in_doubt.iter().flat_map(|(_, members)| members.clone()));
        let mut written = Members::new();
        for (at, version) in self.past.iter().enumerate() {
            // An outside change just after a write can look like a stale read, even in a fresh one.
            untold.extend(version.untold.iter().filter(|name| at >= start || written.contains(*name)).cloned());
            written.extend(version.changed.iter().cloned());
        }
        Read { live: self.past.get(start).map_or(&self.document, |version| &version.document).clone(), untold }
    }

    /// Someone who never calls the broker changes the resource.
    pub fn change(&mut self, document: Option<Value>) {
        // Until a read has shown an accepted write, the broker cannot know that it was there to be overwritten.
        let changed = differing_members(self.document.as_ref(), document.as_ref());
        self.in_doubt.extend(
            self.finished_lately
                .iter()
                .filter(|(_, writes)| !writes.is_disjoint(&changed) || changed.contains(EXISTENCE))
                .cloned(),
        );
        self.store(document, Clone::clone);
    }

    /// The broker has seen unconfirmed writes land. For all it knows they are new, and reads may lag behind them.
    pub fn note_noticed(&mut self, members: Members, read: &Read) {
        let until = self.now + self.policy.read_lag;
        // What it saw may be from before a write that is still to come.
        let awaited = self.accepted.iter().filter(|write| !write.writes.is_disjoint(&members)).map(|write| write.until);
        self.in_doubt.push((
            awaited.fold(until, Time::max),
            members
                .iter()
                .filter(|name| read.untold.contains(*name) || read.untold.contains(EXISTENCE))
                .cloned()
                .collect(),
        ));
        self.finished_lately.push((until, members));
    }

    fn store(&mut self, mut document: Option<Value>, untold: impl Fn(&Members) -> Members) {
        self.etag += 1;
        if let Some(Value::Object(object)) = &mut document {
            if self.policy.root().key("secret").is_write_only()
                && object.get("secret").is_some_and(|secret| !secret.is_null())
            {
                object.insert("secret".into(), "***".into());
            }
            object.insert("etag".into(), Value::Int(self.etag));
        }
        let changed = differing_members(self.document.as_ref(), document.as_ref());
        let untold = untold(&changed);
        for write in &mut self.accepted {
            write
                .untold
                .extend(untold.iter().filter(|name| write.writes.contains(*name) || *name == EXISTENCE).cloned());
        }
        if self.document.is_some() || document.is_some() {
            let (before, after) = (self.document.clone(), document.clone());
            self.unobserved.push_back(Observation { version: self.etag, before, after, ..Observation::default() });
        }
        let document = std::mem::replace(&mut self.document, document);
        self.past.push(Version { document, until: self.now, changed, untold });
        self.set_time(self.now);
    }

    /// Whether it takes the patch. Earlier writes of the same members are finished first.
    fn admits(&mut self, decision: &Decision, read: &Read) -> bool {
        let etag = |document: &Option<Value>| document.as_ref()?.get("etag").cloned();
        let is_current = self.policy.version_field.is_none() || etag(&read.live) == etag(&self.document);
        let writes = written_members(decision);
        while self.accepted.iter().any(|earlier| {
            earlier.writes.contains(EXISTENCE)
                || decision.outcome == Outcome::Delete
                || !earlier.writes.is_disjoint(&writes)
        }) {
            self.finish_one();
        }
        let is_deleted = decision.outcome == Outcome::Delete && self.document.is_some();
        is_current && (is_deleted || self.patched(self.document.as_ref(), decision).is_some())
    }

    /// Says whether it took the patch.
    pub fn write(&mut self, decision: &Decision, read: &Read, is_told: bool) -> bool {
        let is_admitted = self.admits(decision, read);
        if is_admitted {
            self.carry_out(decision, |name| !is_told || read.untold.contains(name));
        }
        is_admitted
    }

    /// Says whether it will carry the patch out later.
    pub fn accept(&mut self, decision: &Decision, read: &Read) -> bool {
        let is_admitted = self.admits(decision, read);
        if is_admitted {
            let (until, writes) = (self.now + self.policy.in_flight_for, written_members(decision));
            let untold = writes.intersection(&read.untold).cloned().collect();
            self.accepted.push(Accepted { decision: decision.clone(), until, writes, untold });
        }
        is_admitted
    }

    pub fn finish_one(&mut self) {
        if !self.accepted.is_empty() {
            let Accepted { decision, untold, writes, until } = self.accepted.remove(0);
            self.carry_out(&decision, |name| untold.contains(name));
            if !untold.is_empty() || !matches!(self.deafness, Deafness::None) {
                self.in_doubt.push((until, writes.clone()));
            }
            self.finished_lately.push((until, writes));
        }
    }

    fn carry_out(&mut self, decision: &Decision, is_untold: impl Fn(&str) -> bool) {
        let untold = |changed: &Members| changed.iter().filter(|name| is_untold(name)).cloned().collect();
        if decision.outcome == Outcome::Delete {
            return self.store(None, untold);
        }
        let Some(Value::Object(mut after)) = self.patched(self.document.as_ref(), decision) else { return };
        let ignored = match self.deafness {
            Deafness::ToWrites(name) => Some(name),
            Deafness::ToRemovals(name) if after.get(name).is_none() => Some(name),
            _ => None,
        };
        if let Some((name, before)) = ignored.zip(self.document.as_ref()) {
            after = after.with_changes(vec![(name.into(), before.get(name).cloned())]);
        }
        self.store(Some(Value::Object(after)), untold);
    }

    /// The resource once the accepted writes are done.
    pub fn finished(&self) -> Option<Value> {
        let mut target = Self { deafness: Deafness::None, ..self.clone() };
        (0..self.accepted.len()).for_each(|_| target.finish_one());
        target.document
    }

    /// `document` after the patch, or `None` if the patch does not apply. A write cancels what is queued for its field.
    pub fn patched(&self, document: Option<&Value>, decision: &Decision) -> Option<Value> {
        let patch = decision.patch.as_ref()?;
        let apply = |document: Option<&Value>| match (document, decision.outcome, decision.format) {
            (None, Outcome::Create, _) => Some(patch.clone()),
            (None, ..) | (_, Outcome::Create, _) => None,
            (Some(_), _, PatchFormat::Merge) => Some(merged(document, patch)),
            (Some(document), _, PatchFormat::JsonPatch) => json_patched(document, &without_etag_test(patch)).ok(),
        };
        let (written, plain) =
            (|plain| spelling::written(&self.policy, plain), |written| spelling::plain(&self.policy, &written));
        let after = plain(apply(document.map(written).as_ref())?);
        if document.is_none_or(|document| self.queues(document).is_empty()) {
            return Some(after);
        }
        // A second copy shows which fields the patch writes, even with the value that they had.
        let mut marked = document?.clone();
        self.queues(document?)
            .iter()
            .for_each(|(field, _)| marked.set(&field.parse().unwrap(), "kept".into()).unwrap());
        let marked = written(&marked);
        let marked = plain(match decision.format {
            PatchFormat::Merge => merged(Some(&marked), patch),
            PatchFormat::JsonPatch => {
                json_patched(&marked, &operations(patch, |op| op.get("op") != Some(&"test".into()))).ok()?
            }
        });
        Some(self.without_queues(&after, |field| marked.at(&field.parse().unwrap()) != Some(&"kept".into())))
    }

    /// The paths of each field that has a value queued, and of that value.
    fn queues(&self, document: &Value) -> Vec<(String, String)> {
        let (root, mut queues) = (self.policy.root(), Vec::new());
        if root.key("class").pending().is_some() {
            queues.push(("class".to_owned(), "queued".to_owned()));
        }
        let items = document.get("items").filter(|items| root.key("items").form(items) == Form::Items);
        if let Some(items) = items.filter(|_| root.key("items").any_item().key("w").pending().is_some()) {
            let places = 0..items.as_list().unwrap().len();
            queues.extend(places.map(|at| (format!("items[{at}].w"), format!("items[{at}].queued"))));
        }
        queues.retain(|(_, queued)| document.at(&queued.parse().unwrap()).is_some());
        queues
    }

    pub fn without_queues(&self, document: &Value, is_cancelled: impl Fn(&str) -> bool) -> Value {
        let mut document = document.clone();
        for (_, queued) in self.queues(&document).into_iter().filter(|(field, _)| is_cancelled(field)) {
            document.unset(&queued.parse().unwrap());
        }
        document
    }

    /// `document` with each queued value in its field.
    pub fn unqueued(&self, document: &Value) -> Value {
        let mut unqueued = self.without_queues(document, |_| true);
        for (field, queued) in self.queues(document) {
            unqueued.set(&field.parse().unwrap(), document.at(&queued.parse().unwrap()).unwrap().clone()).unwrap();
        }
        unqueued
    }
}

fn operations(patch: &Value, is_wanted: impl Fn(&Value) -> bool) -> Value {
    Value::list(patch.as_list().unwrap().iter().filter(|operation| is_wanted(operation)).cloned())
}

/// The version is checked when a patch is admitted, not when it is carried out.
fn without_etag_test(patch: &Value) -> Value {
    operations(patch, |operation| operation.get("path") != Some(&"/etag".into()))
}
