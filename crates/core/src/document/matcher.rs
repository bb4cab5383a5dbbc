//! Patterns as one automaton, so that a step costs the same however many there are. All matching of
//! patterns goes through it.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{Listed, Path, Pattern, Segment, Selector, Step, Text};

/// The places in the patterns that a path has reached.
pub type States = SmallVec<[u32; 4]>;

/// Each place in the patterns has a note of type `T`, which is for its user to fill.
#[derive(Debug)]
pub struct Matcher<T>(Vec<State<T>>);

#[derive(Debug, Default)]
struct State<T> {
    keys: HashMap<Text, u32>,
    items: Vec<(Segment, u32)>,
    any_key: Option<u32>,
    any_item: Option<u32>,
    any_depth: Option<u32>,
    /// This state follows a `**`, so any segment leads back to it.
    repeats: bool,
    note: T,
}

impl<T: Default> Default for Matcher<T> {
    fn default() -> Self {
        Self(vec![State::default()])
    }
}

impl<T: Default> Matcher<T> {
    /// Gives the note where `steps` end. `passing` is called for every note on the way, that one included.
    pub fn add(&mut self, steps: &[Step], passing: impl Fn(&mut T)) -> &mut T {
        let mut at = 0;
        passing(&mut self.0[at].note);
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
            passing(&mut self.0[at].note);
        }
        &mut self.0[at].note
    }
}

impl<T> Matcher<T> {
    pub fn notes<'m, 's>(&'m self, states: &'s States) -> impl Iterator<Item = &'m T> + use<'m, 's, T> {
        states.iter().map(|id| &self.0[*id as usize].note)
    }

    pub fn start(&self) -> States {
        let mut states = States::new();
        self.enter(Some(0), &mut states);
        states
    }

    pub fn after_key(&self, from: &States, key: &str) -> States {
        self.follow(from, |state| [state.keys.get(key).copied(), state.any_key])
    }

    /// The same for a key whose case does not matter.
    pub fn after_caseless_key(&self, from: &States, key: &str) -> States {
        let key = &key.to_lowercase();
        self.follow(from, |state| {
            let alike = state.keys.iter().filter(move |(known, _)| known.to_lowercase() == *key);
            alike.map(|(_, next)| Some(*next)).chain([state.any_key])
        })
    }

    /// `is_named` says whether an item that a pattern names is this one.
    pub fn after_item(&self, from: &States, is_named: impl Fn(&Segment) -> bool) -> States {
        self.follow(from, |state| {
            state.items.iter().filter(|(name, _)| is_named(name)).map(|(_, next)| Some(*next)).chain([state.any_item])
        })
    }

    /// With no policy to say how keys compare.
    pub fn after_segment(&self, from: &States, segment: &Segment) -> States {
        match segment.key() {
            Some(key) => self.after_key(from, key),
            None => self.after_item(from, |name| name.names(Listed::named(segment), Selector::selects)),
        }
    }

    /// The states that are reached whichever segments `step` stands for.
    fn after_step(&self, from: &States, step: &Step) -> States {
        match step {
            Step::Literal(segment) => self.after_segment(from, segment),
            Step::AnyKey => self.follow(from, |state| [state.any_key]),
            Step::AnyItem => self.follow(from, |state| [state.any_item]),
            Step::AnyDepth => self.follow(from, |_| []),
        }
    }

    fn follow<'m, Edges>(&'m self, from: &States, edges: impl Fn(&'m State<T>) -> Edges) -> States
    where
        Edges: IntoIterator<Item = Option<u32>>,
    {
        let mut states = States::new();
        for &id in from {
            let state = &self.0[id as usize];
            for next in edges(state).into_iter().chain([state.repeats.then_some(id)]) {
                self.enter(next, &mut states);
            }
        }
        states
    }

    /// Enters a state, and those that follow it when a `**` matches nothing.
    fn enter(&self, mut next: Option<u32>, states: &mut States) {
        while let Some(id) = next.filter(|id| !states.contains(id)) {
            states.push(id);
            next = self.0[id as usize].any_depth;
        }
    }
}

/// Patterns to be tried against many paths.
pub struct PatternSet(Matcher<bool>);

impl<'p> FromIterator<&'p Pattern> for PatternSet {
    fn from_iter<I: IntoIterator<Item = &'p Pattern>>(patterns: I) -> Self {
        let mut matcher = Matcher::default();
        patterns.into_iter().for_each(|pattern| *matcher.add(&pattern.0, |_| ()) = true);
        Self(matcher)
    }
}

impl PatternSet {
    /// Whether `path` matches a pattern, or lies below something that does.
    pub fn covers(&self, path: &Path) -> bool {
        self.ends_on_the_way(path.segments(), Matcher::after_segment)
    }

    /// Whether they cover all that `other` covers.
    pub fn includes(&self, other: &Pattern) -> bool {
        self.ends_on_the_way(&other.0, Matcher::after_step)
    }

    fn ends_on_the_way<P>(&self, parts: &[P], after: impl Fn(&Matcher<bool>, &States, &P) -> States) -> bool {
        let mut parts = parts.iter();
        let way = std::iter::successors(Some(self.0.start()), |states| Some(after(&self.0, states, parts.next()?)));
        way.take_while(|states| !states.is_empty()).any(|states| self.0.notes(&states).any(|ends| *ends))
    }
}

impl Pattern {
    /// Whether `path` matches, or lies below something that does.
    pub fn covers(&self, path: &Path) -> bool {
        PatternSet::from_iter([self]).covers(path)
    }

    /// Whether this pattern names every place that `other` names, and not just something above it.
    pub fn names_all_of(&self, other: &Self) -> bool {
        let PatternSet(matcher) = PatternSet::from_iter([self]);
        let states = other.0.iter().fold(matcher.start(), |states, step| matcher.after_step(&states, step));
        matcher.notes(&states).any(|ends| *ends)
    }

    /// Whether this pattern covers `path` or could name something inside it.
    pub fn touches(&self, path: &Path) -> bool {
        let before_any_depth = self.0.split(|step| *step == Step::AnyDepth).next().unwrap_or_default();
        let way = before_any_depth.get(..path.segments().len()).map(|steps| Self(steps.to_vec()));
        PatternSet::from_iter(way.iter().chain([self])).covers(path)
    }

    /// Whether this pattern covers all that `other` covers.
    pub fn includes(&self, other: &Self) -> bool {
        PatternSet::from_iter([self]).includes(other)
    }
}
