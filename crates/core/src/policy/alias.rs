//! `aliasOf`: another name under which a caller may declare a field.

use std::collections::BTreeSet;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use crate::document::{Path, Pattern, Segment, Step, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    /// The object that has both names. Only the way to it may have wildcards.
    pub within: Pattern,
    /// The keys that lead from there to the alias, and to what it stands for.
    pub from: Path,
    pub to: Path,
    /// `encode: base64`.
    pub encodes: bool,
}

impl Alias {
    pub(super) fn new(source: &Pattern, target: &Pattern, encodes: bool) -> Result<Self, &'static str> {
        let shared = source.0.iter().zip(&target.0).take_while(|(a, b)| a == b).count();
        let keys = |pattern: &Pattern| {
            Pattern(pattern.0[shared..].to_vec()).as_path().filter(|path| !path.segments().iter().any(Segment::is_item))
        };
        match (keys(source), keys(target)) {
            (Some(from), Some(to)) if from.is_root() || to.is_root() => {
                Err("an alias cannot stand for itself, or for something inside or around it")
            }
            (Some(from), Some(to)) if !source.0.contains(&Step::AnyDepth) => {
                Ok(Self { within: Pattern(source.0[..shared].to_vec()), from, to, encodes })
            }
            _ => Err("an alias and its path may differ only in their last keys, and may not have `**`; write for \
                      example `items[*].old: {aliasOf: \"items[*].new\"}`"),
        }
    }

    pub fn source(&self) -> Pattern {
        Pattern([self.within.0.clone(), Pattern::from(&self.from).0].concat())
    }

    pub fn target(&self) -> Pattern {
        self.reversed().source()
    }

    pub(super) fn reversed(&self) -> Self {
        Self { from: self.to.clone(), to: self.from.clone(), ..self.clone() }
    }

    /// What `value` becomes on its way.
    pub fn encoded(&self, value: &Value) -> Value {
        match value {
            _ if !self.encodes => value.clone(),
            Value::Text(text) => STANDARD.encode(text.as_bytes()).into(),
            Value::List(items) => Value::list(items.iter().map(|item| self.encoded(item))),
            Value::Object(object) => Value::object(object.iter().map(|(key, v)| (key.clone(), self.encoded(v)))),
            other => other.clone(),
        }
    }

    /// Where a place at or below the alias really is.
    pub fn moved_path(&self, path: &Path) -> Option<Path> {
        let (within, source, segments) = (self.within.0.len(), self.source(), path.segments());
        let parts = || [&segments[..within], self.to.segments(), &segments[source.0.len()..]].concat();
        source.covers(path).then(|| parts().into_iter().collect())
    }

    /// Patterns that cover at the target all that `pattern` covers of the alias.
    pub fn moved(&self, pattern: &Pattern) -> Vec<Pattern> {
        let (steps, mut way) = (&pattern.0, self.source().0);
        let is_any_depth = |at: &usize| steps.get(*at) == Some(&Step::AnyDepth);
        // How far into the pattern each of its readings has come.
        let mut places = BTreeSet::from([0]);
        for (depth, step) in way.iter().enumerate() {
            for at in 0..steps.len() {
                places.extend((is_any_depth(&at) && places.contains(&at)).then_some(at + 1));
            }
            if depth <= self.within.0.len() && places.contains(&steps.len()) {
                // It covers the object that has both.
                return Vec::new();
            }
            let next = |at: usize| match steps.get(at) {
                None | Some(Step::AnyDepth) => Some(at),
                Some(own) => own.intersects(step).then_some(at + 1),
            };
            places = places.into_iter().filter_map(next).collect();
        }
        way.truncate(self.within.0.len());
        for (step, own) in way.iter_mut().zip(steps.iter().take_while(|own| **own != Step::AnyDepth)) {
            if matches!(own, Step::Literal(_)) {
                step.clone_from(own);
            }
        }
        way.extend(Pattern::from(&self.to).0);
        places.into_iter().map(|at| Pattern([&way, &steps[at..]].concat())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_moves_with_what_it_covers_of_the_alias() {
        let alias = Alias::new(&"l[*].a.b".parse().unwrap(), &"l[*].c".parse().unwrap(), false).unwrap();
        for (pattern, expected) in [
            ("l[k=1].a.b.x", vec!["l[k=1].c.x"]),
            ("l[*].a", vec!["l[*].c"]),
            ("l[*].*.b", vec!["l[*].c"]),
            ("**.b", vec!["l[*].c.**.b", "l[*].c"]),
            ("l[k=1]", vec![]),
            ("l[*].a.other", vec![]),
            ("**", vec![]),
        ] {
            let moved = alias.moved(&pattern.parse().unwrap());
            assert_eq!(Vec::from_iter(moved.iter().map(Pattern::to_string)), expected, "{pattern}");
        }
    }
}
