//! What did someone write, whether or not they asked?

use std::collections::BTreeMap;
use std::sync::Arc;

use super::model::{
    Change, Commit, EngineError, Environment, Event, EventKind, Head, LastValue, Observation, Passed, Proposal, State,
    VERSION_OF_THE_DELETED, Write,
};
use super::read::{
    Difference, Incarnation, Inputs, SiteId, Tree, carried_patches, catch_up, check_missing, differences, marks,
    pinned_before, rewound, successor,
};
use super::record;
use crate::document::{Text, Value};
use crate::policy::Policy;
use crate::policy::expression::within_budget;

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
    let read =
        |live: Option<&Value>| Proposal { desired: Value::empty_object(), live: live.cloned(), ..Proposal::default() };
    let stored = &*pinned_before(stored, policy, observation.after.as_ref().and(Some(&observation.before)));
    let after = read(observation.after.as_ref());
    within_budget(|| {
        let inputs = Inputs::new(stored, policy, &after, environment);
        let recorded = match observation.after {
            Some(_) => changed(
                &Inputs::new(&State::default(), policy, &read(Some(&observation.before)), environment),
                &inputs,
                observation,
            )?,
            None => Some(deleted(&inputs, observation)),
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

fn changed(
    before: &Inputs<'_>,
    inputs: &Inputs<'_>,
    observation: &Observation,
) -> Result<Option<(State, Vec<Event>)>, EngineError> {
    let (mut earlier, mut tree, mut head) = (Tree::new(before)?, Tree::new(inputs)?, inputs.head());
    let mut found = differences(&mut earlier, &mut tree)?;
    if found.is_empty() {
        return Ok(None);
    }
    let (writer, user) = who(observation, &marks(&found));
    for difference in found.iter_mut().filter(|_| !writer.is_empty()) {
        difference.values[1].writer.clone_from(&writer);
    }

    let is_behind = is_behind(&head, observation);
    // What the target has added to a manager's write is part of it.
    let is_managers = head.versions.written.contains(&observation.version)
        || (observation.before_version != 0
            && carried_patches(&head, &mut earlier, &tree, observation.before_version, &writer)
                .iter()
                .any(|patch| patch.version == observation.before_version && patch.manager == writer));
    // Without versions to compare, another writer's change may be from before the patch.
    let is_later = |head: &Head, write: &Write| {
        head.version_of(write).map_or(write.manager == writer, |sent| observation.version > sent)
    };
    let is_news =
        |found: &&Difference| !is_managers && !is_known(&tree, found.site, is_behind, |write| is_later(&head, write));
    let news: Vec<_> = found.iter().filter(is_news).collect();
    let mut events = if is_behind { Vec::new() } else { learn(&mut tree, &mut head, &news, &found, is_later) };
    let mut by_writer = BTreeMap::<&Text, Vec<_>>::new();
    for difference in news {
        by_writer.entry(&difference.values[1].writer).or_default().push(difference.change());
    }
    events.extend(by_writer.into_iter().map(|(writer, changes)| Event::outside_change_by(writer, &user, changes)));

    let observed = Arc::make_mut(&mut head.observed);
    observed.advance(observation, tree.now());
    observed.note(
        found.into_iter().map(|found| (found.path, found.values.map(LastValue::cut_short))).collect(),
        tree.now(),
        tree.policy.fight,
    );
    Ok(Some((State { head, fields: tree.fields() }, events)))
}

/// The writer and the user, as far as the observer or a review of the write can tell.
fn who(observation: &Observation, marks: &[i64]) -> (Text, Text) {
    let passed = Passed::that_made(&observation.passed, marks, &observation.writer);
    let writer = passed.filter(|_| observation.writer.is_empty()).map_or(&observation.writer, |passed| &passed.writer);
    (writer.clone(), passed.map(|passed| passed.user.clone()).unwrap_or_default())
}

/// Whether the history has this change already, or it is a manager's write.
fn is_known(tree: &Tree<'_>, id: SiteId, is_behind: bool, is_later: impl Fn(&Write) -> bool) -> bool {
    let declared = tree[id].field.as_ref().filter(|field| field.is_declared());
    declared.is_some_and(|field| is_behind || tree.shows(id, field.seen.as_ref()))
        || tree[id]
            .writes()
            .iter()
            .any(|write| write.is_open() && is_later(write) && tree.shows(id, write.value.as_ref()))
}

/// Lands the writes that the changes show. The other fields may be older than the managers know them, and stay.
fn learn(
    tree: &mut Tree<'_>,
    head: &mut Head,
    news: &[&Difference],
    found: &[Difference],
    is_later: impl Fn(&Head, &Write) -> bool,
) -> Vec<Event> {
    let mut is_changed = vec![false; tree.len()];
    found.iter().flat_map(|found| tree.subtree(found.site)).for_each(|id| is_changed[id] = true);
    let mut events = catch_up(tree, head, |id| is_changed[id], is_later);
    events.retain(|event| event.kind != EventKind::OutsideChange);
    for Difference { site, values: [_, after], .. } in news {
        if tree[*site].field.is_some() && tree[*site].in_flight.is_none() {
            tree.field_mut(*site).writer.clone_from(&after.writer);
        }
    }
    events
}

fn deleted(inputs: &Inputs<'_>, observation: &Observation) -> (State, Vec<Event>) {
    let (state, now) = (inputs.state(), inputs.environment.now);
    let is_own = !observation.uid.is_empty() && state.head.uid == observation.uid;
    let (writer, user) = who(observation, &[Difference::of_resource().mark()]);
    let deletion = || vec![Event::outside_change_by(&writer, &user, vec![Change::deletion()])];
    let is_known = (!observation.uid.is_empty() && state.head.replaced_uid == observation.uid)
        || (state.head.uid.is_empty() && observation.version < state.head.versions.read);
    let (mut state, events) = match check_missing(state, inputs.policy, now) {
        _ if is_known => (state.clone(), Vec::new()),
        Incarnation::New(after, landed) if is_own || state.head.uid.is_empty() => (*after, vec![landed]),
        _ if is_own => (State { head: successor(&state.head, Text::default()), fields: Vec::new() }, deletion()),
        // Without a uid, what the managers have declared may be for the next resource of this name.
        Incarnation::New(..) | Incarnation::Same | Incarnation::Replaced => (state.clone(), deletion()),
    };
    Arc::make_mut(&mut state.head.observed).advance(observation, now);
    (state, events)
}
