//! Paths with wildcards: `*` for one key, `[*]` for one item, `**` for any depth.

use std::fmt;

use super::{Path, Segment, Selector, Value};

/// One step of a pattern.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Literal(Segment),
    AnyKey,
    AnyItem,
    AnyDepth,
}

impl Step {
    /// Whether this step takes `segment`. A selector may name only some of an item's keys, and
    /// without `[#n]` it takes every repeat.
    pub fn matches(&self, segment: &Segment) -> bool {
        match (self, segment) {
            (Self::AnyDepth, _) => true,
            (Self::AnyKey, _) => !segment.is_item(),
            (Self::AnyItem, _) => segment.is_item(),
            (Self::Literal(Segment::Item { selector: wanted, nth: wanted_nth }), Segment::Item { selector, nth }) => {
                (*wanted_nth == 1 || wanted_nth == nth) && wanted.selects(&selector.to_item())
            }
            (Self::Literal(literal), _) => literal == segment,
        }
    }

    /// Whether some segment could match both steps.
    fn intersects(&self, other: &Self) -> bool {
        let (Self::Literal(a), Self::Literal(b)) = (self, other) else {
            return self.is_item() == other.is_item();
        };
        match (a, b) {
            (Segment::Item { selector: Selector::Keys(a), .. }, Segment::Item { selector: Selector::Keys(b), .. }) => {
                a.iter().all(|(key, value)| b.iter().all(|(k, v)| k != key || v.canonical() == value.canonical()))
            }
            (Segment::Index(_), Segment::Item { .. }) | (Segment::Item { .. }, Segment::Index(_)) => true,
            _ => self.matches(b) || other.matches(a),
        }
    }

    /// Whether every segment that `other` matches, this step matches too.
    fn includes(&self, other: &Self) -> bool {
        match other {
            Self::Literal(segment) => self.matches(segment),
            wildcard => self == wildcard,
        }
    }

    pub fn is_item(&self) -> bool {
        match self {
            Self::Literal(segment) => segment.is_item(),
            wildcard => *wildcard == Self::AnyItem,
        }
    }
}

/// A set of paths.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern(pub Vec<Step>);

impl Pattern {
    /// `**`, which covers a whole resource.
    pub fn everything() -> Self {
        Self(vec![Step::AnyDepth])
    }

    pub fn literal_steps(&self) -> usize {
        self.0.iter().filter(|step| matches!(step, Step::Literal(_))).count()
    }

    /// Whether `path` matches, or lies below something that does.
    pub fn covers(&self, path: &Path) -> bool {
        reaches_end(&self.0, path.segments(), Step::matches)
    }

    /// Whether this pattern covers `path` or could name something inside it.
    pub fn touches(&self, path: &Path) -> bool {
        let leads_inside = |(step, segment): (&Step, _)| *step != Step::AnyDepth && step.matches(segment);
        self.covers(path) || self.0.iter().zip(path.segments()).all(leads_inside)
    }

    /// Whether this pattern covers all that `other` covers.
    pub fn includes(&self, other: &Self) -> bool {
        reaches_end(&self.0, &other.0, Step::includes)
    }

    /// Whether some path could be covered by both patterns.
    pub fn overlaps(&self, other: &Self) -> bool {
        let mut pairs = self.0.iter().zip(&other.0).take_while(|(a, b)| **a != Step::AnyDepth && **b != Step::AnyDepth);
        pairs.all(|(a, b)| a.intersects(b))
    }

    /// Whether the pattern matches something in `value`, once its first `taken` steps have matched.
    pub fn matches_within(&self, taken: usize, value: &Value) -> bool {
        fn search(steps: &[Step], mut states: Vec<usize>, value: &Value) -> bool {
            close(steps, &mut states);
            if states.is_empty() || states.contains(&steps.len()) {
                return !states.is_empty();
            }
            let descend = |takes: &dyn Fn(&Step) -> bool, inner| search(steps, advance(steps, &states, takes), inner);
            match value {
                Value::Object(object) => {
                    object.iter().any(|(key, v)| descend(&|step| step.matches(&Segment::Key(key.clone())), v))
                }
                Value::List(items) => {
                    items.iter().enumerate().any(|(at, item)| descend(&|step| takes_item(step, at, item), item))
                }
                _ => false,
            }
        }
        search(&self.0, vec![taken], value)
    }

    /// The numbers of steps that can have matched, given those before one more segment.
    pub fn advance(&self, states: &[usize], takes: &dyn Fn(&Step) -> bool) -> Vec<usize> {
        let mut next = advance(&self.0, states, takes);
        close(&self.0, &mut next);
        next
    }

    /// The numbers of steps that can have matched before any segment.
    pub fn start(&self) -> Vec<usize> {
        let mut states = vec![0];
        close(&self.0, &mut states);
        states
    }
}

fn takes_item(step: &Step, index: usize, item: &Value) -> bool {
    match step {
        Step::Literal(Segment::Item { selector, .. }) => selector.selects(item),
        other => other.matches(&Segment::Index(index)),
    }
}

/// Adds the states that are reached by letting a `**` match nothing.
fn close(steps: &[Step], states: &mut Vec<usize>) {
    let mut at = 0;
    while let Some(&state) = states.get(at) {
        if steps.get(state) == Some(&Step::AnyDepth) && !states.contains(&(state + 1)) {
            states.push(state + 1);
        }
        at += 1;
    }
}

fn advance(steps: &[Step], states: &[usize], takes: &dyn Fn(&Step) -> bool) -> Vec<usize> {
    let follow = |&state: &usize| match steps.get(state)? {
        Step::AnyDepth => Some(state),
        step => takes(step).then_some(state + 1),
    };
    let mut next: Vec<_> = states.iter().filter_map(follow).collect();
    next.sort_unstable();
    next.dedup();
    next
}

/// Whether `steps` match a prefix of `input`.
fn reaches_end<T>(steps: &[Step], input: &[T], takes: impl Fn(&Step, &T) -> bool) -> bool {
    let mut states = vec![0];
    close(steps, &mut states);
    for part in input {
        if states.is_empty() || states.contains(&steps.len()) {
            break;
        }
        states = advance(steps, &states, &|step| takes(step, part));
        close(steps, &mut states);
    }
    states.contains(&steps.len())
}

impl From<&Path> for Pattern {
    fn from(path: &Path) -> Self {
        Self(path.segments().iter().cloned().map(Step::Literal).collect())
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, step)| {
            let dot = if at == 0 { "" } else { "." };
            match step {
                Step::Literal(segment) => segment.write(f, at == 0),
                Step::AnyKey => write!(f, "{dot}*"),
                Step::AnyDepth => write!(f, "{dot}**"),
                Step::AnyItem => f.write_str("[*]"),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> Pattern {
        text.parse().unwrap()
    }

    #[test]
    fn a_pattern_covers_what_it_matches_and_all_below() {
        let covers = |p: &str, path: &str| pattern(p).covers(&path.parse().unwrap());
        assert!(covers("spec", "spec.replicas"));
        assert!(covers("**.size", "size"));
        assert!(covers("**.size", r#"a[name="x"].b.size.unit"#));
        assert!(covers("ports[port=53]", r#"ports[port=53.0,protocol="UDP"][#2].name"#));
        assert!(!covers("spec.replicas", "spec"));
        assert!(!covers("a.*", "a[0]"));
        assert!(!covers(r#"env[name="x"][#2]"#, r#"env[name="x"]"#));
    }

    #[test]
    fn a_pattern_touches_the_places_above_it() {
        let touches = |p: &str, path: &str| pattern(p).touches(&path.parse().unwrap());
        assert!(touches("spec.ports[*].name", "spec.ports"));
        assert!(!touches("**.name", "spec.ports"));
        assert!(!touches("spec.ports", "status"));
    }

    #[test]
    fn patterns_overlap_when_one_path_could_be_under_both() {
        let overlap = |a: &str, b: &str| pattern(a).overlaps(&pattern(b));
        assert!(overlap("spec", "spec.replicas"));
        assert!(overlap("**.replicas", "status"));
        assert!(overlap("p[port=53]", r#"p[protocol="UDP"]"#));
        assert!(!overlap("p[port=53]", "p[port=80]"));
        assert!(!overlap("*.replicas", "spec.paused"));
    }

    #[test]
    fn a_pattern_includes_only_narrower_ones() {
        let includes = |a: &str, b: &str| pattern(a).includes(&pattern(b));
        assert!(includes("spec", "spec.**.image"));
        assert!(includes("**.image", "spec.*[*].image"));
        assert!(!includes("*.image", "**.image"));
        assert!(!includes("spec.replicas", "spec"));
    }
}
