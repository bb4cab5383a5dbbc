//! Which of a policy's traits and rules each place in its patterns has.

use super::{Alias, FieldTraits, Rule, UpdateGroup};
use crate::document::{Matcher, Pattern, Segment, Step, Text};

#[derive(Debug, Default)]
pub(super) struct Place {
    /// The entries of `fields` and of `rules` whose pattern ends here.
    pub fields: Vec<u32>,
    pub rules: Vec<u32>,
    /// The first update group whose pattern ends here.
    pub group: Option<u32>,
    /// The aliases that move a value within this object.
    pub aliases: Vec<u32>,
    /// The keys that lead straight to a field that matters even where it is missing: it has a range, or may have a value queued.
    pub watched_keys: Vec<Text>,
    /// A pattern that passes here matters for fields that nobody declares.
    pub is_watched: bool,
}

pub(super) fn compile(
    fields: &[FieldTraits],
    rules: &[Rule],
    groups: &[UpdateGroup],
    aliases: &[Alias],
) -> Matcher<Place> {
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
    for (number, group) in (0..).zip(groups) {
        for Pattern(steps) in &group.paths {
            matcher.add(steps, |_| ()).group.get_or_insert(number);
        }
    }
    for (number, alias) in (0..).zip(aliases) {
        matcher.add(&alias.within.0, |_| ()).aliases.push(number);
    }
    matcher
}
