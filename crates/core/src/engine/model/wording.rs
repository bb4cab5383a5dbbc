//! Short lists of names, for a sentence.

use std::fmt;

/// The first few of `names`, and how many more there are.
pub fn name_some(names: impl ExactSizeIterator<Item = impl AsRef<str>>) -> String {
    const MOST_NAMED: usize = 3;
    const MOST_CHARS: usize = 200;
    let more = names.len().saturating_sub(MOST_NAMED);
    let named: Vec<String> =
        names.take(MOST_NAMED).map(|name| name.as_ref().chars().take(MOST_CHARS).collect()).collect();
    if more == 0 { named.join(", ") } else { format!("{} and {more} more", named.join(", ")) }
}

/// A path in a sentence.
pub fn name_or_resource(path: &impl fmt::Display) -> String {
    Some(path.to_string()).filter(|name| !name.is_empty()).unwrap_or_else(|| "the resource".to_owned())
}

/// Either may be empty.
pub fn name_writer(writer: &str, user: &str) -> String {
    match (writer, user) {
        ("", "") => "someone who does not call the broker".to_owned(),
        (name, "") | ("", name) => name.to_owned(),
        _ if writer == user => user.to_owned(),
        _ => format!("{user}, through {writer},"),
    }
}
