//! Adds a change that the caller did not ask for, or holds back the changes that would need it.

use crate::engine::decide::decider::Decider;
use crate::engine::decide::stops::obstacle_to_writing;
use crate::engine::decide::verdict::{Fault, Ruling, Verdict, Via, Why};
use crate::engine::tree::{Effect, SiteId};
use crate::policy::Mode;
use crate::policy::expression::Expression;

/// What keeps the field at `id` from being adjusted: a hold, a write in flight, or its rule.
pub fn obstacle_to_adjusting<'a>(decider: &Decider<'a, '_>, id: SiteId, effect: &Effect) -> Option<Verdict<'a>> {
    let by_mode = |ruling: Ruling<'a>| match ruling.mode {
        Mode::Never => Some(Verdict::stays(Why::PolicyError(Fault::NeverAdjusted), ruling)),
        Mode::Immutable => decider.tree.is_in_existing_unit(id).then(|| Verdict::stays(Why::NeedsReplacement, ruling)),
        Mode::Enforce | Mode::Initial | Mode::OnChange | Mode::AtLeast | Mode::AtMost | Mode::Absent => None,
    };
    let by_rule = || decider.ruling(id).map_or_else(|undecided| undecided.verdict().ok(), by_mode);
    obstacle_to_writing(decider, id, effect).or_else(by_rule).map(|obstacle| obstacle.via(Via::Adjusts, id))
}

/// Adjusts the field at `id`. It keeps its owner, and the caller's wish fares as it would have.
pub fn adjust(decider: &mut Decider<'_, '_>, id: SiteId, why: Why, effect: Effect) {
    let ruling = decider.ruling(id).unwrap_or(Ruling::DEFAULT);
    let decided = decider.verdicts.by_site[id].take().unwrap_or_else(|| Verdict::stays(Why::InSync, ruling));
    decider.verdicts.by_site[id] = Some(Verdict {
        unadjusted: Some(decided.reason()),
        why,
        via: None,
        effect: Some(effect),
        is_own_value: false,
        is_revert: false,
        ..decided
    });
}

/// The changes in the patch that can have moved the value of `expression` at `id`.
pub fn changes_read_by(decider: &Decider<'_, '_>, id: SiteId, expression: &Expression) -> Vec<SiteId> {
    let tree = decider.tree;
    let mut changes = Vec::new();
    for read in expression.places() {
        let start = tree.start_in_next(id, read.variable);
        let Some((site, is_exact)) = start.map(|start| tree.follow(start, &read.keys)) else { continue };
        let above = tree.upwards(site).filter(|above| decider.effect(*above).is_some_and(Effect::replaces_subtree));
        changes.extend(above.chain(tree.subtree(site).filter(|inner| is_exact && decider.effect(*inner).is_some())));
    }
    changes.retain(|change| *change != id);
    changes
}

/// Holds back `changes`, which need an adjustment that `obstacle` forbids.
pub fn veto<'a>(decider: &mut Decider<'a, '_>, changes: Vec<SiteId>, obstacle: &Verdict<'a>) {
    decider.verdicts.new_vetoes.extend(changes.into_iter().map(|change| (change, obstacle.clone())));
}
