//! Makes users' text safe for a terminal or a header.

/// Control characters, and those that turn the direction of text, become escapes as in JSON.
pub fn escape(text: &str) -> String {
    let is_unsafe = |c: char| {
        c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
    };
    text.chars()
        .flat_map(|c| if is_unsafe(c) { format!("\\u{:04x}", c as u32).chars().collect() } else { vec![c] })
        .collect()
}

pub fn escape_lines(text: &str) -> String {
    text.split('\n').map(escape).collect::<Vec<_>>().join("\n")
}
