//! What one policy protects and its successor does not.

use super::{Policy, Rule, Shape};
use crate::document::{Pattern, Step};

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
            let patterns = of_old.into_iter().filter(|pattern| is_lost(&typical(old, pattern), &typical(new, pattern)));
            let mut names = Vec::from_iter(patterns.map(Pattern::to_string));
            names.sort_by_key(String::len);
            names
        };
        let named = old.fields.iter().filter(|field| field.list.as_ref().is_some_and(|list| list.names_items()));
        let secret = old.fields.iter().filter(|field| field.is_secret());
        let gone = old.rules.iter().filter(|rule| !new.rules.iter().any(|heir| is_kept(rule, heir)));
        Self {
            keys: lost(
                |old, new| old.list_kind() != new.list_kind() || (new.is_atomic() && !old.is_atomic()),
                named.map(|field| &field.pattern).collect(),
            ),
            secrets: lost(
                |old, new| old.is_sensitive() && !new.is_sensitive(),
                secret.map(|field| &field.pattern).collect(),
            ),
            rules: gone.filter_map(|rule| Some(format!("{} ({})", rule.name, rule.paths.first()?))).collect(),
        }
    }
}

/// The shape of a place that `pattern` matches, with a name that no policy has for each wildcard.
fn typical<'p>(policy: &'p Policy, pattern: &Pattern) -> Shape<'p> {
    pattern.0.iter().fold(policy.root(), |shape, step| match step {
        Step::Literal(segment) => shape.child(segment),
        Step::AnyItem => shape.any_item(),
        Step::AnyKey | Step::AnyDepth => shape.key("\0"),
    })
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
