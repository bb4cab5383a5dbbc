//! Short lists of names, for a sentence.

/// The first few of `names`, and how many more there are.
pub fn name_some<'n>(names: impl ExactSizeIterator<Item = &'n str>) -> String {
    const MOST_NAMED: usize = 3;
    const MOST_CHARS: usize = 200;
    let more = names.len().saturating_sub(MOST_NAMED);
    let named: Vec<String> = names.take(MOST_NAMED).map(|name| name.chars().take(MOST_CHARS).collect()).collect();
    if more == 0 { named.join(", ") } else { format!("{} and {more} more", named.join(", ")) }
}
