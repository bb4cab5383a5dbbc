//! Which of a policy's traits and rules each place in its patterns has.

use super::{Alias, FieldTraits, Rule, Secrecy, UpdateGroup};
use crate::document::json::MAX_DEPTH;
use crate::document::{Matcher, Pattern, Segment, Step, Text};

#[derive(Debug, Default)]
pub(super) struct Matched {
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
    /// A pattern goes on from here to a member, or to an item.
    pub expects_object: bool,
    pub expects_list: bool,
    /// A pattern that passes here hides something, or makes it sensitive.
    pub leads_to_secret: bool,
}

pub(super) fn compile(
    fields: &[FieldTraits],
    rules: &[std::sync::Arc<Rule>],
    groups: &[UpdateGroup],
    aliases: &[Alias],
) -> Matcher<Matched> {
    let mut matcher = Matcher::default();
    let watching = |is_watched| move |place: &mut Matched| place.is_watched |= is_watched;
    for (number, field) in (0..).zip(fields) {
        let steps = &field.pattern.0;
        matcher.add(steps, watching(field.needs_watching())).fields.push(number);
        if field.secrecy() != Secrecy::Plain {
            matcher.add(steps, |place| place.leads_to_secret = true);
        }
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
    let patterns = fields.iter().map(|field| &field.pattern).chain(rules.iter().flat_map(|rule| &rule.paths));
    patterns.for_each(|pattern| note_expected_forms(&mut matcher, &pattern.0));
    for field in fields.iter().filter(|field| matches!(field.container_trait(), Some("oneOf" | "members" | "whole"))) {
        note_expected_forms(&mut matcher, &[&field.pattern.0[..], &[Step::AnyKey]].concat());
    }
    matcher
}

/// Past `*` or `**` a pattern also meets places that it was not written for, so it expects no object there.
fn note_expected_forms(matcher: &mut Matcher<Matched>, steps: &[Step]) {
    let mut is_exact = true;
    for (at, step) in steps.iter().enumerate().take(MAX_DEPTH) {
        let place = matcher.add(&steps[..at], |_| ());
        place.expects_list |= step.is_item();
        place.expects_object |= is_exact && !step.is_item() && *step != Step::AnyDepth;
        is_exact &= !matches!(step, Step::AnyKey | Step::AnyDepth);
    }
}
