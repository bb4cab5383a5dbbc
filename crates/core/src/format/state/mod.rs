//! A resource's state as JSON. Nearly every field is claimed and in sync, so what is so is left out.

mod convert;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{FORMAT, FormatError, is_default, present, read, write};
use crate::document::{Text, Value};
use crate::engine::{self, Reason};

type Decoded<T> = Result<T, FormatError>;

#[derive(Serialize, Deserialize)]
struct State {
    format: u32,
    head: Head,
    fields: Vec<Field>,
}

/// The parts of a state that one commit changed, as they were before it.
#[derive(Serialize, Deserialize)]
struct Undo {
    format: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    head: Option<Head>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fields: Vec<Field>,
    /// The paths of the fields that the commit added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    added: Vec<String>,
    /// There were no fields before, so `added` is not needed.
    #[serde(default, skip_serializing_if = "is_default")]
    empty: bool,
}

#[derive(Serialize, Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Head {
    layout: Text,
    key_id: u32,
    #[serde(skip_serializing_if = "is_default")]
    recoveries: i64,
    #[serde(skip_serializing_if = "is_default")]
    uid: Text,
    #[serde(skip_serializing_if = "is_default")]
    replaced_uid: Text,
    managers: Vec<Manager>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    holds: Vec<Hold>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    patches: Vec<Patch>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    refusals: Vec<Refusal>,
}

#[derive(Serialize, Deserialize)]
struct Manager {
    name: Text,
    adopted: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    generations: Vec<(Text, i64)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    overrides: Vec<Override>,
}

#[derive(Serialize, Deserialize)]
struct Override {
    name: Text,
    annotation: Text,
    path: Option<String>,
    value: Option<Value>,
}

/// Times are microseconds since 1970.
#[derive(Serialize, Deserialize)]
struct Hold {
    holder: Option<Text>,
    paths: Vec<String>,
    because: Text,
    since: i64,
    until: i64,
}

#[derive(Serialize, Deserialize)]
struct Patch {
    id: Uuid,
    manager: Text,
    writes: usize,
    accepted: bool,
}

#[derive(Serialize, Deserialize)]
struct Refusal {
    manager: Text,
    edit: bool,
    summary: Text,
    fingerprint: Text,
    since: i64,
}

#[derive(Serialize, Deserialize)]
struct Field {
    path: String,
    seen: Value,
    #[serde(default, skip_serializing_if = "is_default")]
    writer: Text,
    /// The hold that covers it, for the `ownership` view, which cannot match patterns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hold: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    hidden: bool,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    mask: Value,
    entries: Vec<Entry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    writes: Vec<Write>,
}

/// Left out, `declared` is the field's `seen`, `applied` is `declared`, and `left` is `applied`.
#[derive(Serialize, Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    manager: Text,
    since: i64,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    declared: Option<Value>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    applied: Option<Value>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    left: Option<Value>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    original: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    position: usize,
    #[serde(skip_serializing_if = "is_default")]
    dropping: bool,
    #[serde(skip_serializing_if = "is_default")]
    adopting: bool,
    #[serde(skip_serializing_if = "is_default")]
    unclaimed: bool,
    #[serde(skip_serializing_if = "is_default")]
    lost_to: Option<Text>,
    /// What was sent, its form, and whether it was ignored.
    #[serde(skip_serializing_if = "is_default")]
    rewrite: Option<(Value, Value, bool)>,
    #[serde(skip_serializing_if = "is_default")]
    unmet: Option<Reason>,
    #[serde(skip_serializing_if = "is_default")]
    rule: Text,
    #[serde(skip_serializing_if = "is_default")]
    rule_owner: Text,
    #[serde(skip_serializing_if = "is_default")]
    reverts: Vec<i64>,
    #[serde(skip_serializing_if = "is_default")]
    fight_until: Option<i64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Write {
    manager: Text,
    patches: Vec<Uuid>,
    since: i64,
    stage: StoredStage,
    value: Value,
    before: Value,
    purpose: StoredPurpose,
    #[serde(default, skip_serializing_if = "is_default")]
    took_claim: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    revert: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum StoredStage {
    Unconfirmed,
    Accepted(i64),
    Presumed(i64),
    Landed(i64),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum StoredPurpose {
    /// The write's own value was declared.
    Declared,
    /// This value was declared, and another is sent for it.
    StandsFor(Value),
    Drop,
    Incidental,
    Edit,
}

pub fn encode_state(state: &engine::State) -> String {
    let covering = |field: &engine::Field| {
        let holds = state
            .head
            .holds
            .iter()
            .enumerate()
            .filter(|(_, hold)| hold.paths.iter().any(|path| path.covers(&field.path)));
        holds.max_by_key(|(_, hold)| hold.until).map(|(place, _)| place)
    };
    let fields = state.fields.iter().map(|field| Field { hold: covering(field), ..Field::from(&**field) }).collect();
    write(&State { format: FORMAT, head: (&state.head).into(), fields })
}

pub fn decode_state(text: &str) -> Decoded<engine::State> {
    let state: State = read(text, |state: &State| state.format)?;
    Ok(engine::State {
        head: state.head.decode()?,
        fields: state.fields.into_iter().map(Field::decode).collect::<Decoded<_>>()?,
    })
}

/// What [`undo`] needs to turn `new` back into `old`.
pub fn encode_undo(old: &engine::State, new: &engine::State) -> String {
    let pairs = old.paired_fields(new);
    let is_empty = old.fields.is_empty();
    write(&Undo {
        format: FORMAT,
        head: (old.head != new.head).then(|| (&old.head).into()),
        fields: pairs.iter().filter_map(|(old, _)| old.map(Field::from)).collect(),
        added: pairs
            .iter()
            .filter(|(old, _)| old.is_none() && !is_empty)
            .filter_map(|(_, new)| Some(new.as_ref()?.path.to_string()))
            .collect(),
        empty: is_empty,
    })
}

/// Takes `state` back through commits, the latest first. Its fields lose their order.
pub fn undo<'t>(state: engine::State, commits: impl Iterator<Item = &'t str>) -> Decoded<engine::State> {
    let mut head = state.head;
    let mut fields: indexmap::IndexMap<_, _> =
        state.fields.into_iter().map(|field| (field.path.to_string(), field)).collect();
    for text in commits {
        let undo: Undo = read(text, |undo: &Undo| undo.format)?;
        head = undo.head.map_or(Ok(head), Head::decode)?;
        if undo.empty {
            fields.clear();
        }
        undo.added.iter().for_each(|path| drop(fields.swap_remove(path)));
        for field in undo.fields {
            fields.insert(field.path.clone(), field.decode()?);
        }
    }
    Ok(engine::State { head, fields: fields.into_values().collect() })
}
