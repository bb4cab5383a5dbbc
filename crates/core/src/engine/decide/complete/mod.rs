//! Step 4: completes the patch so that the target will take it.

mod follows;
mod one_of;
mod range;

pub use range::requested_values;

use super::decider::Decider;
use super::stops::obstacle_to_writing;
use super::verdict::{Fault, Ruling, Verdict, Via, Why};
use crate::engine::read::{Effect, ROOT, SiteId};
use crate::policy::Mode;
use crate::policy::expression::{Expression, Variable};

pub fn the_patch(decider: &mut Decider<'_, '_>) {
    if !decider.tree.policy.fields.is_empty() {
        follows::bring_along(decider);
        range::live_values(decider);
        one_of::remove_other_members(decider);
    }
}

/// What keeps the field at `id` from being adjusted: a hold, a write in flight, or its rule.
fn obstacle_to_adjusting<'a>(decider: &Decider<'a, '_>, id: SiteId, effect: &Effect) -> Option<Verdict<'a>> {
    let by_rule = || match decider.ruling(id) {
        Ok(ruling @ Ruling { mode: Mode::Never, .. }) => {
            Some(Verdict::stays(Why::PolicyError(Fault::NeverAdjusted), ruling))
        }
        Ok(ruling @ Ruling { mode: Mode::Immutable, .. }) if decider.tree.is_in_existing_unit(id) => {
            Some(Verdict::stays(Why::NeedsReplacement, ruling))
        }
        Ok(_) => None,
        Err(undecided) => undecided.verdict(),
    };
    obstacle_to_writing(decider, id, effect).or_else(by_rule).map(|obstacle| obstacle.via(Via::Adjusts, id))
}

/// Adjusts the field at `id`. It keeps its owner, and the caller's wish fares as it would have.
fn adjust(decider: &mut Decider<'_, '_>, id: SiteId, why: Why, effect: Effect) {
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
fn changes_read_by(decider: &Decider<'_, '_>, id: SiteId, expression: &Expression) -> Vec<SiteId> {
    let tree = decider.tree;
    let mut changes = Vec::new();
    for read in expression.places() {
        let start = match read.variable {
            Variable::Next => Some(ROOT),
            Variable::Item => tree[id].item,
            _ => None,
        };
        let Some((site, is_exact)) = start.map(|start| tree.follow(start, &read.keys)) else { continue };
        let above = tree.upwards(site).filter(|above| decider.effect(*above).is_some_and(Effect::replaces_subtree));
        changes.extend(above.chain(tree.subtree(site).filter(|inner| is_exact && decider.effect(*inner).is_some())));
    }
    changes.retain(|change| *change != id);
    changes
}

/// Holds back `changes`, which need an adjustment that `obstacle` forbids.
fn veto<'a>(decider: &mut Decider<'a, '_>, changes: Vec<SiteId>, obstacle: &Verdict<'a>) {
    decider.verdicts.new_vetoes.extend(changes.into_iter().map(|change| (change, obstacle.clone())));
}
