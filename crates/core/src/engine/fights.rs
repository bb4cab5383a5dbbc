//! Tells the history when a fight starts, and when it ends.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use super::model::{Change, Commit, Event, EventKind, Fight, FightStage, Side, State, Time, name_changes, name_some};
use crate::document::Path;

/// Adds to `commit` the events of the fights that have started or ended since `old`, as time alone can end one.
pub fn announce(old: &State, commit: &mut Commit, now: Time) {
    let fights = commit.state.fights();
    let (going_on, stopped): (Vec<_>, Vec<_>) = fights.iter().partition(|one| one.stage(now) == FightStage::GoingOn);
    let paths: HashSet<_> = going_on.iter().map(|fight| &fight.path).collect();
    let was_announced = |path: &Path| old.head.contests.0.get(path).is_some_and(|contest| contest.is_announced);

    let started = Vec::from_iter(going_on.iter().copied().filter(|fight| !was_announced(&fight.path)));
    commit.events.extend(start(&started));
    let ended = old.head.contests.0.keys().filter(|path| was_announced(path) && !paths.contains(path));
    commit.events.extend(end(ended.collect(), &stopped));

    let contests = &mut commit.state.head.contests;
    if contests.0.iter().any(|(path, contest)| contest.is_announced != paths.contains(path)) {
        for (path, contest) in &mut Arc::make_mut(contests).0 {
            contest.is_announced = paths.contains(path);
        }
    }
    // Otherwise it would be going on again once the loser stops wanting its value, although nothing was set back.
    for fight in &stopped {
        let lasts = |side: &Side| side.set_backs.fight_until(now).is_some();
        if fight.sides.iter().any(lasts)
            && let Some(contest) = Arc::make_mut(contests).0.get_mut(&fight.path)
        {
            contest.sides.iter_mut().for_each(|side| side.set_backs.end_fight(now));
        }
    }
}

fn start(fights: &[&Fight]) -> Option<Event> {
    let first = fights.first()?;
    let starter = first.sides.iter().filter(|side| side.set_backs.fought.is_some()).max_by_key(|side| side.at)?;
    let name = first.name_of(starter);
    let others = fights.iter().flat_map(|fight| fight.sides.iter().map(|side| fight.name_of(side)));
    let others = others.filter(|other| *other != name);
    let others = BTreeSet::from_iter(others.map(|other| if other.is_empty() { "someone".to_owned() } else { other }));
    let against = if others.is_empty() { String::new() } else { format!(", against {}", name_some(others.iter())) };
    let changes = Vec::from_iter(fights.iter().map(|fight| Change::at(&fight.path)));
    let summary = format!("{name} keeps setting {} back{against}", name_changes(&changes));
    Some(Event::new(EventKind::Fight, &starter.last.writer, summary, changes))
}

fn end(paths: Vec<&Path>, stopped: &[&Fight]) -> Option<Event> {
    let changes = Vec::from_iter(paths.iter().map(|path| Change::at(path)));
    let ended = stopped.iter().filter(|fight| paths.contains(&&fight.path));
    let kept = BTreeSet::from_iter(ended.flat_map(|fight| &fight.kept));
    let how = match kept.is_empty() {
        true => "is over".to_owned(),
        false => format!("is held off, as {} cannot set it back", name_some(kept.into_iter())),
    };
    let summary = format!("the fight over {} {how}", name_changes(&changes));
    (!changes.is_empty()).then(|| Event::new(EventKind::FightEnded, "", summary, changes))
}
