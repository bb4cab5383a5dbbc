//! Finds a serial order for one resource's calls. The stored history proposes the order of those
//! that changed something, and is trusted for nothing else: the engine must reproduce all of it.

use std::collections::{HashMap, HashSet};

use fieldwarden_core::engine::{DigestKey, Event, EventKind, State, Time};
use fieldwarden_core::format;
use uuid::Uuid;

use super::clients::{Call, Ending};
use super::operation::{Model, Operation, key};
use crate::postgres::Postgres;

struct Stored {
    call: u128,
    at: Time,
    events: Vec<Event>,
}

/// Gives the number of calls that failed and yet took effect, or the first violation.
pub fn check(postgres: &Postgres, resource: usize, calls: Vec<&Call>) -> Result<usize, String> {
    let (key, by_id) = (key(resource), HashMap::<_, _>::from_iter(calls.iter().map(|call| (call.id, *call))));
    let secret = hex::decode(postgres.sql("SELECT encode(digest_key, 'hex') FROM fieldwarden.settings")).unwrap();
    let stored = history(postgres, &key.kind);
    let [text, base] = ["state", "base"]
        .map(|column| postgres.sql(&format!("SELECT {column} FROM fieldwarden.resources WHERE kind = '{}'", key.kind)));
    let (final_state, _) =
        format::decode_layers(&text, Some(&*base).filter(|base| !base.is_empty())).map_err(|why| why.to_string())?;
    let final_state = format::encode_state(&final_state);

    let empty = Model { key, digest_key: DigestKey::new(&secret), policy: None, revision: 0, state: State::default() };
    let (mut models, mut changes, mut seen) = (vec![(empty, Time::default())], Vec::new(), HashSet::new());
    for stored in stored {
        let call = *by_id.get(&stored.call).ok_or(format!("no call made the events {:?}", stored.events))?;
        if !seen.insert(call.id) {
            return Err(format!("this call took effect twice: {call:?}"));
        }
        if let Ending::NotStored = call.ending {
            return Err(format!("this call took effect, although its error said otherwise: {call:?}"));
        }
        models.push((replay(&models[changes.len()].0, call, &stored)?, stored.at));
        changes.push(call);
    }
    let expected = format::encode_state(&models[changes.len()].0.state);
    if timeless(&expected) != timeless(&final_state) {
        return Err(format!("the events lead to {expected}, but the state is {final_state}"));
    }
    place_in_real_time(calls, &changes, &models)?;
    Ok(changes.iter().filter(|call| call.answer().is_none()).count())
}

fn history(postgres: &Postgres, kind: &str) -> Vec<Stored> {
    let columns = "(extract(epoch FROM at) * 1000000)::bigint, events";
    let rows = postgres.sql(&format!("SELECT {columns} FROM fieldwarden.commits WHERE kind = '{kind}' ORDER BY seq"));
    let stored = |row: &str| {
        let (at, events) = row.split_once('|').unwrap();
        let (origin, events) = format::decode_events(events).unwrap();
        let call = u128::from_str_radix(&origin.trace_id, 16).unwrap();
        Stored { call, at: Time::from_timestamp_micros(at.parse().unwrap()).unwrap(), events }
    };
    rows.lines().map(stored).collect()
}

/// A commit's time is put after the one before it, so it can differ a little from the time of its decision.
fn timeless(text: &str) -> String {
    static TIMES: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"\d{16}|\d{4}-\d\d-\d\dT[\d:.]+Z").unwrap());
    TIMES.replace_all(text, "TIME").into_owned()
}

fn replay(model: &Model, call: &Call, stored: &Stored) -> Result<Model, String> {
    let decided =
        stored.events.iter().find(|event| event.kind == EventKind::Decision).and_then(|event| event.decision_id);
    let step = model.step(&call.operation, stored.at, decided.or(answered_id(call)).unwrap_or_default());
    let (next, events) = step.change.ok_or_else(|| format!("this call changes nothing, but has events: {call:?}"))?;
    let (expected, actual) = (format!("{events:?}"), format!("{:?}", stored.events));
    if timeless(&expected) != timeless(&actual) && !matches!(call.operation, Operation::ApplyPolicy(_)) {
        return Err(format!("this call has the events {actual} instead of {expected}: {call:?}"));
    }
    match call.answer() {
        Some(answer) if answer.text != step.answer => Err(format!("the engine answers {}: {call:?}", step.answer)),
        _ => Ok(next),
    }
}

fn answered_id(call: &Call) -> Option<Uuid> {
    call.answer()?.text.split(' ').nth(1)?.parse().ok()
}

/// Gives each call a place no earlier than that of any call answered before it began. Change `n` has
/// the place `2n + 1`, and a call that changes nothing has an even one. The earliest place that fits
/// is always best, as it leaves later calls the most room. An unrecorded answer must be the engine's
/// like any other, but its change may come after later calls, or never.
fn place_in_real_time(mut calls: Vec<&Call>, changes: &[&Call], models: &[(Model, Time)]) -> Result<(), String> {
    let of_change = HashMap::<_, _>::from_iter(changes.iter().enumerate().map(|(n, call)| (call.id, 2 * n + 1)));
    let (mut earliest, mut unfinished) = (0, Vec::new());
    calls.sort_by_key(|call| call.began);
    for call in calls {
        earliest = unfinished
            .extract_if(.., |(ended, _)| *ended < call.began)
            .map(|(_, place)| place)
            .fold(earliest, usize::max);
        let placed = match (of_change.get(&call.id), &call.ending) {
            (Some(place), _) if *place < earliest => return Err(format!("this took effect before it began: {call:?}")),
            (_, Ending::Unknown | Ending::NotStored) => continue,
            (Some(place), Ending::Answered(ended, answer)) => (*ended, place - usize::from(answer.is_unrecorded)),
            (None, Ending::Answered(ended, answer)) => {
                let fits = |n: &usize| {
                    let step = models[*n].0.step(&call.operation, models[*n].1, answered_id(call).unwrap_or_default());
                    step.change.is_some() == answer.is_unrecorded && step.answer == answer.text
                };
                let mut possible =
                    (earliest.div_ceil(2)..models.len()).take_while(|n| *n == 0 || changes[n - 1].began < *ended);
                let n = possible.find(fits);
                (*ended, 2 * n.ok_or_else(|| format!("this answer is stale, or its change was lost: {call:?}"))?)
            }
        };
        unfinished.push(placed);
    }
    Ok(())
}
