//! Finds the sites that each hold covers.

use super::{ROOT, SiteId, Tree};
use crate::document::{Pattern, Segment, Step};
use crate::engine::model::Hold;

impl<'a> Tree<'a> {
    /// Marks the sites under `holds` and the environment's pauses, as `manager` meets them.
    pub fn mark_holds(&mut self, holds: &'a [Hold], manager: &str) {
        self.holds = holds.iter().chain(self.environment.pauses).filter(|hold| hold.is_active(self.now())).collect();
        // Of several holds on one site, the one that ends last says how long it is held.
        self.holds.sort_by_key(|hold| hold.until);
        for (place, hold) in self.holds.clone().into_iter().enumerate() {
            let is_own = hold.holder.as_ref().is_some_and(|holder| holder == manager);
            for pattern in &hold.paths {
                self.mark_below(ROOT, &Marker { place, is_own, pattern }, &pattern.start());
            }
        }
    }

    fn mark_below(&mut self, id: SiteId, marker: &Marker<'_>, states: &[usize]) {
        let pattern = marker.pattern;
        if states.contains(&pattern.0.len()) {
            for id in self.subtree(id).collect::<Vec<_>>() {
                *(if marker.is_own { &mut self[id].holds.own } else { &mut self[id].holds.other }) = Some(marker.place);
            }
            return;
        }
        // A wildcard could go on below any value, so it counts only where it finds something.
        let is_literal = pattern.literal_steps() == pattern.0.len();
        let finds_something = || {
            [self[id].live, self[id].desired]
                .into_iter()
                .flatten()
                .any(|v| states.iter().any(|at| pattern.matches_within(*at, v)))
        };
        if id != ROOT && !marker.is_own && (is_literal || finds_something()) {
            self[id].holds.inside = Some(marker.place);
        }
        for child in self[id].children.clone() {
            let states = pattern.advance(states, &|step| self.takes(step, child));
            if !states.is_empty() {
                self.mark_below(child, marker, &states);
            }
        }
    }

    /// A hold names an item as a person saw it: by any of its fields, or by its place in live.
    fn takes(&self, step: &Step, id: SiteId) -> bool {
        let site = &self[id];
        match (step, &site.segment) {
            (Step::Literal(Segment::Index(index)), Segment::Item { .. }) => {
                site.live.is_some() && site.live_index == *index
            }
            (Step::Literal(Segment::Item { selector, nth }), segment) if segment.is_item() => {
                let is_that_repeat = *nth == 1 || matches!(segment, Segment::Item { nth: actual, .. } if actual == nth);
                let selects = |item| self[site.parent].shape.selects(selector, item);
                is_that_repeat
                    && (step.matches(segment) || [site.live, site.desired].into_iter().flatten().any(selects))
            }
            (_, segment) => step.matches(segment),
        }
    }
}

struct Marker<'a> {
    place: usize,
    is_own: bool,
    pattern: &'a Pattern,
}
