//! Dotted version numbers such as `v1.29.0-rc.1`.

use std::fmt;

/// A version. A leading `v` and trailing zeros do not matter, and a suffix sorts before none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    numbers: Vec<u64>,
    suffix: Suffix,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Suffix {
    /// Runs of text, each with the number after it, so that `rc9` sorts before `rc10`; then the text itself.
    Some(Vec<(String, Option<u64>)>, String),
    None,
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let mut rest = text.strip_prefix(['v', 'V']).unwrap_or(text);
        let mut numbers = Vec::new();
        loop {
            let (digits, after) = split_digits(rest);
            numbers.push(digits.parse().ok()?);
            match after.strip_prefix('.').filter(|next| next.starts_with(|c: char| c.is_ascii_digit())) {
                Some(next) => rest = next,
                None => {
                    rest = after;
                    break;
                }
            }
        }
        while numbers.len() > 1 && numbers.last() == Some(&0) {
            numbers.pop();
        }
        let suffix = if rest.is_empty() { Suffix::None } else { Suffix::Some(runs(rest), rest.to_owned()) };
        Some(Self { numbers, suffix })
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

fn runs(mut rest: &str) -> Vec<(String, Option<u64>)> {
    let mut runs = Vec::new();
    while !rest.is_empty() {
        let (words, after) = rest.split_at(rest.find(|c: char| c.is_ascii_digit()).unwrap_or(rest.len()));
        let (digits, after) = split_digits(after);
        runs.push((words.to_owned(), digits.parse().ok()));
        rest = after;
    }
    runs
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers: Vec<_> = self.numbers.iter().map(u64::to_string).collect();
        f.write_str(&numbers.join("."))?;
        match &self.suffix {
            Suffix::Some(_, text) => f.write_str(text),
            Suffix::None => Ok(()),
        }
    }
}
