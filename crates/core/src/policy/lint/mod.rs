//! Mistakes that show only when the parts of a policy are read together.

mod conversions;
mod groups;

use std::collections::HashMap;

use super::{Compare, FieldTraits, Findings, Limit, ListKind, OnDrop, Policy, Rule, Shape};
use crate::document::yaml::{Mistake, Node, Position};
use crate::document::{Pattern, Segment, Selector, Step};

/// Pairs of traits that make no sense on one field.
pub(super) const CLASHES: &[(&str, &str)] = &[
    ("keys", "list"),
    ("keys", "atomic"),
    ("keys", "whole"),
    ("keys", "oneOf"),
    ("keys", "range"),
    ("list", "whole"),
    ("list", "oneOf"),
    ("atomic", "whole"),
    ("atomic", "oneOf"),
    ("follows", "range"),
    ("follows", "keys"),
    ("writeOnly", "range"),
    ("writeOnly", "follows"),
    ("writeOnly", "pending"),
    ("writeOnly", "missingMeans"),
    ("readOnly", "writeOnly"),
    ("readOnly", "range"),
    ("readOnly", "follows"),
    ("readOnly", "clearWith"),
    ("readOnly", "aliasOf"),
    ("text", "range"),
    ("text", "aliasOf"),
    ("members", "keys"),
    ("members", "list"),
    ("members", "oneOf"),
    ("optional", "missingMeans"),
];
/// Comparing each rule with every earlier one is quadratic, so it stops here.
const MOST_PATHS_COMPARED: usize = 2_000;

pub(super) fn check(policy: &Policy, root: &Node, findings: &mut Findings) {
    let mut lint = Lint { policy, findings };
    let by_pattern: HashMap<_, _> = policy.fields.iter().map(|field| (&field.pattern, field)).collect();
    let mut seen = HashMap::new();
    for member in root.get("fields").and_then(|fields| fields.members().ok()).unwrap_or_default() {
        let Some(field) = member.key.parse().ok().and_then(|pattern: Pattern| by_pattern.get(&pattern)) else {
            continue;
        };
        if let Some(Position { line, .. }) = seen.insert(&field.pattern, member.at) {
            lint.error(member.at, format!("this is the same pattern as on line {line}; merge the two"));
        }
        lint.field(field, &member.node, member.at);
        lint.conversions(field, &member.node, member.at);
    }
    let nodes = root.get("rules").and_then(|rules| rules.items().ok()).unwrap_or_default();
    let (mut unconditional, mut names) = (Vec::new(), HashMap::new());
    for (rule, node) in policy.rules.iter().zip(nodes) {
        if let Some(Position { line, .. }) = names.insert(&rule.name, node.at) {
            lint.warn(
                node.at,
                format!("the rule on line {line} is also named `{}`, so reasons cannot tell them apart", rule.name),
            );
        }
        lint.rule(rule, node, &unconditional);
        lint.pruning(rule, node);
        if rule.decides && node.get("when").is_none() && unconditional.len() < MOST_PATHS_COMPARED {
            unconditional.extend(rule.paths.iter().map(|path| (path, &**rule)));
        }
    }
    lint.update_groups(root);
    lint.places_in_conversions(root);
    if let Some((path, node)) = policy.version_field.as_ref().zip(root.get("versionField"))
        && path.segments().iter().any(Segment::is_item)
    {
        lint.error(node.at, "the version field cannot be inside a list");
    }
    if let Some((path, node)) = policy.version_field.as_ref().zip(root.get("versionField"))
        && policy.root().at(path).is_read_only()
    {
        lint.error(node.at, "every update carries the version field, so it cannot be `readOnly`");
    }
}

struct Lint<'a> {
    policy: &'a Policy,
    findings: &'a mut Findings,
}

impl<'a> Lint<'a> {
    fn error(&mut self, at: Position, message: impl Into<String>) {
        self.findings.errors.push(Mistake { at, message: message.into() });
    }

    fn warn(&mut self, at: Position, message: impl Into<String>) {
        self.findings.warnings.push(Mistake { at, message: message.into() });
    }

    fn field(&mut self, field: &FieldTraits, node: &Node, at: Position) {
        let set = |key: &str| node.get(key).filter(|value| value.boolean() != Ok(false));
        for &(first, second) in CLASHES {
            if let Some((_, value)) = set(first).zip(set(second)) {
                self.error(value.at, format!("`{second}` cannot be combined with `{first}`; keep one of them"));
            }
        }
        if let Some(atomic) = set("atomic").filter(|_| matches!(field.list, Some(ListKind::Set | ListKind::Positional)))
        {
            self.error(atomic.at, "`atomic` cannot be combined with this `list`; keep one of them");
        }
        let shape = self.shape(&field.pattern.0);
        let is_item = field.pattern.0.last().is_some_and(Step::is_item);
        let cannot_be_ordered = match shape.list_kind() {
            kind if kind.names_items() => is_item,
            _ => field.list.is_some() || !has_wildcard(&field.pattern),
        };
        if let Some(ordered) = set("ordered").filter(|_| cannot_be_ordered) {
            self.error(ordered.at, "`ordered` needs `keys` or `list: set`, on a list that is not itself an item");
        }
        if let (Some(range), Some(Compare::By(comparison))) = (set("range"), &field.compare)
            && !comparison.can_order()
        {
            self.error(
                range.at,
                "this `compare` has no order, so `range` cannot use it; try number, quantity or {order: [...]}",
            );
        }
        self.secret_identity(field, &shape, at);
        self.read_only_identity(&shape, at);
        if field.is_secret() && !self.names_items_plainly(&field.pattern) {
            self.error(at, "a secret's pattern may name an item only by its list's own `keys` or place, or it would miss it; write [*] for all items");
        }
        let needs_own_field = ["range", "follows", "pending", "oneOf", "writeOnly", "optional"]
            .into_iter()
            .find(|key| set(key).is_some());
        match (needs_own_field, self.unreachable(&field.pattern)) {
            (_, Some(why)) if field.write_only == Some(true) => {
                self.error(at, format!("`writeOnly` cannot work here: {why}"))
            }
            (Some(key), Some(why)) => self.warn(at, format!("`{key}` has no effect here: {why}")),
            _ => {}
        }
    }

    /// Key fields and set items are spelled out in paths.
    fn secret_identity(&mut self, field: &FieldTraits, shape: &Shape<'_>, at: Position) {
        let item = shape.any_item();
        match &field.list {
            Some(ListKind::Set) if item.is_sensitive() => {
                self.error(
                    at,
                    "a set cannot be sensitive, as its items appear in paths; use `list: atomic` or `positional`",
                );
            }
            Some(ListKind::Keyed(keys)) => {
                for key in keys.iter().filter(|key| item.key(key).is_sensitive()) {
                    self.error(at, format!("the key field `{key}` cannot be sensitive, as it appears in paths; mark only the secret fields"));
                }
            }
            _ => {}
        }
    }

    /// A list that is sent whole would lose what tells its items apart.
    fn read_only_identity(&mut self, list: &Shape<'_>, at: Position) {
        let item = list.any_item();
        let ways = match list.list_kind() {
            ListKind::Keyed(keys) => Vec::from_iter(keys.iter().map(std::slice::from_ref)),
            ListKind::Computed(keys) => {
                keys.iter().flat_map(|key| key.expression.places()).map(|read| &read.keys[..]).collect()
            }
            ListKind::Set | ListKind::Positional | ListKind::Atomic => Vec::new(),
        };
        for way in ways.into_iter().filter(|_| !item.is_read_only()) {
            if way.iter().fold(item.clone(), |shape, key| shape.key(key)).is_read_only() {
                self.error(at, format!("`{}` names the items of this list, so it cannot be `readOnly`", way.join(".")));
            }
        }
    }

    fn rule(&mut self, rule: &Rule, node: &Node, earlier: &[(&Pattern, &Rule)]) {
        if let Some((owner, limit)) = rule.owner.as_ref().zip(rule.mode.limit()).filter(|_| rule.when.is_none()) {
            let (side, bound) = if limit == Limit::Floor { ("below", "floor") } else { ("above", "ceiling") };
            let message = format!(
                "whenever {owner} wants a value {side} another's {bound}, each reverts the other for ever; give all of them `mode: {}`, or write `others: initial`",
                rule.mode.name()
            );
            self.warn(node.at, message);
        }
        for path in &rule.paths {
            if let Some((_, first)) = earlier.iter().find(|(wider, _)| rule.decides && wider.includes(path)) {
                let name = &first.name;
                self.warn(node.at, format!("`{path}` is never decided by this rule, as {name} comes first and covers it; move this rule above it"));
            }
            if let Some(why) = self.unreachable(path) {
                self.warn(node.at, format!("this rule has no effect on `{path}`: {why}"));
            }
            if rule.decides && self.shape(&path.0).is_read_only() && !path.0.contains(&Step::AnyDepth) {
                self.warn(node.at, format!("this rule has no effect on `{path}`, which is `readOnly`"));
            }
            let secret_inside =
                || self.policy.fields.iter().any(|field| field.is_secret() && path.includes(&field.pattern));
            if rule.on_drop == Some(OnDrop::Restore) && (self.shape(&path.0).is_sensitive() || secret_inside()) {
                self.error(node.at, format!("`onDrop: restore` cannot cover `{path}`, as a sensitive value is never stored; use keep or remove"));
            }
            if rule.mode.removes() && path.0.iter().all(|step| *step == Step::AnyDepth) {
                self.error(node.at, "`absent` cannot cover the whole resource; name the fields that must go");
            }
        }
    }

    fn pruning(&mut self, rule: &Rule, node: &Node) {
        for path in rule.paths.iter().filter(|_| rule.prunes) {
            let later = self.policy.rules.iter().skip_while(|other| !std::ptr::eq(&***other, rule)).skip(1);
            let mut protecting = later.filter(|other| !other.is_plain_enforce() && !other.mode.removes());
            let is_inside = |inner: &Pattern| path.includes(inner);
            if let Some(other) = protecting.find(|other| other.paths.iter().any(is_inside)) {
                self.warn(
                    node.at,
                    format!(
                        "this would prune what {} protects, as it comes first; put that rule above this one",
                        other.name
                    ),
                );
            }
            if self.shape(&path.0).is_atomic() {
                self.warn(node.at, format!("`prune` has no effect on `{path}`: it is atomic, so it is one field"));
            }
        }
    }

    /// The shape of a typical place that `steps` match.
    fn shape(&self, steps: &[Step]) -> Shape<'a> {
        steps.iter().fold(self.policy.root(), |shape, step| match step {
            Step::Literal(segment) => shape.child(segment),
            Step::AnyKey => shape.key(""),
            Step::AnyItem => shape.any_item(),
            Step::AnyDepth => shape,
        })
    }

    /// Why `pattern` names no field of its own. Past `*` or `**`, that cannot be known.
    fn unreachable(&self, pattern: &Pattern) -> Option<String> {
        if let Some(alias) = self.policy.aliases.iter().find(|alias| alias.source().includes(pattern)) {
            return Some(format!("`{}` is an alias, so its fields are at `{}`", alias.source(), alias.target()));
        }
        let known = pattern.0.iter().take_while(|step| !matches!(step, Step::AnyKey | Step::AnyDepth));
        known.enumerate().skip(1).find_map(|(at, step)| {
            let (parent, shape) = (Pattern(pattern.0[..at].to_vec()), self.shape(&pattern.0[..at]));
            let names_items = match (step, shape.list_kind()) {
                _ if shape.is_atomic() => return Some(format!("`{parent}` is atomic, so it is one field")),
                (Step::Literal(Segment::Key(_)), ListKind::Atomic) => return None,
                (Step::Literal(Segment::Key(_)), _) => {
                    return Some(format!("`{parent}` is a list; write `{parent}[*]` for its items"));
                }
                (_, ListKind::Atomic) if self.some_list_could_be(&parent) => return None,
                (_, ListKind::Atomic) => {
                    return Some(format!("the list `{parent}` is one field; give it `keys` or `list` under `fields`"));
                }
                (Step::Literal(Segment::Index(_)), kind) => *kind == ListKind::Positional,
                (Step::Literal(Segment::Item { selector: Selector::Value(_), .. }), kind) => *kind == ListKind::Set,
                (Step::Literal(Segment::Item { selector: Selector::Keys(keys), .. }), _) => {
                    keys.iter().all(|(key, _)| shape.list_kind().key_names().contains(&key))
                }
                _ => true,
            };
            (!names_items).then(|| format!("the items of `{parent}` are not named this way; see its `keys` or `list`"))
        })
    }

    /// Whether each item that `pattern` names is sure to be recognised by its name in a path.
    fn names_items_plainly(&self, pattern: &Pattern) -> bool {
        pattern.0.iter().enumerate().all(|(at, step)| {
            let Step::Literal(item @ (Segment::Index(_) | Segment::Item { .. })) = step else { return true };
            let list = self.shape(&pattern.0[..at]);
            match (item, list.list_kind()) {
                (Segment::Index(_), ListKind::Positional) => true,
                (
                    Segment::Item { selector: Selector::Keys(keys), .. },
                    kind @ (ListKind::Keyed(_) | ListKind::Computed(_)),
                ) => keys.iter().all(|(key, _)| kind.key_names().contains(&key)),
                (_, kind) => *kind == ListKind::Atomic && !has_wildcard(&Pattern(pattern.0[..at].to_vec())),
            }
        })
    }

    /// Whether a narrower pattern, such as one for a single item, makes a list that `wider` matches.
    fn some_list_could_be(&self, wider: &Pattern) -> bool {
        let is_list = |field: &&FieldTraits| field.list.as_ref().is_some_and(|kind| *kind != ListKind::Atomic);
        has_wildcard(wider)
            && self
                .policy
                .fields
                .iter()
                .filter(is_list)
                .any(|f| f.pattern.0.len() == wider.0.len() && wider.includes(&f.pattern))
    }
}

fn has_wildcard(pattern: &Pattern) -> bool {
    pattern.literal_steps() < pattern.0.len()
}
