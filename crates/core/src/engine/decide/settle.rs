//! Deciding and completing depend on `next`, which depends on them. This repeats both until nothing changes.

use super::groups::{self, Turn};
use super::leaving;
use super::wrong_document::wrong_document;
use foldhash::HashMap;

use super::complete;
use super::decider::{Decider, Vetoes};
use super::fields::each_field;
use super::stops::stop_what_cannot_be_sent;
use super::verdict::{Fault, Ruling, Verdict, Why};
use super::verdicts::Verdicts;
use crate::document::Value;
use crate::engine::read::{Reading, View};
use crate::engine::tree::{Effect, ROOT, SiteId};

/// More rounds than any chain of fields that depend on each other should need.
const MOST_ROUNDS: usize = 32;

pub fn settle<'a>(reading: &'a Reading<'a>) -> Verdicts<'a> {
    if let Some(verdict) = wrong_document(reading).or_else(|| leaving::of_resource(reading)) {
        let mut verdicts = Verdicts { is_about_resource: true, ..Verdicts::none(&reading.tree) };
        verdicts.by_site[ROOT] = Some(verdict);
        return verdicts;
    }
    groups::first_group(reading, without_vetoed(reading, None), |turn| without_vetoed(reading, Some(turn)))
}

/// A write that nobody asked about is one call already, and its documents are the target's own.
pub fn settle_unasked<'a>(reading: &'a Reading<'a>) -> Verdicts<'a> {
    without_vetoed(reading, None)
}

fn without_vetoed<'a>(reading: &'a Reading<'a>, turn: Option<&Turn>) -> Verdicts<'a> {
    let mut vetoes = Vetoes::default();
    loop {
        let mut verdicts = find_fixed_point(reading, &vetoes, turn);
        let known = vetoes.len();
        for (id, veto) in verdicts.new_vetoes.drain(..) {
            vetoes.entry(id).or_insert(veto);
        }
        if vetoes.len() == known {
            return verdicts;
        }
    }
}

/// Starts from live plus the fields that no expression affects, and decides the others again and again.
fn find_fixed_point<'a>(reading: &'a Reading<'a>, vetoes: &Vetoes<'a>, turn: Option<&Turn>) -> Verdicts<'a> {
    let mut next: Option<View> = None;
    let mut earlier: Vec<(Value, Vec<(SiteId, Effect)>)> = Vec::new();
    loop {
        let mut decider = Decider::new(reading, next.as_ref(), vetoes, turn);
        each_field(&mut decider);
        complete::requested_values(&mut decider);
        let unstopped = (!reading.tree.exists()).then(|| decider.verdicts.effects(&reading.tree));
        stop_what_cannot_be_sent(&mut decider);
        complete::the_patch(&mut decider);
        let (wants_next, mut verdicts) = (decider.wants_next.get(), decider.verdicts);
        if next.is_none() && !wants_next {
            return verdicts;
        }

        // If a creation waits nothing is written, and an empty `next` would only hide the cause behind errors.
        let effects = unstopped
            .filter(|_| verdicts.sends().all(|(id, _)| id != ROOT))
            .unwrap_or_else(|| verdicts.effects(&reading.tree));
        let view = reading.after(&effects);
        let document = view.document(&reading.tree).clone();
        let repeats = earlier.iter().rposition(|(seen, _)| *seen == document);
        if repeats.is_some_and(|at| at + 1 == earlier.len()) {
            return verdicts;
        }
        if repeats.is_some() || earlier.len() == MOST_ROUNDS {
            let cycle = &earlier[repeats.map_or(earlier.len() - 1, |at| at + 1)..];
            let unsettled = Verdict::stays(Why::PolicyError(Fault::Unsettled), Ruling::DEFAULT);
            verdicts.new_vetoes = differences(&effects, cycle).into_iter().map(|id| (id, unsettled.clone())).collect();
            return verdicts;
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
        .map(|pass| pass.iter().map(|(id, e)| (*id, e)).collect())
        .collect();
    let written = rounds.iter().flatten();
    written.filter(|(id, effect)| rounds.iter().any(|pass| pass.get(id) != Some(effect))).map(|(id, _)| *id).collect()
}
