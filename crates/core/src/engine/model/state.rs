//! All that is remembered about one resource. It has a record of each field that a manager declares or writes,
//! or that a restrained writer has asked for, and the latest observed changes.

use super::{Observed, Reason, Versions, Want};
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;
use uuid::Uuid;

use super::field::Field;
use super::hold::Hold;
use super::override_in_force::OverrideInForce;
use super::takeover::resolved_takeovers;
use super::time::Time;
use super::write::{Stage, Write, WriteResult};
use crate::document::Text;
use crate::policy::{Conversion, Policy};

/// The memory of one resource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub head: Head,
    pub fields: Vec<Arc<Field>>,
}

/// What is remembered about the resource as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Head {
    /// The layout of the policy under which `fields` were named.
    pub layout: Text,
    /// The conversions of that policy.
    pub conversions: Vec<Conversion>,
    /// Tells the key under which its digests were made from others.
    pub digest_key_id: u32,
    /// How many recoveries there had been when a manager last wrote this state.
    pub recoveries: i64,
    pub blurred: Blurred,
    pub uid: Text,
    pub replaced_uid: Text,
    pub managers: Vec<Manager>,
    pub holds: Vec<Hold>,
    pub patches: Vec<OpenPatch>,
    pub refusals: Vec<Refusal>,
    pub versions: Versions,
    pub observed: Arc<Observed>,
    pub contests: Arc<super::Contests>,
    pub stops: super::Stops,
    pub told: Vec<super::Told>,
}

/// What has to wait because a change of layout came while a write was in flight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Blurred {
    /// The write's fields were joined, split or renamed, so its exact result is unknown.
    pub documents_until: Option<Time>,
    /// It was to an item that has no name in the new layout.
    pub lists_until: Option<Time>,
}

impl Blurred {
    pub fn forget_old(&mut self, now: Time) {
        self.documents_until.take_if(|until| *until <= now);
        self.lists_until.take_if(|until| *until <= now);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manager {
    pub name: Text,
    /// It has proposed for this resource while it existed, or has created it.
    pub has_adopted: bool,
    pub has_created: bool,
    /// When another deployer had last written, by the target's clock, as this manager first came.
    pub deployed_at: Option<Time>,
    /// The sets of its manifests that have the resource.
    pub sets: Vec<Text>,
    /// The highest generation sent for each of its latest sources.
    pub generations: Vec<(Text, i64)>,
    pub overrides: Vec<OverrideInForce>,
    pub flips: Vec<super::Flip>,
}

/// A patch that was handed out, and has writes that may still be confirmed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenPatch {
    pub id: Uuid,
    pub manager: Text,
    /// How many writes it had when it was handed out or last confirmed, which tells the same patch from what is left of it.
    pub writes: usize,
    /// That of the latest read which it was made from, if the policy's version field holds whole numbers, or else zero.
    pub version: i64,
    /// The marks of the undeclared values that were in the items which it writes to, unless there were too many.
    pub found: Option<Vec<i64>>,
    /// What its manager last said of it.
    pub result: Option<WriteResult>,
}

impl OpenPatch {
    /// Whether a confirmation with `result` is news. A failure is never the last word, since two replicas of a
    /// manager can be handed one patch.
    pub fn takes(&self, result: WriteResult) -> bool {
        match self.result {
            None => true,
            Some(WriteResult::Applied) => false,
            Some(earlier @ (WriteResult::Accepted | WriteResult::Failed)) => earlier != result,
        }
    }
}

/// A request that left nothing but an event, so that a repeat of it needs no second one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub manager: Text,
    pub is_edit: bool,
    pub summary: Text,
    pub fingerprint: Text,
    pub since: Time,
}

/// The refusals of this many managers are remembered.
const MOST_REFUSALS: usize = 16;

impl Head {
    /// It takes the place of its manager's earlier one.
    pub fn note_refusal(&mut self, refusal: Refusal) {
        self.refusals.retain(|other| (&other.manager, other.is_edit) != (&refusal.manager, refusal.is_edit));
        self.refusals.insert(0, refusal);
        self.refusals.truncate(MOST_REFUSALS);
    }

    pub fn manager(&self, name: &str) -> Option<&Manager> {
        self.managers.iter().find(|manager| manager.name == name)
    }

    pub fn manager_mut(&mut self, name: &Text) -> &mut Manager {
        let at = self.managers.iter().position(|manager| manager.name == *name).unwrap_or_else(|| {
            self.managers.push(Manager { name: name.clone(), ..Manager::default() });
            self.managers.len() - 1
        });
        &mut self.managers[at]
    }
}

impl State {
    /// Whether all that it has is about a resource that is gone, and needs keeping only for as long as the history.
    pub fn is_vacant(&self) -> bool {
        let Head { managers, holds, refusals, observed, .. } = &self.head;
        // One that has left is known only by its generations.
        let has_left = |manager: &Manager| !manager.has_adopted && !manager.has_created;
        self.fields.is_empty()
            && managers.iter().all(has_left)
            && holds.is_empty()
            && refusals.is_empty()
            && (observed.is_deleted || observed.version == 0)
    }

    /// The writes that create or delete the resource.
    pub fn writes_of_resource(&self) -> &[Write] {
        self.fields.iter().find(|field| field.path.is_root()).map_or(&[], |field| &field.writes)
    }

    /// Only a whole patch can show that a write landed after all, so what is left of one is of no use.
    pub fn forget_broken_failures(&mut self) {
        let failed_patch = |write: &Write| write.patches.last().copied().filter(|_| write.has_failed());
        let mut left = HashMap::<_, usize>::default();
        self.fields
            .iter()
            .flat_map(|field| &field.writes)
            .filter_map(failed_patch)
            .for_each(|id| *left.entry(id).or_default() += 1);
        self.head.patches.iter().for_each(|patch| {
            if left.get(&patch.id) == Some(&patch.writes) {
                left.remove(&patch.id);
            }
        });
        let is_broken = |write: &Write| failed_patch(write).is_some_and(|id| left.contains_key(&id));
        for field in self.fields.iter_mut().filter(|field| field.writes.iter().any(is_broken)) {
            Arc::make_mut(field).writes.retain(|write| !is_broken(write));
        }
    }

    /// A writer is no longer kept from a field by a hold that has ended.
    pub fn forget_freed_wants(&mut self) {
        let is_freed = |want: &Want| {
            want.reason == Reason::Held
                && !want.is_paused
                && !self.head.holds.iter().any(|hold| hold.touches(&want.path))
        };
        if self.head.observed.wants.iter().any(is_freed) {
            let wants = self.head.observed.wants.iter().filter(|want| !is_freed(want)).cloned().collect();
            Arc::make_mut(&mut self.head.observed).wants = wants;
        }
    }

    /// Frees the spare room of the fields that no other state shares. It can be most of their size.
    pub fn shrink_to_fit(&mut self) {
        for field in self.fields.iter_mut().filter_map(Arc::get_mut) {
            field.entries.shrink_to_fit();
            field.writes.shrink_to_fit();
        }
    }

    /// Gives back, or ends for good, the claims that were taken with a write whose fate is now known.
    pub fn resolve_takeovers(&mut self, now: Time) {
        for (place, manager, claim) in resolved_takeovers(self.fields.iter().map(Arc::as_ref).enumerate()) {
            Arc::make_mut(&mut self.fields[place]).set_claim(&manager, claim, now);
        }
    }

    /// The fields that differ in `new`, as they are here and as they are there.
    pub fn paired_fields<'a>(&'a self, new: &'a Self) -> Vec<(Option<&'a Field>, Option<&'a Field>)> {
        // Fields keep their order, so most pair up without a search.
        let in_step = self.fields.iter().zip(&new.fields).take_while(|(old, new)| old.path == new.path).count();
        let mut rest: IndexMap<_, _> = self.fields[in_step..].iter().map(|old| (&old.path, old)).collect();
        let mut pairs: Vec<_> = self
            .fields
            .iter()
            .zip(&new.fields)
            .take(in_step)
            .filter(|(old, new)| old != new)
            .map(|(old, new)| (Some(old), Some(new)))
            .collect();
        pairs.extend(
            new.fields[in_step..]
                .iter()
                .map(|new| (rest.swap_remove(&new.path), Some(new)))
                .filter(|(old, new)| old != new),
        );
        pairs.extend(rest.into_values().map(|old| (Some(old), None)));
        pairs.into_iter().map(|(old, new)| (old.map(Arc::as_ref), new.map(Arc::as_ref))).collect()
    }

    /// The next moment at which time alone could change a decision.
    pub fn next_deadline(&self, now: Time, policy: &Policy) -> Option<Time> {
        let of_writes = self.fields.iter().flat_map(|field| &field.writes).map(|write| match write.stage {
            Stage::Unconfirmed => write.sent_at + policy.read_lag,
            Stage::Accepted { until }
            | Stage::Presumed { until }
            | Stage::Failed { until }
            | Stage::Landed { until } => until,
        });
        let of_removals = self.fields.iter().flat_map(|field| field.removal_deadlines(policy.fight));
        let sides = self.head.contests.0.values().flat_map(|contest| &contest.sides);
        let of_back_offs = sides.filter_map(|side| side.set_backs.backed_off_until(now, policy.fight));
        self.head
            .holds
            .iter()
            .map(|hold| hold.until)
            .chain(self.head.blurred.documents_until)
            .chain(self.head.blurred.lists_until)
            .chain(of_writes)
            .chain(of_removals)
            .chain(of_back_offs)
            .filter(|at| *at > now)
            .min()
    }
}
