//! Paths with wildcards: `*` for one key, `[*]` for one item, `**` for any depth.

use std::fmt;

use super::{Listed, Path, Segment, Selector};

/// One step of a pattern.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Literal(Segment),
    AnyKey,
    AnyItem,
    AnyDepth,
}

impl Step {
    /// Whether some segment could match both steps.
    pub fn intersects(&self, other: &Self) -> bool {
        let (Self::Literal(a), Self::Literal(b)) = (self, other) else {
            return self.is_item() == other.is_item();
        };
        match (a, b) {
            (Segment::Item { selector: Selector::Keys(a), .. }, Segment::Item { selector: Selector::Keys(b), .. }) => {
                a.iter().all(|(key, value)| b.iter().all(|(k, v)| k != key || v.canonical() == value.canonical()))
            }
            (Segment::Index(_), Segment::Item { .. }) | (Segment::Item { .. }, Segment::Index(_)) => true,
            _ => {
                a == b || [(a, b), (b, a)].iter().any(|(name, item)| name.names(Listed::named(item), Selector::selects))
            }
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
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pattern(pub Vec<Step>);

impl Pattern {
    /// `**`, which covers a whole resource.
    pub fn everything() -> Self {
        Self(vec![Step::AnyDepth])
    }

    pub fn literal_steps(&self) -> usize {
        self.0.iter().filter(|step| matches!(step, Step::Literal(_))).count()
    }

    /// The one place that it names, if it has no wildcard.
    pub fn as_path(&self) -> Option<Path> {
        self.0.iter().map(|step| if let Step::Literal(segment) = step { Some(segment.clone()) } else { None }).collect()
    }

    /// Whether some path could be covered by both patterns.
    pub fn overlaps(&self, other: &Self) -> bool {
        let mut pairs = self.0.iter().zip(&other.0).take_while(|(a, b)| **a != Step::AnyDepth && **b != Step::AnyDepth);
        pairs.all(|(a, b)| a.intersects(b))
    }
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
