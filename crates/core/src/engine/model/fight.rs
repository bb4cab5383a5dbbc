//! How each fight over a resource stands. That comes from what has happened, and never from the text of a policy.

use std::sync::Arc;

use chrono::TimeDelta;
use foldhash::HashMap;

use super::{Contest, Reason, Side, State, Time};
use crate::document::Path;
use crate::policy::FightTerms;

/// Limit (what is stored): How long a fight that is over stays on record: {}.
const MEMORY: TimeDelta = TimeDelta::days(7);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fight {
    pub path: Path,
    pub since: Time,
    /// The latest set-back.
    pub at: Time,
    /// It is going on until then.
    pub until: Time,
    /// Those whom the gate or the broker keeps from a value that they still want.
    pub kept: Vec<String>,
    /// By name.
    pub sides: Vec<Side>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FightStage {
    GoingOn,
    HeldOff,
    Over,
}

impl Fight {
    pub fn stage(&self, now: Time) -> FightStage {
        if now < self.until {
            FightStage::GoingOn
        } else if self.kept.is_empty() {
            FightStage::Over
        } else {
            FightStage::HeldOff
        }
    }

    /// A side's name. It has the deployer's stamp where only that tells two sides apart.
    pub fn name_of(&self, side: &Side) -> String {
        let (name, deployer) = (side.last.name(), &side.last.deployer);
        let is_shared = self.sides.iter().filter(|other| other.last.name() == name).count() > 1;
        if is_shared && !deployer.is_empty() { format!("{name}/{deployer}") } else { name.to_owned() }
    }
}

/// Since when each writer has been kept from its value at each path.
type KeptSince<'s> = HashMap<(&'s Path, &'s str), Time>;

impl State {
    /// Those that are over too, in the order of their paths.
    pub fn fights(&self) -> Vec<Fight> {
        let contests = &self.head.contests.0;
        if !contests.values().any(Contest::has_fought) {
            return Vec::new();
        }
        let kept = self.kept_since();
        let mut fights = Vec::from_iter(contests.iter().filter_map(|(path, contest)| fight(path, contest, &kept)));
        fights.sort_by_cached_key(|fight| fight.path.to_string());
        fights
    }

    fn kept_since(&self) -> KeptSince<'_> {
        let wants = self.head.observed.wants.iter().map(|want| ((&want.path, want.writer.as_str()), want.since));
        let wishes = self.fields.iter().flat_map(|field| {
            let kept = field.entries.iter().filter(|entry| entry.standing.unmet.is_some_and(Reason::gives_way));
            kept.map(|entry| ((&field.path, entry.manager.as_str()), entry.since))
        });
        wants.chain(wishes).collect()
    }

    pub fn forget_old_contests(&mut self, now: Time, terms: FightTerms) {
        let is_old = |contest: &Contest| {
            let memory = if contest.has_fought() { MEMORY.max(terms.within) } else { terms.within };
            contest.at() + memory <= now && contest.sides.iter().all(|side| side.set_backs.rested_at <= now)
        };
        if self.head.contests.0.values().any(is_old) {
            let mut standing = self.fights();
            standing.retain(|fight| fight.stage(now) != FightStage::Over);
            let stands = |path: &Path| standing.iter().any(|fight| fight.path == *path);
            Arc::make_mut(&mut self.head.contests).0.retain(|path, contest| !is_old(contest) || stands(path));
        }
    }
}

fn fight(path: &Path, contest: &Contest, kept: &KeptSince<'_>) -> Option<Fight> {
    let fought = || contest.sides.iter().filter_map(|side| Some((side, side.set_backs.fought?)));
    let (_, latest) = fought().max_by_key(|(_, fought)| fought.until)?;
    // An earlier fight over the field, between other writers, is no part of this one.
    let since = fought().filter(|(_, fought)| fought.until >= latest.since).map(|(_, fought)| fought.since).min()?;
    let mut sides = Vec::from_iter(contest.sides.iter().filter(|side| side.at >= since).cloned());
    sides.sort_by(|a, b| (a.last.name(), &a.last.deployer).cmp(&(b.last.name(), &b.last.deployer)));

    let kept_since = |side: &Side| kept.get(&(path, side.last.name())).copied();
    let first_kept = sides.iter().filter_map(kept_since).min();
    // The winner may set the field back once more after the loser was stopped.
    let goes_on = |side: &Side| {
        let has_gone_on = |stopped| side.set_backs.before_latest().is_some_and(|at| at > stopped);
        kept_since(side).is_none() && first_kept.is_none_or(has_gone_on)
    };
    let at = fought().filter_map(|(side, _)| side.set_backs.latest()).max().unwrap_or(since);
    Some(Fight {
        path: path.clone(),
        since,
        at,
        until: fought().filter(|(side, _)| goes_on(side)).map(|(_, fought)| fought.until).max().unwrap_or(at),
        kept: sides.iter().filter(|side| kept_since(side).is_some()).map(|side| side.last.name().to_owned()).collect(),
        sides,
    })
}
