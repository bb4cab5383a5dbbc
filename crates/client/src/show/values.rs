//! Long values: cut short where they are alike, or whole with their differences. Each comes as JSON text.

use std::borrow::Cow;
use std::time::Duration;

use fieldwarden_core::document::{Value, json};
use similar::{ChangeTag, TextDiff};

const LONGEST_SHOWN: usize = 60;
/// Of a value that differs only later, so much of its start says what it is.
const START_SHOWN: usize = 12;
const SHOWN_BEFORE_A_DIFFERENCE: usize = 20;
/// The broker keeps at least about this much of a value.
const SHORTEST_CUT: usize = 190;
const LINES_AROUND_A_CHANGE: usize = 3;

/// Whether the broker has only its start.
pub fn is_cut(json: &str) -> bool {
    json.len() > SHORTEST_CUT
        && json.ends_with("…\"")
        && ["\"\\\"", "\"{", "\"["].iter().any(|start| json.starts_with(start))
}

/// What the broker has cut short comes as a string, with the start of its JSON in it.
pub fn uncut(json: &str) -> Cow<'_, str> {
    if is_cut(json) { serde_json::from_str::<String>(json).map_or(json.into(), Cow::Owned) } else { json.into() }
}

pub fn is_long(json: &str) -> bool {
    json.chars().nth(LONGEST_SHOWN).is_some()
}

/// Cut short for a table.
pub fn value(json: &str) -> String {
    excerpt(&uncut(json), 0)
}

/// The same for values that are shown side by side. Each has the place where it parts from the one that is most like it.
pub fn values_apart(values: &[&str]) -> Vec<String> {
    let values = Vec::from_iter(values.iter().map(|json| uncut(json)));
    let common = |one: &str, other: &str| one.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    let parting =
        |own: &Cow<'_, str>| values.iter().filter(|other| *other != own).map(|other| common(own, other)).max();
    values.iter().map(|own| excerpt(own, parting(own).unwrap_or(0))).collect()
}

fn excerpt(text: &str, place: usize) -> String {
    let part = |skipped: usize, length: usize| {
        let mut rest = text.chars().skip(skipped);
        let part = String::from_iter(rest.by_ref().take(length));
        if rest.next().is_some() { part + "…" } else { part }
    };
    if text.is_empty() {
        "(none)".to_owned()
    } else if is_long(text) && place + START_SHOWN <= LONGEST_SHOWN / 2 && !text.ends_with('…') {
        // An image has its name and tag at its end.
        part(0, LONGEST_SHOWN / 2) + &part(text.chars().count() - LONGEST_SHOWN / 2, LONGEST_SHOWN)
    } else if !is_long(text) || place + START_SHOWN <= LONGEST_SHOWN {
        part(0, LONGEST_SHOWN)
    } else {
        part(0, START_SHOWN) + &part(place - SHOWN_BEFORE_A_DIFFERENCE, LONGEST_SHOWN - START_SHOWN)
    }
}

/// Text as it is, and an object or list with a line for each member.
pub fn whole(json: &str) -> String {
    match json::parse_value(json) {
        _ if is_cut(json) => uncut(json).into_owned(),
        Ok(Value::Text(text)) => text.to_string(),
        Ok(value) => serde_json::to_string_pretty(&value).unwrap_or_default(),
        Err(_) => json.to_owned(),
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum DiffLine {
    Same(String),
    Removed(String),
    Added(String),
    /// Stands for lines that are the same.
    Gap,
}

/// `None` unless both are there and whole, and one has several lines.
pub fn diff(before: &str, after: &str) -> Option<Vec<DiffLine>> {
    let (old, new) = (whole(before), whole(after));
    let is_comparable = |json: &&str| !json.is_empty() && !is_cut(json);
    if old == new
        || ![before, after].iter().all(is_comparable)
        || ![&old, &new].iter().any(|text| text.trim_end().contains('\n'))
    {
        return None;
    }
    // Beyond this time the diff is still right, but longer than it need be.
    let diff = TextDiff::configure().timeout(Duration::from_millis(50)).diff_lines(&old, &new);
    let mut lines = Vec::new();
    for group in diff.grouped_ops(LINES_AROUND_A_CHANGE) {
        if group.first().is_some_and(|first| first.old_range().start > 0) {
            lines.push(DiffLine::Gap);
        }
        lines.extend(group.iter().flat_map(|op| diff.iter_changes(op)).map(|change| {
            let end = if change.missing_newline() && old.ends_with('\n') != new.ends_with('\n') {
                " (no line break)"
            } else {
                ""
            };
            let line = format!("{}{end}", change.value().trim_end_matches('\n'));
            match change.tag() {
                ChangeTag::Equal => DiffLine::Same(line),
                ChangeTag::Delete => DiffLine::Removed(line),
                ChangeTag::Insert => DiffLine::Added(line),
            }
        }));
    }
    Some(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_values_are_shown_where_they_part() {
        let image =
            |rest: &str| format!("\"europe-west4-docker.pkg.dev/a-project-with-a-long-name/départment/{rest}\"");
        let [one, two, other] = ["web:1.2.3", "web:1.2.4", "api:1.2.3"].map(image);
        assert_eq!(
            values_apart(&[&one, &two, &other, "", "7"]),
            [
                "\"europe-west…/départment/web:1.2.3\"",
                "\"europe-west…/départment/web:1.2.4\"",
                "\"europe-west…ong-name/départment/api:1.2.3\"",
                "(none)",
                "7"
            ]
        );
        assert_eq!(value(&one), "\"europe-west4-docker.pkg.dev/a…ong-name/départment/web:1.2.3\"");
    }

    #[test]
    fn only_text_of_several_lines_gets_a_diff() {
        use DiffLine::{Added, Gap, Removed, Same};
        let [c, d, e, f, g] = ["c", "d", "e", "f", "g"].map(str::to_owned);
        let lines = diff(r#""a\nb\nc\nd\ne\nf\n""#, r#""a\nb\nc\nd\ne\ng\n""#);
        assert_eq!(lines.unwrap(), [Gap, Same(c), Same(d), Same(e), Removed(f), Added(g)]);
        assert_eq!([diff("\"a\"", "\"b\""), diff("", r#""a\nb""#)], [None, None]);
    }
}
