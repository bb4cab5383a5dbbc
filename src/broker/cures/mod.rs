//! For each writer that could win a resource's fights: what to change, and whether that would bind the losers.

mod rule;
mod source;

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use super::gates::Gap;
use crate::document::{Path, Segment, Value};
use crate::engine::known_writers::{is_autoscaler, is_control_plane, is_control_plane_manager};
use crate::engine::{Fight, Head, ResourceKey, Side};
use crate::policy::{Policy, TERRAFORM_PREFIX, with_rule};
use rule::{Award, Settled};

/// Beyond this many of one resource's fights, the cures of the others show once these have ended.
const MOST_FIGHTS: usize = 200;
const MOST_FIXES: usize = 10;

#[derive(Default)]
pub struct Cure {
    /// Empty if it is not known.
    pub winner: String,
    pub source_fixes: Vec<String>,
    /// Empty if none could work, or another rule says it already.
    pub exception: String,
    pub is_in_force: bool,
    pub is_binding: bool,
    pub notes: Vec<String>,
}

/// One resource, and what is known beside its fights.
pub struct Case<'a> {
    pub key: &'a ResourceKey,
    /// With its exceptions.
    pub policy: &'a Policy,
    pub head: &'a Head,
    /// The text of the one for exactly this resource.
    pub exception: Option<&'a str>,
    pub gap: Option<&'a Gap>,
}

/// One fight, as one of its sides would have it end.
struct Ending<'a> {
    fight: &'a Fight,
    winner: &'a Side,
    losers: Vec<&'a Side>,
}

impl<'a> Ending<'a> {
    /// Someone who has changed the field once is no loser, unless only the winner has set it back.
    fn new(fight: &'a Fight, winner: &'a Side) -> Self {
        let others = || fight.sides.iter().filter(|side| !std::ptr::eq(*side, winner));
        let fighting = Vec::from_iter(others().filter(|side| side.set_backs.fought.is_some()));
        Self { fight, winner, losers: if fighting.is_empty() { others().collect() } else { fighting } }
    }

    fn path(&self) -> &'a Path {
        &self.fight.path
    }

    fn removes_item(&self) -> bool {
        self.winner.last.shown.is_none() && self.path().segments().last().is_some_and(Segment::is_item)
    }
}

impl Case<'_> {
    pub fn cures(&self, fights: &[Fight]) -> Vec<Cure> {
        let mut by_winner = IndexMap::<_, Vec<_>>::new();
        for fight in fights.iter().take(MOST_FIGHTS) {
            for side in &fight.sides {
                by_winner.entry(fight.name_of(side)).or_default().push(Ending::new(fight, side));
            }
        }
        by_winner.sort_keys();
        by_winner.into_iter().map(|(winner, endings)| self.cure(winner, &endings)).collect()
    }

    fn cure(&self, winner: String, endings: &[Ending<'_>]) -> Cure {
        let (mut notes, mut fixes) = (IndexSet::new(), IndexSet::new());
        let (mut awards, mut settled) = (IndexMap::<Award, Vec<&Path>>::new(), Vec::<Settled>::new());
        let mut is_binding = true;
        for ending in endings {
            let mut losers = Vec::new();
            for loser in &ending.losers {
                fixes.extend(source::fixes(self.key, ending, loser));
                match self.why_unbindable(ending, loser) {
                    Some(why) => drop(notes.insert(why)),
                    None => losers.push(*loser),
                }
            }
            // A rule that binds only some would not end the fight.
            if losers.is_empty() || losers.len() < ending.losers.len() {
                is_binding = false;
                continue;
            }
            let outsiders =
                BTreeSet::from_iter(losers.iter().filter(|side| !self.asks(side)).map(|side| side.last.name()));
            is_binding &= outsiders.is_empty() || self.gap.is_none();
            notes.extend(losers.iter().map(|loser| self.what_binds(loser)));
            match rule::award(self.policy, ending, outsiders) {
                Ok(award) => awards.entry(award).or_default().push(ending.path()),
                Err(by) => settled.push(by),
            }
        }
        if fixes.len() > MOST_FIXES {
            notes.insert("The other fields need the same at the source.".to_owned());
        }
        let costs = awards.keys().filter_map(Award::cost);
        let notes = settled.iter().map(Settled::sentence).chain(notes).chain(costs).collect::<IndexSet<_>>();
        let exception = match self.exception {
            Some(own) if awards.is_empty() && settled.iter().any(|by| by.is_of_exception) => own.to_owned(),
            _ if awards.is_empty() => String::new(),
            _ => self.exception_with(&awards).unwrap_or_default(),
        };
        Cure {
            winner,
            source_fixes: fixes.into_iter().take(MOST_FIXES).collect(),
            is_in_force: (awards.is_empty() && !settled.is_empty()) || self.exception == Some(&exception),
            exception,
            is_binding,
            notes: notes.into_iter().collect(),
        }
    }

    fn exception_with(&self, awards: &IndexMap<Award, Vec<&Path>>) -> Option<String> {
        let [kind, scope, name] =
            [&self.key.kind, &self.key.scope, &self.key.name].map(|text| Value::from(text.as_str()));
        let scope = if self.key.scope.is_empty() { String::new() } else { format!("scope: {scope}, ") };
        let start =
            self.exception.map_or_else(|| format!("{{kind: {kind}, for: {{{scope}name: {name}}}}}"), str::to_owned);
        awards.iter().try_fold(start, |text, (award, paths)| with_rule(&text, &award.rule(paths)).ok())
    }

    fn asks(&self, side: &Side) -> bool {
        // Terraform declares nothing until a rule covers it, and it is the only writer there with a name.
        let is_terraform = self.is_terraform() && !side.last.writer.is_empty();
        is_terraform || (side.last.deployer.is_empty() && self.head.manager(&side.last.writer).is_some())
    }

    fn is_terraform(&self) -> bool {
        self.key.kind.starts_with(TERRAFORM_PREFIX)
    }

    fn why_unbindable(&self, ending: &Ending<'_>, loser: &Side) -> Option<String> {
        let (name, last) = (ending.fight.name_of(loser), &loser.last);
        let why = if ending.path().is_root() {
            "no rule stops a creation or a deletion".to_owned()
        } else if self.gap == Some(&Gap::NoPolicy) {
            Gap::NoPolicy.to_string()
        } else if self.key.name.contains('*') || name.contains('*') {
            "a rule cannot name what has a `*` in its name".to_owned()
        } else if self.is_terraform() && !self.asks(loser) {
            "the other writer goes straight to the cloud; its audit log has the name".to_owned()
        } else if self.is_terraform() && ending.path().segments().last().is_some_and(Segment::is_item) {
            format!("a rule keeps attributes and not whole blocks, so change {name}'s configuration")
        } else if self.asks(loser) {
            return None;
        } else if name.is_empty() {
            "the other writer leaves no name for a rule to restrain; with the gate, `history` has its user".to_owned()
        } else if ending.winner.last.name().is_empty() && ending.winner.last.shown.is_none() {
            format!(
                "the removal has no name, and may be {name}'s own. The gate would tell; if it is, give the path `fight: ignore`"
            )
        } else if last.name() == ending.winner.last.name() {
            format!("the gate knows both writers as {}", last.name())
        } else if last.is_scaling || is_autoscaler(&last.writer) {
            format!("{name} writes through `scale` or is part of Kubernetes, and no rule restrains that")
        } else if is_control_plane_manager(&last.writer) || is_control_plane(&last.user) {
            format!("{name} is part of Kubernetes, and no rule restrains that")
        } else if ending.removes_item() {
            format!("the gate lets every new list item pass, so {name} would add it again")
        } else if self.gap == Some(&Gap::NeverSent) {
            format!("{name} does not ask the broker, and {}", Gap::NeverSent)
        } else {
            return None;
        };
        Some(format!("No exception can end it: {why}."))
    }

    fn what_binds(&self, loser: &Side) -> String {
        let name = loser.last.name();
        match self.gap {
            _ if self.asks(loser) => format!("{name} asks the broker, so the rule binds it."),
            None if name == "helm" => {
                "The gate binds helm to the rule. Helm 4 also needs --force-conflicts.".to_owned()
            }
            None => format!("The gate binds {name} to the rule."),
            Some(gap) => format!("Nothing binds {name} to the rule yet: it does not ask the broker, and {gap}."),
        }
    }
}
