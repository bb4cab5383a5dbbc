//! `range`: keeps a value between its bounds. Bounds are never widened for anyone.

use std::cmp::Ordering;

use super::adjusting::{adjust, changes_read_by, obstacle_to_adjusting, veto};
use crate::document::{Path, Segment, Value};
use crate::engine::decide::decider::Decider;
use crate::engine::decide::verdict::{Bound, Fault, Flaw, Ruling, Verdict, Via, Why};
use crate::engine::model::{FieldValue, Reason};
use crate::engine::read::View;
use crate::engine::tree::{Effect, SiteId};
use crate::policy::expression::{Expression, ExpressionError};
use crate::policy::{Range, Shape};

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
fn bounds(decider: &Decider<'_, '_>, id: SiteId, range: &Range, next: &View) -> Result<Bounds, ExpressionError> {
    let bind = |variable| decider.bind(id, next, variable);
    if !range.when.as_ref().map_or(Ok(true), |when| when.holds(&bind))? {
        return Ok(Bounds::default());
    }
    let bound = |expression: &Option<Expression>, is_max| -> Result<_, ExpressionError> {
        let Some(expression) = expression else { return Ok(None) };
        Ok(expression.evaluate(&bind)?.map(|value| Bound {
            is_max,
            value,
            field: bound_field(decider, id, expression),
        }))
    };
    Ok(Bounds { min: bound(&range.min, false)?, max: bound(&range.max, true)? })
}

fn bound_field(decider: &Decider<'_, '_>, id: SiteId, expression: &Expression) -> Option<Path> {
    let read = expression.as_plain_path()?;
    let start = decider.tree.start_in_next(id, read.variable)?;
    Some(
        decider
            .tree
            .path(start)
            .segments()
            .iter()
            .cloned()
            .chain(read.keys.iter().cloned().map(Segment::Key))
            .collect(),
    )
}

fn ranged_sites<'a>(decider: &Decider<'a, '_>) -> Vec<(SiteId, &'a Range)> {
    decider.tree.ids().filter_map(|id| Some((id, decider.tree[id].shape.range()?))).collect()
}

/// Checks each value that would be sent.
pub fn requested_values(decider: &mut Decider<'_, '_>) {
    for (id, range) in ranged_sites(decider) {
        let Some(Effect::Set(FieldValue::Value(value))) = decider.effect(id).cloned() else { continue };
        let site = &decider.tree[id];
        let Some(next) = decider.next() else {
            // As for any field that an expression affects: left out, unless it is in something new.
            decider.verdicts.by_site[id].take_if(|_| decider.tree.is_in_existing_unit(id));
            continue;
        };
        let broken = bounds(decider, id, range, next).map_err(Fault::Expression).and_then(|bounds| {
            Ok(if bounds.are_crossed(&site.shape) { None } else { bounds.broken_by(&site.shape, &value)?.cloned() })
        });
        let is_just_changed = site.is_declared() && decider.is_changed(id);
        let clamped = broken.as_ref().ok().and_then(|bound| bound.as_ref()).map(|bound| clamp(decider, id, bound));
        let Some(verdict) = decider.verdicts.by_site[id].as_mut() else { continue };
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
fn clamp(decider: &Decider<'_, '_>, id: SiteId, bound: &Bound) -> Option<Effect> {
    let (tree, wish) = (decider.tree, FieldValue::Value(bound.value.clone()));
    let live = tree[id].queued_value().or(tree.live_value(id));
    let order = live.and_then(|live| tree[id].shape.order(live, &bound.value));
    // A floor never lowers a value, and a ceiling never raises one, even to meet a bound.
    let is_better = decider.verdict(id)?.ruling.mode.limit().is_some_and(|limit| order == Some(limit.good_side()));
    let rewrite = decider.own_entry(id).and_then(|entry| entry.footprint.rewrite.as_ref());
    let is_rewritten = live.is_some() && rewrite.is_some_and(|rewrite| tree.same(id, &rewrite.sent, &wish));
    let is_enough = order == Some(Ordering::Equal) || is_better || is_rewritten;
    (!is_enough).then_some(Effect::Set(wish))
}

/// Checks the bounds that the patch moves against each other, and against values that it leaves.
pub fn live_values(decider: &mut Decider<'_, '_>) {
    for (id, range) in ranged_sites(decider) {
        let site = &decider.tree[id];
        let Some(next) = decider.next() else { return };
        let is_going =
            decider.tree.upwards(id).skip(1).any(|above| decider.effect(above).is_some_and(Effect::replaces_subtree));
        let is_in_next = decider.tree.is_in_existing_unit(id) || decider.effect(site.unit).is_some();
        let Some(after) = (is_in_next && !is_going).then(|| bounds(decider, id, range, next).ok()).flatten() else {
            continue;
        };
        let before = || {
            decider
                .tree
                .is_in_existing_unit(id)
                .then(|| bounds(decider, id, range, &decider.reading.before).ok())
                .flatten()
                .unwrap_or_default()
        };
        let ruling = decider.ruling(id).unwrap_or(Ruling::DEFAULT);

        if after.are_crossed(&site.shape) {
            if let (Some(min), Some(max), false) = (after.min, after.max, before().are_crossed(&site.shape)) {
                let effect = decider.effect(id).cloned();
                decider.verdicts.by_site[id] =
                    Some(Verdict { effect, ..Verdict::stays(Why::Invalid(Flaw::BoundsCrossed(min, max)), ruling) });
            }
            continue;
        }
        let staying = decider
            .reading
            .before
            .value(decider.tree, id)
            .or(decider.tree.live_value(id).cloned())
            .filter(|_| decider.effect(id).is_none());
        let Some(value) = &staying else { continue };
        let moves = |decider: &Decider<'_, '_>, is_max| {
            let when = range.when.iter().filter(|_| before() == Bounds::default());
            when.chain(if is_max { &range.max } else { &range.min })
                .flat_map(|expression| changes_read_by(decider, id, expression))
                .collect::<Vec<_>>()
        };
        match after.broken_by(&site.shape, value) {
            Ok(None) => {}
            Ok(Some(bound)) if before().includes(&site.shape, bound) => {
                decider.verdicts.outside_range.push((id, value.clone(), bound.clone()))
            }
            Ok(Some(bound)) => {
                let effect = Effect::Set(FieldValue::Value(bound.value.clone()));
                if range.rejects_adjusting {
                    decider.verdicts.by_site[id] = Some(Verdict::stays(Why::LiveOutOfRange(bound.clone()), ruling));
                } else if let Some(obstacle) = obstacle_to_adjusting(decider, id, &effect) {
                    let changes = moves(decider, bound.is_max);
                    veto(decider, changes, &obstacle);
                } else {
                    adjust(decider, id, Why::AdjustedToBound(bound.clone()), effect);
                }
            }
            // A bound is not moved while nobody can tell whether it passes the value.
            Err(fault) => {
                let changes = [moves(decider, false), moves(decider, true)].concat();
                veto(decider, changes, &Verdict::stays(Why::PolicyError(fault), ruling).via(Via::Adjusts, id));
            }
        }
    }
}
