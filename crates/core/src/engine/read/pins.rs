//! Finds what holds name by its place, its content, an alias or another case, and notes it under the name that paths
//! give it.

use std::borrow::Cow;

use crate::document::{Listed, Matcher, Path, Pattern, PatternSet, Segment, States, Step, Value};
use crate::engine::model::{Hold, Pin, State};
use crate::policy::{Form, Policy, Shape};

/// `holds` with their pins brought up to date from `live`.
pub fn pinned(state: &State, policy: &Policy, live: Option<&Value>) -> Vec<Hold> {
    let mut holds = state.head.holds.clone();
    for (hold, live) in holds.iter_mut().filter_map(|hold| Some((hold, live?))) {
        hold.pins.retain(|pin| pin.is_fixed);
        for path in hold.paths.iter().filter(|path| hold.pins.iter().all(|pin| pin.of != **path)).collect::<Vec<_>>() {
            let aliased = policy.aliased(path).into_iter().map(|at| Pin { of: path.clone(), at, is_fixed: false });
            hold.pins.extend(aliased.chain(pins_of(path, state, policy, live)));
        }
    }
    holds
}

/// `state` with its holds pinned to what they named before a write, which may have moved the items.
pub fn pinned_before<'s>(state: &'s State, policy: &Policy, before: Option<&Value>) -> Cow<'s, State> {
    let mut state = Cow::Borrowed(state);
    if !state.head.holds.is_empty() {
        state.to_mut().head.holds = pinned(&state, policy, before.map(|live| policy.root().opened_live(live)).as_ref());
    }
    state
}

fn pins_of(held: &Pattern, state: &State, policy: &Policy, live: &Value) -> Vec<Pin> {
    let may_differ = |step: &Step| matches!(step, Step::Literal(segment) if segment.is_item() || policy.uses.caseless);
    let Some(last) = held.0.iter().rposition(may_differ) else { return Vec::new() };
    let (to_item, rest) = held.0.split_at(last + 1);
    let mut finder = Finder { matcher: Matcher::default(), found: Vec::new() };
    *finder.matcher.add(to_item, |_| ()) = true;
    finder.search(&finder.matcher.start(), &policy.root(), &Path::default(), live);

    // A place in a list whose items have names is looked up once. What an item has is looked up at every read.
    let has_index = to_item.iter().any(|step| matches!(step, Step::Literal(Segment::Index(_))));
    let plainly = PatternSet::from_iter([&Pattern(to_item.to_vec())]);
    let found = finder.found.into_iter().map(|path| as_stored(state, policy, path));
    let pin = |path: Path| Pin {
        of: held.clone(),
        at: Pattern([&Pattern::from(&path).0, rest].concat()),
        is_fixed: has_index && path.segments().iter().any(|segment| matches!(segment, Segment::Item { .. })),
    };
    found.filter(|path| !plainly.covers(path)).map(pin).collect()
}

/// Live may spell an item's keys otherwise than the manager that declared it.
fn as_stored(state: &State, policy: &Policy, path: Path) -> Path {
    let (length, identity) = (path.segments().len(), policy.root().identities(&path));
    let mut stored = state.fields.iter().map(|field| &field.path).filter(|stored| stored.segments().len() == length);
    stored.find(|stored| policy.root().identities(stored) == identity).cloned().unwrap_or(path)
}

struct Finder {
    matcher: Matcher<bool>,
    found: Vec<Path>,
}

impl Finder {
    fn search(&mut self, states: &States, shape: &Shape<'_>, path: &Path, value: &Value) {
        if self.matcher.notes(states).any(|ends| *ends) {
            return self.found.push(path.clone());
        }
        if states.is_empty() || shape.form(value) == Form::Single {
            return;
        }
        for (key, member) in value.as_object().into_iter().flat_map(|object| object.iter()) {
            self.search(
                &shape.after_key(&self.matcher, states, key),
                &shape.key(key),
                &path.child(Segment::Key(key.clone())),
                member,
            );
        }
        for (index, item) in shape.items(value.as_list().unwrap_or_default()).into_iter().enumerate() {
            let listed = Listed { name: Some(&item.segment), ..Listed::unnamed(index, item.value) };
            let states = self.matcher.after_item(states, |name| shape.names(name, listed));
            self.search(&states, &shape.child(&item.segment), &path.child(item.segment.clone()), item.value);
        }
    }
}
