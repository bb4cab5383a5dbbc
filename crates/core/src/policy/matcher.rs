//! Which of a policy's traits and rules each place in its patterns has.

use super::{FieldTraits, Rule};
use crate::document::{Matcher, Pattern, Segment, Step, Text};

#[derive(Debug, Default)]
pub(super) struct Place {
    /// The entries of `fields` and of `rules` whose pattern ends here.
    pub fields: Vec<u32>,
    pub rules: Vec<u32>,
    /// The keys that lead straight to a field with a range.
    pub ranged_keys: Vec<Text>,
    /// A pattern that passes here matters for fields that nobody declares.
    pub is_watched: bool,
}

pub(super) fn compile(fields: &[FieldTraits], rules: &[Rule]) -> Matcher<Place> {
    let mut matcher = Matcher::default();
    let watching = |is_watched| move |place: &mut Place| place.is_watched |= is_watched;
    for (number, field) in (0..).zip(fields) {
        let steps = &field.pattern.0;
        matcher.add(steps, watching(field.needs_watching())).fields.push(number);
        if let (Some(_), [parent @ .., Step::Literal(Segment::Key(key))]) = (&field.range, steps.as_slice()) {
            matcher.add(parent, watching(true)).ranged_keys.push(key.clone());
        }
    }
    for (number, rule) in (0..).zip(rules) {
        for Pattern(steps) in &rule.paths {
            matcher.add(steps, watching(rule.mode.removes())).rules.push(number);
        }
    }
    matcher
}
