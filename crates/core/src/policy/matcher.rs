//! Which of a policy's traits and rules each place in its patterns has.

use super::{FieldTraits, Rule};
use crate::document::{Matcher, Pattern, Segment, Step, Text};

#[derive(Debug, Default)]
pub(super) struct Place {
    /// The entries of `fields` and of `rules` whose pattern ends here.
    pub fields: Vec<u32>,
    pub rules: Vec<u32>,
    /// The keys that lead straight to a field that matters even where it is missing: it has a range, or may have a value queued.
    pub watched_keys: Vec<Text>,
    /// A pattern that passes here matters for fields that nobody declares.
    pub is_watched: bool,
}

pub(super) fn compile(fields: &[FieldTraits], rules: &[Rule]) -> Matcher<Place> {
    let mut matcher = Matcher::default();
    let watching = |is_watched| move |place: &mut Place| place.is_watched |= is_watched;
    for (number, field) in (0..).zip(fields) {
        let steps = &field.pattern.0;
        matcher.add(steps, watching(field.needs_watching())).fields.push(number);
        if let [parent @ .., Step::Literal(Segment::Key(key))] = steps.as_slice()
            && (field.range.is_some() || field.pending.is_some())
        {
            matcher.add(parent, watching(true)).watched_keys.push(key.clone());
        }
    }
    for (number, rule) in (0..).zip(rules) {
        for Pattern(steps) in &rule.paths {
            matcher.add(steps, watching(rule.mode.removes())).rules.push(number);
        }
    }
    matcher
}
