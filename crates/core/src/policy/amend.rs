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
    let mut policy = yaml::parse_one(policy, "policy")?;
    let (mut others, mut replaced) = (Vec::new(), None);
    // An earlier award of the same fields would never apply again.
    let subject = [Some(paths.clone()), Some(Value::from(when.as_str()))];
    for rule in policy.get("rules").and_then(|rules| rules.items().ok()).unwrap_or_default() {
        match ["path", "when"].map(|key| rule.get(key).map(Node::value)) == subject {
            true => replaced = replaced.or(name_of(rule)),
            false => others.push(rule.clone()),
        }
    }
    // Without a name, each new award would change what reasons and metrics call the earlier ones.
    let taken = Vec::from_iter(others.iter().filter_map(name_of));
    let mut numbered = (1..).map(|number| Value::from(format!("fight-{number}")));
    let name = replaced.or_else(|| numbered.find(|name| !taken.contains(name))).unwrap_or(Value::Null);
    let rule = format!("[{{name: {name}, path: {paths}, when: {}, {whose}}}]", Value::from(when));
    let mut rules = yaml::parse_one(&rule, "rule")?;
    if let (Content::Map(members), Content::List(all)) = (&mut policy.content, &mut rules.content) {
        all.extend(others);
        members.retain(|member| member.key != "rules");
        members.push(Member { key: "rules".into(), at: rules.at, node: rules });
    }
    Ok(extends::text(&policy))
}

fn name_of(rule: &Node) -> Option<Value> {
    rule.get("name").map(Node::value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_award_keeps_its_name_when_another_is_added_or_its_winner_changes() {
        let award = |policy: &str, name, winner| {
            let paths = &["size".parse().unwrap()];
            with_award(policy, &Award { scope: "", name, paths, winner, losers: &[] }).unwrap()
        };
        let both = award(&award("kind: k", "a", "one"), "b", "one");
        let policy = yaml::parse_one(&award(&both, "a", "two"), "policy").unwrap();
        let rules = policy.get("rules").unwrap().items().unwrap().iter();
        let told = rules.map(|rule| format!("{} {}", name_of(rule).unwrap(), rule.get("owner").unwrap().value()));
        assert_eq!(Vec::from_iter(told), [r#""fight-1" "two""#, r#""fight-2" "one""#]);
        assert_eq!(award(&both, "b", "one"), both);
    }
}
