//! `rules`: who decides.

use std::sync::LazyLock;

use super::Mode;
use super::expression::Expression;
use super::keys;
use super::load::Reader;
use crate::document::yaml::Node;
use crate::document::{Pattern, Text};

const DECIDING: [&str; 5] = ["mode", "owner", "precedence", "onDrop", "prune"];

/// Decides the fields at and below its paths, while its condition holds.
#[derive(Debug)]
pub struct Rule {
    /// Its `name`, or else its place, such as `rules[2]`.
    pub name: Text,
    pub paths: Vec<Pattern>,
    pub when: Option<Expression>,
    /// The mode for everyone but the owner.
    pub mode: Mode,
    pub owner: Option<Text>,
    pub precedence: Vec<Text>,
    pub on_drop: Option<OnDrop>,
    /// What no manager declares is removed from the objects and lists that its paths name.
    pub prunes: bool,
    /// The writers whom its mode binds although they do not ask. `*` is all of them.
    pub restrain: Vec<Text>,
    pub because: Option<Text>,
    /// Set-backs of its fields make no fight.
    pub ignores_fights: bool,
    /// False if that is all it says, so that it leaves its fields to the rules after it.
    pub decides: bool,
    pub is_of_exception: bool,
}

/// What becomes of a field that its manager stops declaring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnDrop {
    Remove,
    Keep,
    Restore,
}

/// Whether `name`, as a policy or a grant writes it, means `manager`: itself or any name below it.
pub fn names_manager(name: &str, manager: &str) -> bool {
    manager.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Rule {
    /// What decides a field with the trait `readOnly`.
    pub(super) fn read_only() -> &'static Self {
        static RULE: LazyLock<Rule> = LazyLock::new(|| Rule {
            name: "readOnly".into(),
            paths: Vec::new(),
            when: None,
            mode: Mode::Never,
            owner: None,
            precedence: Vec::new(),
            on_drop: None,
            prunes: false,
            restrain: Vec::new(),
            because: Some("the target sets it".into()),
            ignores_fights: false,
            decides: true,
            is_of_exception: false,
        });
        &RULE
    }

    pub fn mode_for(&self, manager: &str) -> Mode {
        if self.owner.as_ref().is_some_and(|owner| names_manager(owner, manager)) { Mode::Enforce } else { self.mode }
    }

    pub fn is_owned_by(&self, names: [&str; 2]) -> bool {
        self.owner.as_ref().is_some_and(|owner| names.iter().any(|name| names_manager(owner, name)))
    }

    /// `names` are a writer's own and its user's.
    pub fn restrains(&self, names: [&str; 2]) -> bool {
        let is_named = |named: &Text| named == "*" || names.iter().any(|name| names_manager(named, name));
        self.restrain.iter().any(is_named) && !self.is_owned_by(names)
    }

    /// Whether this is `enforce` with no owner.
    pub fn is_plain_enforce(&self) -> bool {
        self.mode.enforces()
    }

    /// Whether a value stays, or comes back, when its manager stops declaring it.
    pub fn keeps_dropped(&self) -> bool {
        matches!(self.on_drop, Some(OnDrop::Keep | OnDrop::Restore))
    }

    /// Whether `precedence` lets `manager` take a field from `holder`.
    pub fn outranks(&self, manager: &str, holder: &str) -> bool {
        let rank = |who| self.precedence.iter().position(|name| names_manager(name, who)).unwrap_or(usize::MAX);
        rank(manager) < rank(holder)
    }

    pub(super) fn read(reader: &mut Reader, place: usize, node: &Node) -> Self {
        let keys_are_known = reader.known_keys(node, keys::RULE);
        let listed = node.get("path").map(Node::one_or_many).unwrap_or_default();
        if listed.is_empty() && keys_are_known {
            reader.error(node.mistake("a rule needs a `path`; write \"**\" for the whole resource"));
        }
        let paths = listed.iter().filter_map(|path| reader.path(path)).collect();
        let owner = node.get("owner").and_then(|owner| reader.name(owner));
        let mode = reader.get(node, "mode", |mode| mode.choice(Mode::NAMED));
        let for_others: Vec<_> = Mode::NAMED.iter().copied().filter(|(_, mode)| mode.suits_others()).collect();
        let others = reader.get(node, "others", |others| others.choice(&for_others));
        let drops = [("remove", OnDrop::Remove), ("keep", OnDrop::Keep), ("restore", OnDrop::Restore)];
        let ranked = node.get("precedence").map(Node::one_or_many).unwrap_or_default();
        let restrained = node.get("restrain").map(Node::one_or_many).unwrap_or_default();
        let ignores_fights = reader.get(node, "fight", |fight| fight.choice(&[("ignore", ())])).is_some();
        let rule = Self {
            name: node.get("name").and_then(|name| reader.name(name)).unwrap_or_else(|| {
                format!("{}rules[{place}]", if reader.is_exception { "exception." } else { "" }).into()
            }),
            paths,
            when: reader.expression(node, "when"),
            mode: if owner.is_some() { others.unwrap_or(Mode::Initial) } else { mode.unwrap_or(Mode::Enforce) },
            owner,
            precedence: ranked.iter().filter_map(|name| reader.name(name)).collect(),
            on_drop: reader.get(node, "onDrop", |on_drop| on_drop.choice(&drops)),
            prunes: reader.get(node, "prune", Node::boolean) == Some(true),
            restrain: restrained.iter().filter_map(|name| reader.name(name)).collect(),
            ignores_fights,
            decides: !ignores_fights || DECIDING.iter().any(|key| node.get(key).is_some()),
            is_of_exception: reader.is_exception,
            because: reader.get(node, "because", Node::text).map(|because| because.trim().trim_end_matches('.').into()),
        };
        let has_owner = node.get("owner").is_some();
        for (key, is_wrong, problem) in [
            ("mode", has_owner, "`mode` cannot be combined with `owner`; write `others` for everyone but the owner"),
            (
                "restrain",
                !rule.mode.can_restrain(),
                "`restrain` works only with `initial`, `onChange`, `atLeast` or `atMost`, as `mode` or `others`",
            ),
            (
                "restrain",
                rule.restrain.iter().any(|name| name.contains('*') && name != "*"),
                "`restrain` takes whole names, or \"*\" for every writer",
            ),
            (
                "fight",
                rule.when.is_some(),
                "`fight` cannot be combined with `when`; put the rule in an exception instead",
            ),
            (
                "onDrop",
                rule.is_of_exception && rule.on_drop == Some(OnDrop::Restore),
                "an exception cannot restore, as its kind's policy may come to call the field sensitive",
            ),
            ("others", !has_owner, "`others` needs an `owner`; without one, write `mode`"),
            ("precedence", !rule.is_plain_enforce(), "`precedence` works only with `mode: enforce` and no `owner`"),
            (
                "prune",
                rule.prunes && !rule.is_plain_enforce(),
                "`prune` works only with `mode: enforce` and no `owner`",
            ),
            (
                "prune",
                rule.prunes && rule.keeps_dropped(),
                "`prune` would remove what this `onDrop` leaves; keep one of them",
            ),
        ] {
            if let Some(value) = node.get(key).filter(|_| is_wrong) {
                reader.error(value.mistake(problem));
            }
        }
        rule
    }
}
