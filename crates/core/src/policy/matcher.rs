//! All of a policy's patterns as one automaton, so that a step costs the same however many there are.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{FieldTraits, Mode, Rule};
use crate::document::{Pattern, Segment, Step, Text};

/// The places in the patterns that a path has reached.
pub(super) type States = SmallVec<[u32; 4]>;

#[derive(Debug)]
pub(super) struct Matcher(Vec<State>);

#[derive(Debug, Default)]
pub(super) struct State {
    keys: HashMap<Text, u32>,
    items: Vec<(Segment, u32)>,
    any_key: Option<u32>,
    any_item: Option<u32>,
    any_depth: Option<u32>,
    /// This state follows a `**`, so any segment leads back to it.
    repeats: bool,
    /// The entries of `fields` and of `rules` whose pattern ends here.
    pub fields: Vec<u32>,
    pub rules: Vec<u32>,
    /// The keys that lead straight to a field with a range.
    pub ranged_keys: Vec<Text>,
    /// A pattern that passes here matters for fields that nobody declares.
    pub watched: bool,
}

impl Matcher {
    pub fn new(fields: &[FieldTraits], rules: &[Rule]) -> Self {
        let mut matcher = Self(vec![State::default()]);
        for (place, field) in (0..).zip(fields) {
            let steps = &field.pattern.0;
            matcher.add(steps, field.needs_watching()).fields.push(place);
            if let (Some(_), [parent @ .., Step::Literal(Segment::Key(key))]) = (&field.range, steps.as_slice()) {
                matcher.add(parent, true).ranged_keys.push(key.clone());
            }
        }
        for (place, rule) in (0..).zip(rules) {
            for Pattern(steps) in &rule.paths {
                matcher.add(steps, rule.mode == Mode::Absent).rules.push(place);
            }
        }
        matcher
    }

    fn add(&mut self, steps: &[Step], watched: bool) -> &mut State {
        let mut at = 0;
        self.0[at].watched |= watched;
        for step in steps {
            let unused = self.0.len() as u32;
            let state = &mut self.0[at];
            let next = match step {
                Step::AnyKey => *state.any_key.get_or_insert(unused),
                Step::AnyItem => *state.any_item.get_or_insert(unused),
                Step::AnyDepth => *state.any_depth.get_or_insert(unused),
                Step::Literal(Segment::Key(key)) => *state.keys.entry(key.clone()).or_insert(unused),
                Step::Literal(item) => {
                    state.items.iter().find(|(known, _)| known == item).map(|(_, next)| *next).unwrap_or_else(|| {
                        state.items.push((item.clone(), unused));
                        unused
                    })
                }
            };
            if next == unused {
                self.0.push(State { repeats: *step == Step::AnyDepth, ..State::default() });
            }
            at = next as usize;
            self.0[at].watched |= watched;
        }
        &mut self.0[at]
    }

    pub fn state(&self, id: u32) -> &State {
        &self.0[id as usize]
    }

    pub fn start(&self) -> States {
        let mut states = States::new();
        self.enter(Some(0), &mut states);
        states
    }

    pub fn after_key(&self, from: &States, key: &str) -> States {
        let mut states = States::new();
        for &id in from {
            let state = self.state(id);
            for next in [state.keys.get(key).copied(), state.any_key, state.repeats.then_some(id)] {
                self.enter(next, &mut states);
            }
        }
        states
    }

    /// `selects` says whether an item that a pattern names is this one.
    pub fn after_item(&self, from: &States, selects: impl Fn(&Segment) -> bool) -> States {
        let mut states = States::new();
        for &id in from {
            let state = self.state(id);
            let named = state.items.iter().filter(|(item, _)| selects(item)).map(|(_, next)| Some(*next));
            for next in named.chain([state.any_item, state.repeats.then_some(id)]) {
                self.enter(next, &mut states);
            }
        }
        states
    }

    /// Enters a state, and those that follow it when a `**` matches nothing.
    fn enter(&self, mut next: Option<u32>, states: &mut States) {
        while let Some(id) = next.filter(|id| !states.contains(id)) {
            states.push(id);
            next = self.state(id).any_depth;
        }
    }
}
