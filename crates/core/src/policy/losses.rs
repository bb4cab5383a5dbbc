//! What one policy protects and its successor does not.

use super::{Policy, Rule, Secrecy, Shape};
use crate::document::Pattern;

/// Each is a pattern, or a rule with its first path.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Losses {
    /// Lists whose items were told apart, and now are not, or in another way.
    pub keys: Vec<String>,
    pub secrets: Vec<String>,
    pub rules: Vec<String>,
}

impl Losses {
    pub fn between(old: &Policy, new: &Policy) -> Self {
        let lost = |is_lost: fn(&Shape<'_>, &Shape<'_>) -> bool, of_old: Vec<&Pattern>| {
            let patterns = of_old.into_iter().filter(|pattern| is_lost(&old.typical(pattern), &new.typical(pattern)));
            let mut names = Vec::from_iter(patterns.map(Pattern::to_string));
            names.sort_by_key(String::len);
            names
        };
        let named = old.fields.iter().filter(|field| field.list.as_ref().is_some_and(|list| list.names_items()));
        let secret = old.fields.iter().filter(|field| field.secrecy() != Secrecy::Plain);
        let gone = old.rules.iter().filter(|rule| !new.rules.iter().any(|heir| is_kept(rule, heir)));
        Self {
            keys: lost(
                |old, new| old.list_kind() != new.list_kind() || (new.is_atomic() && !old.is_atomic()),
                named.map(|field| &field.pattern).collect(),
            ),
            secrets: lost(|old, new| old.secrecy() > new.secrecy(), secret.map(|field| &field.pattern).collect()),
            rules: gone.filter_map(|rule| Some(format!("{} ({})", rule.name, rule.paths.first()?))).collect(),
        }
    }
}

fn is_kept(rule: &Rule, heir: &Rule) -> bool {
    let terms = |rule: &Rule| {
        (rule.mode, rule.owner.clone(), rule.on_drop, rule.when.as_ref().map(|when| when.source().to_owned()))
    };
    terms(rule) == terms(heir)
        && heir.precedence.starts_with(&rule.precedence)
        && rule.paths.iter().all(|path| heir.paths.iter().any(|wider| wider.includes(path)))
        && rule.restrain.iter().all(|name| heir.restrain.iter().any(|kept| kept == name || kept == "*"))
}
