//! Gives each field its verdict: a declared one by the table, and a dropped one by the rules for drops.

use super::decider::Decider;
use super::verdict::{Flaw, Release, Ruling, Verdict, Why};
use super::{absent, creation, dropping, prune, stops, table};
use crate::engine::model::{Entry, FieldValue, Reason};
use crate::engine::tree::{Effect, ROOT, SiteId};

pub fn each_field(decider: &mut Decider<'_, '_>) {
    decider.verdicts.by_site[ROOT] = creation::of_resource(decider);
    decider.verdicts.is_about_resource = decider.verdict(ROOT).is_some_and(|verdict| verdict.why == Why::Missing);
    if decider.reading.declarer.is_none() && !decider.tree.exists() {
        return;
    }
    for id in decider.tree.ids().skip(1) {
        let parent = decider.tree[id].parent;
        let covering =
            decider.verdicts.covered_by[parent].or_else(|| speaks_for_subtree(decider, parent).then_some(parent));
        decider.verdicts.covered_by[id] = covering;
        if covering.is_none() {
            decider.verdicts.by_site[id] = decide(decider, id);
        } else if decider.tree[id].is_removed
            && decider.reading.proposal.unasked_by.is_none()
            && covering.is_some_and(|above| decider.tree[above].desired.is_some())
        {
            decider.verdicts.by_site[id] = Some(Verdict::stays(Why::Invalid(Flaw::RemovedAndDesired), Ruling::DEFAULT));
        }
    }
}

fn decide<'a>(decider: &Decider<'a, '_>, id: SiteId) -> Option<Verdict<'a>> {
    let site = &decider.tree[id];
    let is_defect = decider.tree.defect(id).is_some_and(|found| found.site == id && site.desired.is_some());
    let is_asked =
        is_defect || site.is_declared() || site.is_removed || decider.own_entry(id).is_some_and(Entry::is_active);
    if let Some(verdict) = stops::defect(decider.tree, id).filter(|_| is_asked) {
        return Some(verdict);
    }
    match (&site.wish, site.is_removed) {
        (_, true) if site.desired.is_some() => {
            Some(Verdict::stays(Why::Invalid(Flaw::RemovedAndDesired), Ruling::DEFAULT))
        }
        (_, true) => match decider.ruling(id) {
            // What a restrained writer leaves out, it drops.
            Ok(ruling) if ruling.rule.is_some() && decider.reading.proposal.unasked_by.is_some() => {
                dropping::decide(decider, id).or(Some(Verdict::stays(Why::Released(Release::NeverApplied), ruling)))
            }
            _ => table::decide(decider, id, Effect::Remove).ok(),
        },
        (Some(FieldValue::EmptyList), _) => {
            absent::if_undeclared(decider, id).or_else(|| creation::of_empty_list(decider, id))
        }
        (Some(wish), _) => table::decide(decider, id, Effect::Set(wish.clone())).ok(),
        (None, _) => absent::if_undeclared(decider, id).or_else(|| dropped_or_pruned(decider, id)),
    }
}

/// What a drop would leave behind is nobody's, and so may be pruned.
fn dropped_or_pruned<'a>(decider: &Decider<'a, '_>, id: SiteId) -> Option<Verdict<'a>> {
    let dropped = dropping::decide(decider, id);
    let is_nobodys = dropped.as_ref().is_none_or(|verdict| verdict.reason() == Reason::Released);
    is_nobodys.then(|| prune::removal(decider, id)).flatten().or(dropped)
}

/// A removed or replaced subtree has one reason, at its highest path.
fn speaks_for_subtree(decider: &Decider<'_, '_>, id: SiteId) -> bool {
    let site = &decider.tree[id];
    let is_verdict_on_all = |verdict: &Verdict<'_>| {
        let is_left_to_parts = matches!(verdict.why, Why::MustBeAbsent | Why::Released(_) | Why::Forgotten);
        matches!(
            verdict.why,
            Why::Defaulted | Why::RemovalIgnored | Why::Released(Release::Replaced | Release::Required(_))
        ) || (verdict.why == Why::MustBeAbsent && verdict.effect.is_some())
            || (!is_left_to_parts && site.is_unit && site.desired.is_none() && id != ROOT)
    };
    (site.is_removed && decider.verdict(id).is_none_or(|verdict| verdict.reason() != Reason::Released))
        || site.wish.as_ref().is_some_and(FieldValue::is_single)
        || decider.verdict(id).is_some_and(is_verdict_on_all)
}
