//! `range`: keeps a value between its bounds. Bounds are never widened for anyone.

use std::cmp::Ordering;

use super::{adjust, changes_read_by, obstacle_to_adjusting, veto};
use crate::document::{Segment, Value};
use crate::engine::patch::View;
use crate::engine::round::Round;
use crate::engine::tree::{ROOT, SiteId};
use crate::engine::verdict::{Bound, Effect, Fault, Flaw, Ruling, Verdict, Via, Why};
use crate::engine::{Reason, Wish, explain};
use crate::policy::expression::{Expression, ExpressionError, Variable};
use crate::policy::{Mode, Range, Shape};

#[derive(Default, PartialEq)]
struct Bounds {
    min: Option<Bound>,
    max: Option<Bound>,
}

impl Bounds {
    fn are_crossed(&self, shape: &Shape<'_>) -> bool {
        self.min
            .as_ref()
            .zip(self.max.as_ref())
            .is_some_and(|(min, max)| shape.order(&min.value, &max.value) == Some(Ordering::Greater))
    }

    /// The bound that `value` is beyond.
    fn broken_by(&self, shape: &Shape<'_>, value: &Value) -> Result<Option<&Bound>, Fault> {
        for (bound, beyond) in [(&self.min, Ordering::Less), (&self.max, Ordering::Greater)] {
            let Some(bound) = bound else { continue };
            if shape.order(value, &bound.value).ok_or_else(|| Fault::Unordered(value.clone(), bound.value.clone()))?
                == beyond
            {
                return Ok(Some(bound));
            }
        }
        Ok(None)
    }

    fn includes(&self, shape: &Shape<'_>, bound: &Bound) -> bool {
        (if bound.is_max { &self.max } else { &self.min })
            .as_ref()
            .is_some_and(|own| shape.same(&own.value, &bound.value))
    }
}

/// The bounds at `id` if `next` is what gets written. There are none while `when` does not hold.
fn bounds(round: &Round<'_, '_>, id: SiteId, range: &Range, next: &View) -> Result<Bounds, ExpressionError> {
    let bind = |variable| round.bind(id, next, variable);
    if !range.when.as_ref().map_or(Ok(true), |when| when.holds(&bind))? {
        return Ok(Bounds::default());
    }
    let bound = |expression: &Option<Expression>, is_max| -> Result<_, ExpressionError> {
        let Some(expression) = expression else { return Ok(None) };
        Ok(expression.evaluate(&bind)?.map(|value| Bound { is_max, value, field: bound_field(round, id, expression) }))
    };
    Ok(Bounds { min: bound(&range.min, false)?, max: bound(&range.max, true)? })
}

fn bound_field(round: &Round<'_, '_>, id: SiteId, expression: &Expression) -> Option<crate::document::Path> {
    let read = expression.as_plain_path()?;
    let start = match read.variable {
        Variable::Next => ROOT,
        Variable::Item => round.tree[id].item?,
        _ => return None,
    };
    Some(round.tree.path(start).segments().iter().cloned().chain(read.keys.iter().cloned().map(Segment::Key)).collect())
}

fn ranged_sites<'a>(round: &Round<'a, '_>) -> Vec<(SiteId, &'a Range)> {
    round.tree.ids().filter_map(|id| Some((id, round.tree[id].shape.range()?))).collect()
}

/// Checks each value that would be sent.
pub fn requested_values(round: &mut Round<'_, '_>) {
    for (id, range) in ranged_sites(round) {
        let Some(Effect::Set(Wish::Value(value))) = round.effect(id).cloned() else { continue };
        let site = &round.tree[id];
        let Some(next) = round.next() else {
            // As for any field that an expression affects: left out, unless it is in something new.
            round.findings.verdicts[id].take_if(|_| round.tree.is_in_existing_unit(id));
            continue;
        };
        let broken = bounds(round, id, range, next).map_err(Fault::Expression).and_then(|bounds| {
            Ok(if bounds.are_crossed(&site.shape) { None } else { bounds.broken_by(&site.shape, &value)?.cloned() })
        });
        let is_just_changed = site.is_declared() && round.is_changed(id);
        let clamped = broken.as_ref().ok().and_then(|bound| bound.as_ref()).map(|bound| clamp(round, id, bound));
        let Some(verdict) = round.findings.verdicts[id].as_mut() else { continue };
        match (broken, clamped) {
            (Err(fault), _) => verdict.stop(&Verdict::stays(Why::PolicyError(fault), Ruling::DEFAULT)),
            (Ok(Some(bound)), _) if is_just_changed && verdict.is_own_value && !range.clamps_requests => {
                verdict.why = Why::OutOfRange(bound)
            }
            // In a creation this is the holder's value, not the caller's.
            (Ok(Some(bound)), Some(effect)) if verdict.reason() == Reason::OwnedByOther => {
                (verdict.unadjusted, verdict.why, verdict.effect) =
                    (Some(Reason::OwnedByOther), Why::AdjustedToBound(bound), effect);
            }
            (Ok(Some(bound)), Some(effect)) => {
                (verdict.why, verdict.settles, verdict.effect) = (Why::Clamped(bound), effect.is_none(), effect);
            }
            _ => {}
        }
    }
}

/// The write of `bound`, unless live needs none.
fn clamp(round: &Round<'_, '_>, id: SiteId, bound: &Bound) -> Option<Effect> {
    let (tree, wish) = (round.tree, Wish::Value(bound.value.clone()));
    let live = tree[id].queued_value().or(tree.live_value(id));
    let is_enough =
        match (round.verdict(id)?.ruling.mode, live.and_then(|live| tree[id].shape.order(live, &bound.value))) {
            // A floor never lowers a value, and a ceiling never raises one, even to meet a bound.
            (_, Some(Ordering::Equal))
            | (Mode::AtLeast, Some(Ordering::Greater))
            | (Mode::AtMost, Some(Ordering::Less)) => true,
            _ => round
                .own_entry(id)
                .and_then(|entry| entry.rewrite.as_ref())
                .is_some_and(|rewrite| live.is_some() && tree.same(id, &rewrite.sent, &wish)),
        };
    (!is_enough).then_some(Effect::Set(wish))
}

/// Checks the bounds that the patch moves against each other, and against values that it leaves.
pub(super) fn live_values(round: &mut Round<'_, '_>) {
    for (id, range) in ranged_sites(round) {
        let site = &round.tree[id];
        let Some(next) = round.next() else { return };
        let is_going =
            round.tree.upwards(id).skip(1).any(|above| round.effect(above).is_some_and(Effect::replaces_subtree));
        let is_in_next = round.tree.is_in_existing_unit(id) || round.effect(site.unit).is_some();
        let Some(after) = (is_in_next && !is_going).then(|| bounds(round, id, range, next).ok()).flatten() else {
            continue;
        };
        let before = || {
            round
                .tree
                .is_in_existing_unit(id)
                .then(|| bounds(round, id, range, &round.case.before).ok())
                .flatten()
                .unwrap_or_default()
        };
        let ruling = round.ruling(id).unwrap_or(Ruling::DEFAULT);

        if after.are_crossed(&site.shape) {
            if let (Some(min), Some(max), false) = (after.min, after.max, before().are_crossed(&site.shape)) {
                let effect = round.effect(id).cloned();
                round.findings.verdicts[id] =
                    Some(Verdict { effect, ..Verdict::stays(Why::Invalid(Flaw::BoundsCrossed(min, max)), ruling) });
            }
            continue;
        }
        let staying = round
            .case
            .before
            .value(round.tree, id)
            .or(round.tree.live_value(id))
            .filter(|_| round.effect(id).is_none());
        let Some(value) = staying else { continue };
        let moves = |round: &Round<'_, '_>, is_max| {
            let when = range.when.iter().filter(|_| before() == Bounds::default());
            when.chain(if is_max { &range.max } else { &range.min })
                .flat_map(|expression| changes_read_by(round, id, expression))
                .collect::<Vec<_>>()
        };
        match after.broken_by(&site.shape, value) {
            Ok(None) => {}
            Ok(Some(bound)) if before().includes(&site.shape, bound) => {
                round.findings.warnings.push(explain::outside_range(round.tree, id, value, bound))
            }
            Ok(Some(bound)) => {
                let effect = Effect::Set(Wish::Value(bound.value.clone()));
                if range.rejects_adjusting {
                    round.findings.verdicts[id] = Some(Verdict::stays(Why::LiveOutOfRange(bound.clone()), ruling));
                } else if let Some(obstacle) = obstacle_to_adjusting(round, id, &effect) {
                    let changes = moves(round, bound.is_max);
                    veto(round, changes, &obstacle);
                } else {
                    adjust(round, id, Why::AdjustedToBound(bound.clone()), effect);
                }
            }
            // A bound is not moved while nobody can tell whether it passes the value.
            Err(fault) => {
                let changes = [moves(round, false), moves(round, true)].concat();
                veto(round, changes, &Verdict::stays(Why::PolicyError(fault), ruling).via(Via::Adjusts, id));
            }
        }
    }
}
