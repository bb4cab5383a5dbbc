//! Step 3: decides each declared field by the table, and each dropped one.

mod absent;
mod claims;
mod creation;
mod dropping;
mod order;
mod stops;
mod table;

pub use claims::{Displacing, conflicting_claims, displacement_obstacle, may_take};
pub use stops::{obstacle_to_writing, stop_what_cannot_be_sent};

use super::Wish;
use super::round::Round;
use super::tree::{ROOT, SiteId};
use super::verdict::{Effect, Flaw, Ruling, Verdict, Why};

pub fn each_field(round: &mut Round<'_, '_>) {
    round.findings.verdicts[ROOT] = creation::of_resource(round);
    if round.is_edit() && !round.tree.exists() {
        return;
    }
    for id in round.tree.ids().skip(1) {
        let parent = round.tree[id].parent;
        let covering =
            round.findings.covered_by[parent].or_else(|| speaks_for_subtree(round, parent).then_some(parent));
        round.findings.covered_by[id] = covering;
        if covering.is_none() {
            round.findings.verdicts[id] = decide(round, id);
        } else if round.tree[id].is_removed && covering.is_some_and(|above| round.tree[above].desired.is_some()) {
            round.findings.verdicts[id] = Some(Verdict::stays(Why::Invalid(Flaw::RemovedAndDesired), Ruling::DEFAULT));
        }
    }
}

fn decide<'a>(round: &Round<'a, '_>, id: SiteId) -> Option<Verdict<'a>> {
    let site = &round.tree[id];
    match (&site.wish, site.is_removed) {
        (_, true) if site.desired.is_some() => {
            Some(Verdict::stays(Why::Invalid(Flaw::RemovedAndDesired), Ruling::DEFAULT))
        }
        (_, true) => table::decide(round, id, Effect::Remove),
        (Some(Wish::EmptyList), _) => absent::if_undeclared(round, id).or_else(|| creation::of_empty_list(round, id)),
        (Some(wish), _) => table::decide(round, id, Effect::Set(wish.clone())),
        (None, _) => absent::if_undeclared(round, id).or_else(|| dropping::decide(round, id)),
    }
}

/// A removed or replaced subtree has one reason, at its highest path.
fn speaks_for_subtree(round: &Round<'_, '_>, id: SiteId) -> bool {
    let site = &round.tree[id];
    let is_verdict_on_all = |verdict: &Verdict<'_>| match &verdict.why {
        Why::MustBeAbsent => verdict.effect.is_some(),
        Why::Released(_) | Why::Forgotten => false,
        _ => site.is_unit && site.desired.is_none() && id != ROOT,
    };
    site.is_removed
        || site.wish.as_ref().is_some_and(Wish::is_single)
        || round.verdict(id).is_some_and(is_verdict_on_all)
}
