//! Steps 3 and 4 depend on `next`, which depends on them. This repeats them until nothing changes.

use foldhash::HashMap;

use super::facts::Facts;
use super::patch::View;
use super::round::{Case, Findings, Round, Vetoes};
use super::tree::{ROOT, SiteId, Tree};
use super::verdict::{Effect, Fault, Ruling, Verdict, Why};
use super::{Wish, complete, decide};
use crate::document::Value;

/// More rounds than any chain of fields that depend on each other should need.
const MOST_ROUNDS: usize = 32;

impl<'a> Case<'a> {
    pub fn new(tree: &'a Tree<'a>, facts: &'a Facts<'a>, has_adopted: bool) -> Self {
        let proposal = facts.proposal;
        let awaited: Vec<_> = tree.ids().filter_map(|id| Some((id, awaited_effect(tree, id)?))).collect();
        let in_flight = tree.ids().filter(|id| tree[*id].in_flight.is_some());
        let list_of = |id: SiteId| {
            tree[id].list.or(matches!(tree[id].in_flight.as_ref()?.value, Some(Wish::Order(_))).then_some(id))
        };
        Self {
            tree,
            facts,
            proposal,
            format: proposal.format.unwrap_or(tree.policy.format),
            is_adopting: !has_adopted && !proposal.is_edit,
            before: View::new(tree, awaited.iter().cloned(), ""),
            awaited,
            emptying: emptying(tree),
            busy_lists: in_flight.filter_map(|id| Some((list_of(id)?, id))).collect(),
        }
    }

    /// The manager whose stored declarations no longer count.
    pub fn redeclaring(&self) -> &str {
        if self.proposal.is_edit { "" } else { &self.proposal.manager }
    }

    /// The resource once `effects` are applied, with the values in flight or queued.
    pub fn after(&self, effects: &[(SiteId, Effect)]) -> View {
        View::new(self.tree, self.awaited.iter().chain(effects).cloned(), self.redeclaring())
    }
}

/// The patch that is in flight may remove such an object whole, and with it whatever is put there meanwhile.
fn emptying(tree: &Tree<'_>) -> HashMap<SiteId, SiteId> {
    let is_removal = |id: &SiteId| {
        tree[*id].live.is_some() && tree[*id].in_flight.as_ref().is_some_and(|write| write.value.is_none())
    };
    let (mut going, mut emptying) = (HashMap::<SiteId, usize>::default(), HashMap::default());
    for removal in tree.ids().filter(is_removal) {
        for above in tree.upwards(removal).skip(1).take_while(|above| !tree[*above].is_unit) {
            let members = going.entry(above).or_default();
            *members += 1;
            if tree[above].live.and_then(Value::as_object).is_none_or(|object| object.iter().len() != *members) {
                break;
            }
            emptying.insert(above, removal);
        }
    }
    emptying
}

fn awaited_effect(tree: &Tree<'_>, id: SiteId) -> Option<Effect> {
    let site = &tree[id];
    match site.in_flight.as_ref().map(|write| &write.value) {
        // Only a digest of a sensitive value is stored. The caller may know the value.
        Some(Some(secret @ Wish::Secret(_))) => {
            site.wish.clone().filter(|wish| tree.same(id, wish, secret)).map(Effect::Set)
        }
        Some(value) => Some(value.clone().into()),
        None => site.queued_value().map(|value| Effect::Set(Wish::Value(value.clone()))),
    }
}

pub fn settle<'a>(case: &'a Case<'a>) -> Findings<'a> {
    let mut vetoes = Vetoes::default();
    loop {
        let mut findings = find_fixed_point(case, &vetoes);
        let known = vetoes.len();
        for (id, veto) in findings.new_vetoes.drain(..) {
            vetoes.entry(id).or_insert(veto);
        }
        if vetoes.len() == known {
            return findings;
        }
    }
}

/// Starts from live plus the fields that no expression affects, and decides the others again and again.
fn find_fixed_point<'a>(case: &'a Case<'a>, vetoes: &Vetoes<'a>) -> Findings<'a> {
    let mut next: Option<View> = None;
    let mut earlier: Vec<(Value, Vec<(SiteId, Effect)>)> = Vec::new();
    loop {
        let mut round = Round::new(case, next.as_ref(), vetoes);
        decide::each_field(&mut round);
        complete::requested_values(&mut round);
        let unstopped = (!case.tree.exists()).then(|| round.findings.effects(case.tree));
        decide::stop_what_cannot_be_sent(&mut round);
        complete::the_patch(&mut round);
        let (wants_next, mut findings) = (round.wants_next.get(), round.findings);
        if next.is_none() && !wants_next {
            return findings;
        }

        // If a creation waits nothing is written, and an empty `next` would only hide the cause behind errors.
        let effects = unstopped
            .filter(|_| findings.sends().all(|(id, _)| id != ROOT))
            .unwrap_or_else(|| findings.effects(case.tree));
        let view = case.after(&effects);
        let document = view.document(case.tree);
        let repeats = earlier.iter().rposition(|(seen, _)| *seen == document);
        if repeats.is_some_and(|at| at + 1 == earlier.len()) {
            return findings;
        }
        if repeats.is_some() || earlier.len() == MOST_ROUNDS {
            let cycle = &earlier[repeats.map_or(earlier.len() - 1, |at| at + 1)..];
            let unsettled = Verdict::stays(Why::PolicyError(Fault::Unsettled), Ruling::DEFAULT);
            findings.new_vetoes = differences(&effects, cycle).into_iter().map(|id| (id, unsettled.clone())).collect();
            return findings;
        }
        earlier.push((document, effects));
        next = Some(view);
    }
}

/// The sites that are not written alike in `effects` and in every round of the cycle.
fn differences(effects: &[(SiteId, Effect)], cycle: &[(Value, Vec<(SiteId, Effect)>)]) -> Vec<SiteId> {
    let rounds: Vec<HashMap<_, _>> = cycle
        .iter()
        .map(|(_, effects)| effects.as_slice())
        .chain([effects])
        .map(|round| round.iter().map(|(id, e)| (*id, e)).collect())
        .collect();
    let written = rounds.iter().flatten();
    written.filter(|(id, effect)| rounds.iter().any(|round| round.get(id) != Some(effect))).map(|(id, _)| *id).collect()
}
