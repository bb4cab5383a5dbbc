//! What a review leaves in the state.

use std::sync::Arc;

use super::{Judged, Ruled, telling};
use crate::document::Text;
use crate::engine::learn::Incarnation;
use crate::engine::model::{
    Commit, Exemption, FieldDecision, FieldValue, LastValue, Review, Round, Want, replace_wants,
};
use crate::engine::read::{Inputs, Instead, LinedUp};
use crate::engine::record;
use crate::engine::tree::{ROOT, Tree, sole_writer};
use crate::engine::writers::{Writer, sites_of};

/// `None` if there is nothing new. A dry run leaves a trace only if it is a reconciler's, which sends no write that its
/// dry run has found empty.
pub(super) fn commit(
    inputs: &Inputs<'_>,
    mut write: LinedUp<'_>,
    review: &Review,
    writer: Writer<'_>,
    (judged, fields): (&[Judged], &[FieldDecision]),
) -> Option<Commit> {
    if (review.validate_only && !review.is_reconciler) || review.exemption == Exemption::All {
        return None;
    }
    let (stored, now) = (&*inputs.stored, write.after.now());
    let is_refused = judged.iter().any(Judged::refuses);
    let mut state = stored.clone();
    // The last round sees the write with its fields kept, and no longer what the writer wanted.
    let shows_wishes = review.round != Round::Last && review.exemption < Exemption::AllButHolds;
    if shows_wishes && review.before.is_some() && review.after.is_some() && !is_refused {
        note_wishes(&mut write, review, writer, judged);
        // The records of the resource that this one has replaced are not for a review to end.
        if matches!(inputs.incarnation, Incarnation::Same) {
            state.fields = write.after.fields();
        }
    }
    if shows_wishes && !review.warn_only {
        let mut wants = state.head.observed.wants.clone();
        let new = judged.iter().zip(fields).filter_map(|(one, field)| want(one, field, review, &write.after));
        replace_wants(&mut wants, writer.name(), new);
        if wants != state.head.observed.wants {
            Arc::make_mut(&mut state.head.observed).wants = wants;
        }
    }
    let stop = telling::stop(judged, fields, review, inputs.policy, now);
    let event = stop.and_then(|(stop, event)| state.head.stops.add(stop).then_some(event));
    // The observation of the write would tell of its user too, but the next write may come first.
    if state != *stored || (!review.validate_only && inputs.policy.rules.iter().any(|rule| rule.restrains(writer.0))) {
        Arc::make_mut(&mut state.head.observed).note_user(&review.user, &review.writer);
    }
    if state == *stored {
        return None;
    }
    let observed = Arc::make_mut(&mut state.head.observed);
    if observed.uid.is_empty() {
        observed.uid = review.uid.clone();
    }
    record::tidy(&mut state, inputs.policy, now, None);
    Some(Commit::new(stored, state, Vec::from_iter(event), &review.writer))
}

fn note_wishes(write: &mut LinedUp<'_>, review: &Review, writer: Writer<'_>, judged: &[Judged]) {
    let LinedUp { before, after, .. } = write;
    // A dry run adopts, and changes no last value.
    let may_note = |tree: &Tree<'_>, id| !review.validate_only || writer.entry(tree, id).is_none();
    let mut is_changed = vec![false; after.len()];
    for one in judged {
        let is_by_rule = matches!(one.ruled, Ruled::Kept { .. } | Ruled::Moved(_)) && !review.warn_only;
        for id in sites_of(after, &one.change) {
            is_changed[id] = true;
            if is_by_rule && may_note(after, id) {
                let instead = match &one.instead {
                    Some(Instead::Value(Some(value))) if id == one.change.site => {
                        Some(after.seal(id, &FieldValue::Value(value.clone())))
                    }
                    _ => None,
                };
                writer.note_kept(after, id, instead);
            }
        }
        // The target will credit what stays to this writer.
        let field = after[one.change.site].field.as_deref();
        if is_by_rule && field.is_some_and(|field| !field.is_declared()) {
            let (seen, by) = (before.observe(one.change.was), &one.change.values[0].writer);
            if field.is_some_and(|field| field.seen != seen || field.writer != *by) {
                let field = after.field_mut(one.change.site);
                field.seen = seen;
                field.note_write(by, &Text::default(), None);
            }
        }
    }
    if writer.needs_memory(after.policy) {
        for id in Vec::from_iter(after.ids().filter(|id| *id != ROOT && !is_changed[*id] && may_note(after, *id))) {
            let is_own = before.find(&after.path(id)).is_some_and(|was| sole_writer(before, was) == review.writer);
            writer.note_unchanged(after, id, is_own && !review.writer.is_empty());
        }
    }
}

/// Only a reconciler goes on wanting what it was refused.
fn want(one: &Judged, field: &FieldDecision, review: &Review, tree: &Tree<'_>) -> Option<Want> {
    let is_paused = match &one.ruled {
        Ruled::Held(hold) if review.is_reconciler => hold.holder.is_none(),
        Ruled::Kept { .. } => false,
        Ruled::Held(_)
        | Ruled::Passes
        | Ruled::Moved(_)
        | Ruled::Invalid(_)
        | Ruled::Claimed(_)
        | Ruled::Undecided(_) => return None,
    };
    Some(Want {
        writer: Writer([&review.writer, &review.user]).name().into(),
        path: field.path.clone(),
        values: one.change.values.clone().map(|value| LastValue::cut_short(value).shown),
        reason: field.reason,
        rule: field.rule.clone(),
        is_paused,
        since: tree.now(),
        version: review.version,
    })
}
