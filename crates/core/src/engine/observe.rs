//! What did someone write, whether or not they asked?

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;

use super::learn::{CaughtUp, Incarnation, catch_up, check_missing, rewound, successor};
use super::model::{
    Change, Commit, EngineError, Environment, Event, Head, LastValue, Observation, OpenPatch, Passed, State, Told,
    VERSION_OF_THE_DELETED, Write,
};
use super::read::{Difference, Inputs, LinedUp, Sides, carried_patches, marks, missed, pinned_before};
use super::record;
use super::tree::{ROOT, SiteId, Tree};
use super::watched::Watched;
use super::writers::{Writer, forget_writers};
use crate::document::{Text, Value};
use crate::policy::Policy;
use crate::policy::expression::within_budget;

/// Limit (what is stored): Fields that the event of an observed creation shows: {}. The rest are left out.
const MOST_FIELDS_OF_A_CREATION: usize = 100;

/// The version that is known, if the observer has asked to be told that its observation is older.
pub fn newer_than(head: &Head, observation: &Observation) -> Option<i64> {
    let observed = &head.observed;
    let is_deleted = !observation.uid.is_empty() && observed.is_deleted && observed.uid == observation.uid;
    let known = if is_deleted { VERSION_OF_THE_DELETED } else { observed.version.max(head.versions.read) };
    (observation.asks_if_older && observation.after.is_some() && observation.version < known).then_some(known)
}

/// Records an observation. `None` if it is not news, or changes no field.
pub fn observe(
    stored: &State,
    policy: &Policy,
    observation: &Observation,
    environment: Environment<'_>,
) -> Result<Option<Commit>, EngineError> {
    if !observation.went_back {
        return record_news(stored, policy, observation, environment);
    }
    let (state, event) = rewound(stored, observation.version);
    let mut commit =
        record_news(&state, policy, observation, environment)?.unwrap_or(Commit { state, events: Vec::new() });
    commit.events.insert(0, event);
    Ok(Some(commit))
}

fn record_news(
    stored: &State,
    policy: &Policy,
    observation: &Observation,
    environment: Environment<'_>,
) -> Result<Option<Commit>, EngineError> {
    if !stored.head.observed.is_news(observation, environment.now) || newer_than(&stored.head, observation).is_some() {
        return Ok(None);
    }
    let known = &stored.head.observed;
    if observation.is_listed && known.version == 0 {
        return Ok(None);
    }
    let is_absence = observation.is_listed && observation.after.is_none();
    let is_successor = known.uid != observation.uid && !known.uid.is_empty() && !observation.uid.is_empty();
    let missed_deletion = match is_absence || is_successor {
        true => record_missed_deletion(stored, policy, observation.version, environment)?,
        false => None,
    };
    if is_absence {
        return Ok(missed_deletion);
    }
    let creation = (observation.is_listed && known.uid != observation.uid).then(|| Observation {
        before: None,
        is_listed: false,
        ..observation.clone()
    });
    let from = missed_deletion.as_ref().map_or(stored, |deletion| &deletion.state);
    let written = record_write(from, policy, creation.as_ref().unwrap_or(observation), environment)?;
    let in_turn =
        |first: Commit, then: Commit| Commit { state: then.state, events: [first.events, then.events].concat() };
    Ok(missed_deletion.into_iter().chain(written).reduce(in_turn))
}

/// The resource that was last observed was gone by `version`.
fn record_missed_deletion(
    stored: &State,
    policy: &Policy,
    version: i64,
    environment: Environment<'_>,
) -> Result<Option<Commit>, EngineError> {
    let known = &stored.head.observed;
    if known.is_deleted || known.version == 0 || version <= known.version {
        return Ok(None);
    }
    // With the version that it last had, any later creation is still news.
    let (uid, before) = (known.uid.clone(), Some(Value::empty_object()));
    record_write(
        stored,
        policy,
        &Observation { uid, version: known.version, before, ..Observation::default() },
        environment,
    )
}

fn record_write(
    stored: &State,
    policy: &Policy,
    observation: &Observation,
    environment: Environment<'_>,
) -> Result<Option<Commit>, EngineError> {
    let mut stored = pinned_before(stored, policy, observation.after.as_ref().and(observation.before.as_ref()));
    let known_uid = &stored.head.observed.uid;
    if observation.after.is_none() || (*known_uid != observation.uid && !known_uid.is_empty()) {
        forget_writers(stored.to_mut());
    }
    let mut sides = Sides::new([observation.before.as_ref(), observation.after.as_ref()]);
    if policy.rules.iter().any(|rule| !rule.restrain.is_empty()) {
        sides = sides.with_every_field();
    }
    within_budget(|| {
        let both = sides.inputs(&stored, policy, environment);
        let inputs = &both[1];
        let recorded = match observation.after {
            Some(_) => changed(&both, observation)?,
            None => Some(deleted(inputs, observation)),
        };
        Ok(recorded.map(|(mut state, events)| {
            record::tidy(&mut state, policy, environment.now, None);
            Commit::new(inputs.state(), state, events, &observation.writer)
        }))
    })?
}

/// Whether the managers know of the resource at a later moment than this, or of another one.
fn is_behind(head: &Head, observation: &Observation) -> bool {
    let is_other = (!head.uid.is_empty() && head.uid != observation.uid) || head.replaced_uid == observation.uid;
    (is_other && !observation.uid.is_empty()) || observation.version <= head.versions.read
}

fn changed<'a>(
    inputs: &'a [Inputs<'a>; 2],
    observation: &Observation,
) -> Result<Option<(State, Vec<Event>)>, EngineError> {
    let LinedUp { mut before, after: mut tree, mut changes } = LinedUp::new(inputs, false)?;
    if observation.is_listed {
        changes = missed(&mut before, &mut tree, &inputs[1].state().head.observed);
    }
    // Only versions can show that a list is no older than what the managers have seen.
    let reads_all = observation.is_listed && inputs[1].state().head.versions.read != 0;
    if changes.is_empty() && !reads_all {
        return Ok(None);
    }
    let (mut head, is_creation, now) = (inputs[1].head(), observation.before.is_none(), tree.now());
    let (writer, user) = who(observation, &marks(&changes));
    for Difference { values: [old, new], .. } in &mut changes {
        if !observation.before_writer.is_empty() {
            old.writer.clone_from(&observation.before_writer);
        }
        if !writer.is_empty() {
            new.writer.clone_from(&writer);
        }
        new.user.clone_from(&user);
    }

    // What the target has added to a manager's write is part of it.
    let carried = carried_patches(&head, &mut before, &tree, observation.before_version, &writer);
    let is_managers = if is_creation {
        !carried.is_empty() || head.take_told(Told::CREATION, observation.version)
    } else {
        let is_exact = |patch: &&OpenPatch| patch.version != 0 && patch.manager == writer;
        carried.iter().any(is_exact) || head.is_told_whole(observation, &writer)
    };
    let is_later = |head: &Head, write: &Write| match head.version_of(write) {
        _ if write.has_failed() && write.manager != writer => false,
        // A patch that carries a version can land only on that one.
        Some(sent) if observation.before_version != 0 => observation.before_version == sent,
        Some(sent) => observation.version > sent,
        // Another writer's change may be from before the patch.
        None => write.manager == writer,
    };
    let mut events = Vec::new();
    // Only its confirmation or a read can show whose a creation was.
    let is_current = !is_behind(&head, observation) && !is_creation;
    if is_current {
        events = catch_up_on(&mut tree, &mut head, (&changes, reads_all), is_later);
    }
    if changes.is_empty() && events.is_empty() {
        return Ok(None);
    }

    let (mut by_writer, mut of_managers) = (BTreeMap::<&Text, Vec<_>>::new(), HashSet::default());
    for change in &changes {
        let is_known = !is_creation && is_known(&tree, &mut head, change.site, observation.version, is_later);
        if is_known || is_managers {
            of_managers.extend(is_wished(&tree, change.site).then_some(change.site));
            continue;
        }
        let LastValue { writer, user, .. } = &change.values[1];
        Writer([writer, user]).note_sent(&mut tree, change);
        note_writer(&mut tree, change, is_current);
        let shown = if change.site == ROOT { Change::creation() } else { change.change() };
        by_writer.entry(if is_creation { &changes[0].values[1].writer } else { writer }).or_default().push(shown);
    }
    for (writer, mut changes) in by_writer {
        changes.truncate(if is_creation { 1 + MOST_FIELDS_OF_A_CREATION } else { usize::MAX });
        events.push(Event::outside_change_by(writer, &user, changes));
    }

    head.forget_told_up_to(observation.version);
    let observed = Arc::make_mut(&mut head.observed);
    observed.advance(observation, now);
    observed.note_user(&user, &writer);
    let watched = Watched { observation, policy: tree.policy, environment: tree.environment };
    if is_creation {
        let creator = LastValue { writer: changes[0].values[1].writer.clone(), user, ..LastValue::default() };
        watched.note_creation_or_deletion(&mut head, creator);
    } else {
        watched.note_changes(&mut head, [&before, &tree], changes, |site| of_managers.contains(&site));
    }
    Ok(Some((State { head, fields: tree.fields() }, events)))
}

/// Brings the managers' records of the changed fields up to date. The others may be older than the managers know them,
/// and stay, unless it `reads_all`: then it also tells what has become of those.
fn catch_up_on(
    tree: &mut Tree<'_>,
    head: &mut Head,
    (changes, reads_all): (&[Difference], bool),
    is_later: impl Fn(&Head, &Write) -> bool,
) -> Vec<Event> {
    let mut is_changed = vec![false; tree.len()];
    changes.iter().flat_map(|change| tree.subtree(change.site)).for_each(|id| is_changed[id] = true);
    let mut is_read = is_changed.clone();
    // An observer may leave out whole parts, such as `status`.
    let parts = tree[ROOT].children.iter().filter(|part| reads_all && tree[**part].live.is_some());
    parts.flat_map(|part| tree.subtree(*part)).for_each(|id| is_read[id] = true);

    let CaughtUp { landed: mut events, outside } = catch_up(tree, head, |id| is_read[id], is_later);
    for (writer, found) in outside {
        let untold = Vec::from_iter(found.into_iter().filter(|(id, _)| !is_changed[*id]).map(|(_, change)| change));
        events.extend((!untold.is_empty()).then(|| Event::outside_change(&writer, untold)));
    }
    events
}

/// Whether some manager wants what the field now has.
fn is_wished(tree: &Tree<'_>, id: SiteId) -> bool {
    let is_removed_by_rule =
        tree[id].live.is_none() && tree[id].shape.rules().any(|(_, rule)| rule.mode.removes() || rule.prunes);
    is_removed_by_rule || tree[id].entries().iter().any(|entry| entry.is_active() && tree.shows(id, entry.declared()))
}

/// The writer and the user, as far as the observer or a review of the write can tell.
fn who(observation: &Observation, marks: &[i64]) -> (Text, Text) {
    let passed = Passed::that_made(&observation.passed, marks, &observation.writer);
    let writer = passed.filter(|_| observation.writer.is_empty()).map_or(&observation.writer, |passed| &passed.writer);
    (writer.clone(), passed.map_or(&observation.user, |passed| &passed.user).clone())
}

/// Whether the history has this change already, or will once its manager's write has landed.
fn is_known(
    tree: &Tree<'_>,
    head: &mut Head,
    id: SiteId,
    version: i64,
    is_later: impl Fn(&Head, &Write) -> bool,
) -> bool {
    let is_awaited = |write: &Write| write.is_open() && is_later(head, write) && tree.shows(id, write.value.as_ref());
    tree[id].writes().iter().any(is_awaited) || head.take_told(tree.mark_of(id, tree.observe(id).as_ref()), version)
}

/// A late observation names the writer only of a value that still stands.
fn note_writer(tree: &mut Tree<'_>, change: &Difference, is_current: bool) {
    let (id, now) = (change.site, tree.now());
    let Some(field) = tree[id].field.as_deref().filter(|_| id != ROOT && tree[id].in_flight.is_none()) else { return };
    if !field.is_declared() && field.has_writers() {
        tree.field_mut(id).seen = tree.observe(id);
    } else if !is_current && !tree.shows(id, field.seen.as_ref()) {
        return;
    }
    tree.field_mut(id).note_write(&change.values[1].writer, &change.values[1].user, Some(now));
}

fn deleted(inputs: &Inputs<'_>, observation: &Observation) -> (State, Vec<Event>) {
    let (state, now) = (inputs.state(), inputs.environment.now);
    let is_own = !observation.uid.is_empty() && state.head.uid == observation.uid;
    let (writer, user) = who(observation, &[Difference::of_resource().mark()]);
    let is_over = (!observation.uid.is_empty() && state.head.replaced_uid == observation.uid)
        || (state.head.uid.is_empty() && observation.version < state.head.versions.read);
    let (mut state, mut events) = match check_missing(state, inputs.policy, inputs.environment) {
        _ if is_over => (state.clone(), Vec::new()),
        Incarnation::New(after, landed) if is_own || state.head.uid.is_empty() => (*after, vec![landed]),
        _ if is_own => (State { head: successor(&state.head, Text::default()), fields: Vec::new() }, Vec::new()),
        // Without a uid, what the managers have declared may be for the next resource of this name.
        Incarnation::New(..) | Incarnation::Same | Incarnation::Replaced => (state.clone(), Vec::new()),
    };
    if !state.head.take_told(Told::DELETION, observation.version) {
        events.push(Event::outside_change_by(&writer, &user, vec![Change::deletion()]));
    }
    Arc::make_mut(&mut state.head.observed).advance(observation, now);
    let watched = Watched { observation, policy: inputs.policy, environment: inputs.environment };
    watched.note_creation_or_deletion(&mut state.head, LastValue { writer, user, ..LastValue::default() });
    (state, events)
}
