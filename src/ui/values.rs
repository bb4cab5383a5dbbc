//! Values: short in a list, and whole or as a diff where a reader has asked for them.

use maud::{Markup, html};

use crate::proto::FieldChange;
use crate::show::{self, DiffLine};

/// Both, where they differ.
pub fn before_and_after(change: &FieldChange) -> Markup {
    let apart = show::values_apart(&[&change.before_json, &change.after_json]);
    html! { code.before { (apart[0]) } " → " code.after { (apart[1]) } }
}

/// Whether the short form leaves something out, or has line breaks as escapes.
pub fn has_more(json: &str) -> bool {
    show::is_long(json) || json.contains("\\n")
}

pub fn whole(json: &str) -> Markup {
    marked(json, "")
}

/// With a mark on the part in which it differs from `other`.
fn marked(json: &str, other: &str) -> Markup {
    let (own, other) = (show::whole(json), show::whole(other));
    let same = |(a, b): &(char, char)| a == b;
    let start: usize = own.chars().zip(other.chars()).take_while(same).map(|(a, _)| a.len_utf8()).sum();
    let ends = own[start..].chars().rev().zip(other[start..].chars().rev());
    let end = own.len() - ends.take_while(same).map(|(a, _)| a.len_utf8()).sum::<usize>();
    html! {
        @if json.is_empty() { p { "(none)" } } @else { pre {
            // A browser drops a line break that comes first.
            "\n" @if other.is_empty() { (own) } @else { (own[..start]) mark { (own[start..end]) } (own[end..]) }
        } }
        @if show::is_cut(json) { p.aside { "The broker has only this start of it." } }
    }
}

/// `labels` are for the value before and the one after.
pub fn compared(change: &FieldChange, labels: [&str; 2]) -> Markup {
    let (before, after) = (&change.before_json, &change.after_json);
    html! {
        @if let Some(lines) = show::diff(before, after) {
            pre.diff { @for line in lines { @match line {
                DiffLine::Same(text) => span { "  " (text) "\n" },
                DiffLine::Removed(text) => del { "- " (text) "\n" },
                DiffLine::Added(text) => ins { "+ " (text) "\n" },
                DiffLine::Gap => span { "…\n" },
            } } }
            @for (label, json) in labels.into_iter().zip([before, after]) { details { summary { (label) ", whole" } (whole(json)) } }
        } @else {
            h3 { (labels[0]) } (marked(before, after))
            h3 { (labels[1]) } (marked(after, before))
        }
    }
}
