//! Ways to step in: holds, release, transfer and forgetting. None needs a policy, and each
//! gives `None` if it would change nothing.

use std::sync::Arc;

use crate::document::{Pattern, PatternSet, Text};
use crate::engine::model::{
    Change, Commit, EngineError, Entry, Event, EventKind, Field, FieldValue, Hold, SetBacks, State, Time, format_time,
    name_changes, name_some,
};

/// Limit (what is stored): Held paths of one resource: {}. The error is `LIMIT_EXCEEDED`.
pub const MAX_HELD_PATHS: usize = 1_000;

fn name_paths(paths: &[Pattern]) -> String {
    let names: Vec<_> = paths
        .iter()
        .map(|path| if *path == Pattern::everything() { "the whole resource".to_owned() } else { path.to_string() })
        .collect();
    name_some(names.iter().map(String::as_str))
}

fn changes_of(paths: &[Pattern]) -> Vec<Change> {
    paths.iter().map(|path| Change { path: path.clone(), ..Change::default() }).collect()
}

fn commit(old: &State, mut new: State, event: Event) -> Commit {
    new.fields.retain(|field| !field.is_empty());
    let manager = event.manager.clone();
    Commit::new(old, new, vec![event], &manager)
}

/// Takes a hold, which replaces its holder's earlier holds on the same paths. It stays with the items that
/// those were pinned to.
pub fn hold(state: &State, mut hold: Hold) -> Result<Commit, EngineError> {
    let (mut new, mut pins) = (state.clone(), Vec::new());
    let holds = &mut new.head.holds;
    holds
        .iter_mut()
        .filter(|old| old.holder == hold.holder && old.is_active(hold.since))
        .for_each(|old| pins.extend(old.renew(&hold.paths)));
    hold.pins = pins;
    holds.retain(|old| old.is_active(hold.since) && !old.paths.is_empty());
    if holds.iter().chain([&hold]).map(|hold| hold.paths.len()).sum::<usize>() > MAX_HELD_PATHS {
        return Err(EngineError::TooManyHolds(MAX_HELD_PATHS));
    }
    for other in holds.iter().filter(|other| other.holder != hold.holder) {
        if let Some(path) = hold.patterns().find(|path| other.patterns().any(|held| held.overlaps(path))) {
            let holder = other.holder.clone().unwrap_or_default();
            return Err(EngineError::HoldOverlaps {
                path: path.to_string(),
                holder,
                until: other.until,
                because: other.because.clone(),
            });
        }
    }
    let holder = hold.holder.clone().unwrap_or_default();
    let summary =
        format!("{holder} holds {} until {}: {}", name_paths(&hold.paths), format_time(hold.until), hold.because);
    let event = Event::new(EventKind::Hold, &holder, summary, changes_of(&hold.paths));
    holds.push(hold);
    Ok(commit(state, new, event))
}

/// Ends `holder`'s holds on what `paths` include.
pub fn lift(state: &State, holder: &str, paths: &[Pattern], now: Time) -> Option<Commit> {
    let mut new = state.clone();
    let (wanted, mut lifted) = (PatternSet::from_iter(paths), Vec::new());
    for hold in new.head.holds.iter_mut().filter(|hold| hold.holder.as_deref() == Some(holder) && hold.is_active(now)) {
        lifted.extend(hold.end(|held| wanted.includes(held)));
    }
    new.head.holds.retain(|hold| !hold.paths.is_empty());
    new.forget_freed_wants();
    let summary = format!("the hold of {holder} on {} was lifted", name_paths(&lifted));
    (!lifted.is_empty()).then(|| commit(state, new, Event::new(EventKind::Lift, holder, summary, changes_of(&lifted))))
}

/// Ends a manager's claims and declarations under `paths`, with no patch. Its last-applied stays.
pub fn release(state: &State, manager: &str, paths: &[Pattern], now: Time) -> Option<Commit> {
    let mut new = state.clone();
    let (released, mut changes) = (PatternSet::from_iter(paths), Vec::new());
    let is_released =
        |field: &Field| field.entry(manager).is_some_and(Entry::is_active) && released.covers(&field.path);
    for field in new.fields.iter_mut().filter(|field| is_released(field)).map(Arc::make_mut) {
        let change = Change::at(&field.path);
        let entry = field.entry_mut(manager)?;
        changes.push(Change { before: entry.declared().map(FieldValue::shown), ..change });
        entry.release(now);
    }
    let is_trace = |field: &Field| {
        field.removal(manager).is_some()
            || field.writes.iter().any(|write| write.manager == manager && write.has_failed())
    };
    for field in
        new.fields.iter_mut().filter(|field| is_trace(field) && released.covers(&field.path)).map(Arc::make_mut)
    {
        field.removals.retain(|removal| removal.manager != manager);
        field.writes.retain(|write| write.manager != manager || !write.has_failed());
    }
    new.resolve_takeovers(now);
    for (path, side) in Arc::make_mut(&mut new.head.contests).sides_mut() {
        if side.is_manager(manager) && released.covers(path) && state.head.manager(manager).is_some() {
            side.set_backs = SetBacks::default();
        }
    }
    if paths.contains(&Pattern::everything()) {
        new.head.refusals.retain(|refusal| refusal.manager != manager);
        new.head.managers.iter_mut().filter(|known| known.name == manager).for_each(|known| known.overrides.clear());
    }
    let summary = format!(
        "{manager} was released from {}",
        if changes.is_empty() { "the resource".to_owned() } else { name_changes(&changes) }
    );
    (new != *state).then(|| commit(state, new, Event::new(EventKind::Release, manager, summary, changes)))
}

/// Passes all that is stored about `from` to `to`.
pub fn transfer(state: &State, from: &str, to: &Text) -> Option<Commit> {
    let mut new = state.clone();
    let rename = |name: &mut Text| {
        if name == from {
            name.clone_from(to);
        }
    };
    let mut changes = Vec::new();
    let is_named = |field: &Field| field.clone().names_mut().any(|name| name == from);
    for field in new.fields.iter_mut().filter(|field| is_named(field) && from != to) {
        let field = Arc::make_mut(field);
        if let Some((old, own)) = field.entry(from).zip(field.entry(to)) {
            // The new name's own record is the fresher one, unless the old name's has more to it.
            let keeps_old =
                (!own.has_claim() && (old.has_claim() || own.last_applied().is_none())) || own.declared().is_none();
            field.entries.retain(|entry| entry.manager != if keeps_old { to.as_str() } else { from });
            changes.extend((!keeps_old).then(|| Change::at(&field.path)));
        }
        changes.extend(field.entry(from).map(|_| Change::at(&field.path)));
        let has_own_removal = field.removal(to).is_some();
        field.removals.retain(|removal| removal.manager != from || !has_own_removal);
        field.names_mut().for_each(rename);
    }
    let head = &mut new.head;
    if let Some(old) =
        head.managers.iter().position(|manager| manager.name == from && from != to).map(|at| head.managers.remove(at))
    {
        let heir = head.manager_mut(to);
        heir.has_adopted |= old.has_adopted;
        heir.has_created |= old.has_created;
        heir.deployed_at = old.deployed_at.or(heir.deployed_at);
        heir.sets.extend(old.sets);
        heir.sets.sort_unstable();
        heir.sets.dedup();
        let unknown: Vec<_> = old
            .generations
            .into_iter()
            .filter(|(source, _)| heir.generations.iter().all(|(known, _)| known != source))
            .collect();
        heir.generations.extend(unknown);
        if heir.overrides.is_empty() {
            heir.overrides = old.overrides;
        }
    }
    head.holds.iter_mut().filter_map(|hold| hold.holder.as_mut()).for_each(rename);
    head.patches.iter_mut().for_each(|patch| rename(&mut patch.manager));
    Arc::make_mut(&mut head.contests).sides_mut().for_each(|(_, side)| rename(&mut side.last.writer));
    head.refusals.retain(|refusal| refusal.manager != from);
    let summary = format!("all that was stored about {from} passed to {to}");
    (new != *state).then(|| commit(state, new, Event::new(EventKind::Transfer, from, summary, changes)))
}

/// Forgets all about a resource but its history. Every manager then adopts it again.
pub fn forget(state: &State) -> Option<Commit> {
    let event = Event::new(
        EventKind::Forget,
        "",
        "the resource was forgotten: its claims, holds and last-applied values are gone".to_owned(),
        Vec::new(),
    );
    (*state != State::default()).then(|| commit(state, State::default(), event))
}

/// Takes the holds that have run out of `commit`, and tells of each that `old` had.
pub fn note_expired_holds(old: &State, commit: &mut Commit, now: Time) {
    commit.state.head.holds.retain(|hold| hold.is_active(now));
    let events = old.head.holds.iter().filter(|hold| !hold.is_active(now)).map(|hold| {
        let holder = hold.holder.clone().unwrap_or_default();
        let summary =
            format!("the hold of {holder} on {} expired at {}", name_paths(&hold.paths), format_time(hold.until));
        Event::new(EventKind::HoldExpired, &holder, summary, changes_of(&hold.paths))
    });
    commit.events.splice(..0, events);
}
