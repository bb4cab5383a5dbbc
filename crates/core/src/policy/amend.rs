//! Writes the policy that gives the fields of a fight to one of its writers.

use super::extends;
use crate::document::yaml::{self, Content, Member, Mistake, Node};
use crate::document::{Path, Pattern, Value};

/// Who is to have which fields of which resource.
pub struct Award<'a> {
    pub scope: &'a str,
    pub name: &'a str,
    pub paths: &'a [Path],
    /// Empty for whoever changes them without calling the broker.
    pub winner: &'a str,
    pub losers: &'a [&'a str],
}

/// `policy` with a first rule for that resource alone. Its comments are lost.
pub fn with_award(policy: &str, award: &Award<'_>) -> Result<String, Mistake> {
    let Award { scope, name, paths, winner, losers } = *award;
    let when = format!("name == {} && scope == {}", Value::from(name), Value::from(scope));
    let paths = Value::list(paths.iter().map(|path| Pattern::from(path).to_string().into()));
    let whose = if winner.is_empty() {
        "mode: onChange".to_owned()
    } else {
        format!("owner: {}, others: onChange", Value::from(winner))
    };
    let losers = Value::list(losers.iter().map(|name| Value::from(*name)));
    let whose = if losers.is_empty_container() { whose } else { format!("{whose}, restrain: {losers}") };
    let mut rules = yaml::parse_one(&format!("[{{path: {paths}, when: {}, {whose}}}]", Value::from(when)), "rule")?;
    let mut policy = yaml::parse_one(policy, "policy")?;
    if let (Content::Map(members), Content::List(all)) = (&mut policy.content, &mut rules.content) {
        for earlier in members.extract_if(.., |member| member.key == "rules") {
            // An earlier award of the same fields would never apply again.
            let subject = |rule: &Node| ["path", "when"].map(|key| rule.get(key).map(Node::value));
            let own = all.first().map(subject);
            all.extend(
                earlier.node.items().unwrap_or_default().iter().filter(|rule| Some(subject(rule)) != own).cloned(),
            );
        }
        members.push(Member { key: "rules".into(), at: rules.at, node: rules });
    }
    Ok(extends::text(&policy))
}
