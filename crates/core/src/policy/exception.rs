//! Exceptions: policies with `for`, whose rules come before those of the kind's policy.

use std::sync::Arc;

use super::load::Reader;
use super::{Policy, extends, keys, matcher};
use crate::document::yaml::{self, Content, Member, Mistake, Node};
use crate::document::{Text, Value};

/// With its kind, they are a key in the database.
/// Limit (policies): An exception's scope and name, together: {} bytes. The policy does not load.
const LONGEST_NAMES: usize = 1_500;

/// The resources that an exception is for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    pub scope: Text,
    /// A name, or the start of one followed by `*`.
    pub name: Text,
}

impl Target {
    pub fn prefix(&self) -> Option<&str> {
        self.name.strip_suffix('*')
    }

    pub fn covers(&self, scope: &str, name: &str) -> bool {
        self.scope == scope && self.prefix().map_or(self.name == name, |prefix| name.starts_with(prefix))
    }

    /// Orders the exceptions for one resource: an exact name, and then the longer prefix.
    pub fn breadth(&self) -> impl Ord + use<> {
        self.prefix().map(|prefix| std::cmp::Reverse(prefix.len()))
    }

    pub(super) fn read(reader: &mut Reader, node: &Node) -> Self {
        if reader.known_keys(node, keys::TARGET) && node.get("name").is_none() {
            reader.error(node.mistake("`for` needs a `name`, such as shop/web, or a prefix, such as shop/*"));
        }
        let scope = node.get("scope").filter(|scope| scope.text() != Ok(""));
        let [scope, name] = [scope, node.get("name")].map(|node| node.and_then(|node| reader.name(node)));
        let target = Self { scope: scope.unwrap_or_default(), name: name.unwrap_or_default() };
        if target.prefix().unwrap_or(&target.name).contains('*') || target.scope.contains('*') {
            reader.error(node.mistake("`*` can only end the `name`; write one exception for each scope"));
        }
        if target.scope.len() + target.name.len() > LONGEST_NAMES {
            reader.error(node.mistake("the scope and the name are over the limit of 1,500 bytes together"));
        }
        target
    }
}

impl Policy {
    /// The policy for a resource that has `exceptions`, the narrowest first.
    pub fn with_exceptions(&self, exceptions: &[&Self]) -> Self {
        let (mut rules, mut layers) = (Vec::new(), Vec::new());
        for exception in exceptions {
            rules.extend(exception.rules.iter().cloned());
            layers.push(rules.len());
        }
        rules.extend(self.rules.iter().cloned());
        let all = || exceptions.iter().copied().chain([self]);
        Self {
            matcher: matcher::compile(&self.fields, &rules, &self.update_groups, &self.aliases),
            top_members: self.top_members.clone(),
            reads_now: all().any(|policy| policy.reads_now),
            live_reads: all().flat_map(|policy| policy.live_reads.clone()).collect(),
            resolved: None,
            target: None,
            rules,
            layers,
            kind: self.kind.clone(),
            target_version: self.target_version.clone(),
            version_field: self.version_field.clone(),
            name_field: self.name_field.clone(),
            annotation_prefix: self.annotation_prefix.clone(),
            fields: Arc::clone(&self.fields),
            overrides: Arc::clone(&self.overrides),
            update_groups: Arc::clone(&self.update_groups),
            aliases: self.aliases.clone(),
            conversions: self.conversions.clone(),
            layout: self.layout.clone(),
            secrecy: self.secrecy.clone(),
            ..*self
        }
    }
}

/// The text of `exception` with `rule` first, in place of an earlier one for the same paths. Comments are lost.
pub fn with_rule(exception: &str, rule: &str) -> Result<String, Mistake> {
    let (mut exception, mut rule) = (yaml::parse_one(exception, "exception")?, yaml::parse_one(rule, "rule")?);
    let paths =
        |rule: &Node| Vec::from_iter(rule.get("path").iter().flat_map(|path| path.one_or_many()).map(Node::value));
    let name_of = |rule: &Node| rule.get("name").map(Node::value);
    let earlier = exception.get("rules").and_then(|rules| rules.items().ok()).unwrap_or_default();
    let (replaced, others): (Vec<_>, Vec<_>) = earlier.iter().cloned().partition(|old| paths(old) == paths(&rule));

    // Without a name, each new rule would change what reasons and metrics call the earlier ones.
    let taken = Vec::from_iter(others.iter().filter_map(name_of));
    let mut numbered = (1..).map(|number| Value::from(format!("fight-{number}")));
    let name = replaced.iter().find_map(name_of).or_else(|| numbered.find(|name| !taken.contains(name)));
    let at = rule.at;
    if let Content::Map(members) = &mut rule.content {
        let node = Node { at, content: Content::Scalar(name.unwrap_or_default()) };
        members.insert(0, Member { key: "name".into(), at, node });
    }
    if let Content::Map(members) = &mut exception.content {
        let node = Node { at, content: Content::List([vec![rule], others].concat()) };
        members.retain(|member| member.key != "rules");
        members.push(Member { key: "rules".into(), at, node });
    }
    Ok(extends::text(&exception))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_keeps_its_name_when_another_is_added_or_its_owner_changes() {
        let with = |text: &str, path, owner| with_rule(text, &format!("{{path: [{path}], owner: {owner}}}")).unwrap();
        let both = with(&with("{kind: k, for: {name: n}}", "a", "one"), "b", "one");
        let rules = Policy::load(&with(&both, "a", "two")).0.unwrap().rules;
        let told = rules.iter().map(|rule| format!("{} {}", rule.name, rule.owner.as_ref().unwrap()));
        assert_eq!(Vec::from_iter(told), ["fight-1 two", "fight-2 one"]);
        assert_eq!(with(&both, "b", "one"), both);
    }
}
