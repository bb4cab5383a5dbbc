//! The rule that gives a field to the winner of its fight.

use std::collections::BTreeSet;

use super::Ending;
use crate::document::{Path, Pattern, Text, Value};
use crate::engine::known_writers::is_autoscaler;
use crate::engine::name_some;
use crate::policy::{Mode, OnDrop, Policy, Rule};

/// A rule without its paths.
#[derive(PartialEq, Eq, Hash)]
pub struct Award {
    /// Empty for whoever changes the field without a name.
    owner: String,
    mode: &'static str,
    restrain: BTreeSet<String>,
    /// The losers among those.
    outsiders: Vec<String>,
    when: Option<String>,
    keeps_dropped: bool,
}

/// A rule in force that gives the field to the winner already.
pub struct Settled {
    rule: Text,
    path: Path,
    is_conditional: bool,
    pub is_of_exception: bool,
}

impl Settled {
    pub fn sentence(&self) -> String {
        let condition = if self.is_conditional { ", while its `when` holds" } else { "" };
        format!("The rule {} says so already for {}{condition}.", self.rule, self.path)
    }
}

/// `outsiders` are the losers that do not ask.
pub fn award(policy: &Policy, ending: &Ending<'_>, outsiders: BTreeSet<&str>) -> Result<Award, Settled> {
    let (shape, winner) = (policy.root().at(ending.path()), &ending.winner.last);
    let rules = || shape.rules().map(|(_, rule)| rule);
    let is_winners = |rule: &Rule| match &rule.owner {
        Some(owner) => {
            rule.is_owned_by([&winner.writer, &winner.user]) || (is_autoscaler(owner) && is_autoscaler(&winner.writer))
        }
        None => winner.name().is_empty() && !rule.mode.enforces() && !rule.mode.removes(),
    };
    // The gate tells a rule of the autoscaler. A manager that fights one evidently does not.
    let holds = |rule: &Rule| {
        let is_about_autoscaler = |source: &str| source.contains("hasAutoscaler") && is_autoscaler(&winner.writer);
        rule.when
            .as_ref()
            .is_none_or(|when| is_about_autoscaler(when.source()) && outsiders.len() == ending.losers.len())
    };
    let in_force = rules().find(|rule| holds(rule)).filter(|rule| is_winners(rule) && rule.mode.limit().is_none());
    let binds = |rule: &Rule| {
        let is_restrained = |name: &&str| rule.restrains([name, name]);
        outsiders.iter().all(is_restrained) && (rule.mode != Mode::OnChange || winner.shown.is_some())
    };
    if let Some(rule) = in_force.filter(|rule| binds(rule)) {
        return Err(Settled {
            rule: rule.name.clone(),
            path: ending.path().clone(),
            is_conditional: rule.when.is_some(),
            is_of_exception: rule.is_of_exception,
        });
    }

    // The gate cannot tell a rollback in Git from a repeat, and `onChange` sends a value that live lacks.
    let mode = match () {
        () if ending.removes_item() => Mode::Never,
        () if outsiders.is_empty() && winner.shown.is_some() => Mode::OnChange,
        () => Mode::Initial,
    };
    // It takes the place of the winner's rule, so it must bind all whom that did.
    let displaced = rules().filter(|rule| is_winners(rule) && mode.can_restrain());
    let restrained = displaced.flat_map(|rule| &rule.restrain).map(Text::as_str);
    let restrain = BTreeSet::from_iter(restrained.chain(outsiders.iter().copied()).map(str::to_owned));
    Ok(Award {
        owner: in_force.and_then(|rule| rule.owner.as_deref()).unwrap_or(winner.name()).to_owned(),
        mode: if mode == Mode::OnChange && !restrain.is_empty() { Mode::Initial } else { mode }.name(),
        restrain,
        outsiders: outsiders.iter().map(|name| (*name).to_owned()).collect(),
        when: in_force.and_then(|rule| rule.when.as_ref()).map(|when| when.source().to_owned()),
        keeps_dropped: rules().any(|rule| rule.on_drop == Some(OnDrop::Keep)),
    })
}

impl Award {
    /// As YAML.
    pub fn rule(&self, paths: &[&Path]) -> String {
        let paths = Value::list(paths.iter().map(|path| Pattern::from(*path).to_string().into()));
        let mut parts = vec![format!("path: {paths}")];
        parts.extend(self.when.as_deref().map(|when| format!("when: {}", Value::from(when))));
        parts.push(match self.owner.as_str() {
            "" => format!("mode: {}", self.mode),
            owner => format!("owner: {}, others: {}", Value::from(owner), self.mode),
        });
        if !self.restrain.is_empty() {
            parts.push(format!("restrain: {}", Value::list(self.restrain.iter().map(|name| name.as_str().into()))));
        }
        if self.keeps_dropped {
            parts.push("onDrop: keep".to_owned());
        }
        format!("{{{}}}", parts.join(", "))
    }

    pub fn cost(&self) -> Option<String> {
        let losers = name_some(self.outsiders.iter());
        (!losers.is_empty()).then(|| format!("Later edits of the field by {losers} are kept out too, even a rollback."))
    }
}
