//! `updateGroups`: of all that could be sent, one group goes at a time.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::verdict::{Fault, Flaw, Ruling, Verdict, Why};
use super::verdicts::Verdicts;
use crate::engine::model::{Purpose, Stage, Time, Write};
use crate::engine::read::Reading;
use crate::engine::tree::{Effect, SiteId, Tree};

/// One group's changes, as they were decided with all others in view.
pub struct Turn {
    pub group: usize,
    changes: HashMap<SiteId, Effect>,
}

impl Turn {
    /// Leaving the other groups out can flip a condition or move a bound. What only that would send, waits.
    pub fn obstacle<'a>(&self, id: SiteId, effect: &Effect) -> Option<Verdict<'a>> {
        (self.changes.get(&id) != Some(effect)).then(|| Verdict::stays(Why::AwaitsGroup(self.group), Ruling::DEFAULT))
    }
}

/// What is in a new item goes with it.
pub fn group_of(tree: &Tree<'_>, id: SiteId) -> usize {
    let carrier = tree.upwards(id).find(|site| tree.is_in_existing_unit(*site)).unwrap_or(id);
    tree[carrier].shape.update_group()
}

/// Cuts `all` down to the first group that can go by itself. `decide` decides again with only that one to send.
pub fn first_group<'a>(
    reading: &Reading<'_>,
    all: Verdicts<'a>,
    decide: impl Fn(&Turn) -> Verdicts<'a>,
) -> Verdicts<'a> {
    let tree = &reading.tree;
    if tree.policy.update_groups.is_empty() || !tree.exists() || all.rejects() {
        return all;
    }
    let verdict = |id: SiteId| all.by_site[id].as_ref();
    let changes = || all.sends().filter(|(id, _)| verdict(*id).is_some_and(|verdict| !is_adjustment(verdict)));
    let is_going_along = |id| verdict(id).is_some_and(|verdict| verdict.why == Why::RemovalIgnored);
    let groups: BTreeSet<_> =
        changes().filter(|(id, _)| !is_going_along(*id)).map(|(id, _)| group_of(tree, id)).collect();
    let Some((&first, &last)) = groups.first().zip(groups.last()) else { return all };
    let send_none = |why| {
        let nothing = decide(&Turn { group: first, changes: HashMap::default() });
        with_the_rest(&all, nothing, why)
    };
    if first != last && reading.declarer.is_none() {
        return send_none(Why::Invalid(Flaw::SpansGroups(first, last)));
    }
    let in_flight = groups_in_flight(reading);
    for group in groups {
        let own = changes().filter(|(id, _)| group_of(tree, *id) == group);
        let alone = decide(&Turn { group, changes: own.map(|(id, effect)| (id, effect.clone())).collect() });
        if alone.rejects() || alone.sends().next().is_none() {
            continue;
        }
        return match in_flight.iter().find(|(other, _)| *other != group) {
            Some(&(other, until)) => send_none(Why::GroupInFlight(other, until)),
            None => Verdicts { update_group: Some(group), ..with_the_rest(&all, alone, Why::AwaitsGroup(group)) },
        };
    }
    send_none(
        in_flight
            .first()
            .map_or(Why::PolicyError(Fault::GroupsDepend), |&(other, until)| Why::GroupInFlight(other, until)),
    )
}

fn is_adjustment(verdict: &Verdict<'_>) -> bool {
    verdict.unadjusted.is_some()
}

/// What `part` does not send is as in `all`, where the whole request was in view. If that would send it, `why` stops it.
fn with_the_rest<'a>(all: &Verdicts<'a>, mut part: Verdicts<'a>, why: Why) -> Verdicts<'a> {
    let obstacle = Verdict::stays(why, Ruling::DEFAULT);
    for (id, own) in part.by_site.iter_mut().enumerate().filter(|(id, _)| part.covered_by[*id].is_none()) {
        if own.as_ref().is_some_and(|own| own.effect.is_some()) {
            continue;
        }
        match &all.by_site[id] {
            Some(whole) if !is_adjustment(whole) => *own = Some(whole.clone()),
            _ => drop(own.take_if(|own| own.reason().rejects())),
        }
        own.iter_mut().filter(|own| own.effect.is_some()).for_each(|own| own.stop(&obstacle));
    }
    part
}

/// The groups that the target is still working on, each with the time until which it is awaited.
fn groups_in_flight(reading: &Reading<'_>) -> Vec<(usize, Time)> {
    let tree = &reading.tree;
    let writes = || tree.ids().flat_map(|id| tree[id].writes().iter().map(move |write| (id, write)));
    // No read shows that a patch of nothing but `writeOnly` values is done.
    let is_unseen_patch = |write: &Write| {
        let patch = reading.head.patches.iter().find(|patch| write.patches.contains(&patch.id));
        patch.is_some_and(|patch| writes().filter(|(_, other)| other.is_part_of(patch.id)).count() == patch.writes)
    };
    let until = |write: &Write| match write.stage {
        Stage::Presumed { until } => Some(until).filter(|until| tree.now() < *until && is_unseen_patch(write)),
        Stage::Unconfirmed | Stage::Accepted { .. } | Stage::Failed { .. } | Stage::Landed { .. } => {
            write.awaited_until(tree.now())
        }
    };
    let causes = writes().filter(|(_, write)| write.purpose != Purpose::Incidental);
    causes.filter_map(|(id, write)| Some((group_of(tree, id), until(write)?))).collect()
}
