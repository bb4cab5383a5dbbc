//! Finds the sites that each hold covers.

use super::{HoldMarks, ROOT, SiteId, Tree};
use crate::document::{Listed, Matcher, States};
use crate::engine::model::Hold;

/// The holds whose patterns have reached one state, each as a place in the tree's `holds`.
#[derive(Default)]
struct Reached {
    /// A pattern of theirs ends here.
    ending: Vec<usize>,
    /// One without a wildcard passes here.
    passing: Vec<usize>,
}

impl<'a> Tree<'a> {
    /// Forgets the marks so far, and makes them for other holds or another manager.
    pub fn mark_holds_anew(&mut self, holds: impl Iterator<Item = &'a Hold>, manager: &str) {
        self.ids().for_each(|id| self[id].holds = HoldMarks::default());
        self.mark_holds(holds, manager);
    }

    /// Marks the sites under `holds` and the pauses, as `manager` meets them.
    pub(in crate::engine) fn mark_holds(&mut self, holds: impl Iterator<Item = &'a Hold>, manager: &str) {
        self.holds = holds.chain(self.environment.pauses).filter(|hold| hold.is_active(self.now())).collect();
        if self.holds.is_empty() {
            return;
        }
        // Of several holds on one site, the one that ends last says how long it is held.
        self.holds.sort_by_key(|hold| hold.until);
        let mut matcher = Matcher::<Reached>::default();
        for (place, hold) in self.holds.iter().enumerate() {
            for pattern in self.policy.with_aliased(&Vec::from_iter(hold.patterns().cloned())) {
                let literal = (pattern.literal_steps() == pattern.0.len()).then_some(place);
                matcher.add(&pattern.0, |reached| reached.passing.extend(literal)).ending.push(place);
            }
        }
        let mut states = Vec::with_capacity(self.len());
        for id in self.ids() {
            states.push(if id == ROOT {
                matcher.start()
            } else {
                self.advance(&matcher, &states[self[id].parent], id)
            });
            self[id].holds = self.marks(&matcher, &states[id], id, manager);
        }
    }

    /// A hold names an item as a person saw it: by any of its fields, or by its place in live.
    fn advance(&self, matcher: &Matcher<Reached>, above: &States, id: SiteId) -> States {
        let site = &self[id];
        let item = Listed {
            name: Some(&site.segment),
            index: site.live.map(|_| site.live_index),
            values: [site.live, site.desired],
        };
        match site.segment.key() {
            Some(key) => self[site.parent].shape.after_key(matcher, above, key),
            None => matcher.after_item(above, |name| self[site.parent].shape.names(name, item)),
        }
    }

    fn marks(&self, matcher: &Matcher<Reached>, states: &States, id: SiteId, manager: &str) -> HoldMarks {
        let site = &self[id];
        let is_own = |place: &usize| self.holds[*place].holder.as_deref() == Some(manager);
        let ending = || matcher.notes(states).flat_map(|reached| &reached.ending).copied();
        let above = self[site.parent].holds;
        let other = ending().filter(|place| !is_own(place)).max().max(above.other);
        let own = ending().filter(is_own).max().max(above.own);
        if id == ROOT || other.is_some() {
            return HoldMarks { other, own, inside: None };
        }
        let latest_other = |places: &[usize]| places.iter().copied().filter(|place| !is_own(place)).max();
        let mut inside = matcher.notes(states).filter_map(|reached| latest_other(&reached.passing)).max();
        // A wildcard could go on below any value, so it counts only where it finds something.
        for value in [site.live, site.desired].into_iter().flatten() {
            site.shape
                .search(matcher, states, value, &mut |reached| inside = inside.max(latest_other(&reached.ending)));
        }
        HoldMarks { other, own, inside }
    }
}
