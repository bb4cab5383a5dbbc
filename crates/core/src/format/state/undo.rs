//! The way back from a state to the one before it. Only `blame` takes it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::field::Field;
use super::head::Head;
use crate::document::{Path, SHOWN_BYTES};
use crate::engine::{self, FieldValue};
use crate::format::{Decoded, FORMAT, is_default, path, read, write};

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

/// What [`undo`] needs to turn `new` back into `old`.
pub fn encode_undo(old: &engine::State, new: &engine::State) -> String {
    let pairs = old.paired_fields(new);
    let is_empty = old.fields.is_empty();
    write(&Undo {
        format: FORMAT,
        head: (old.head != new.head).then(|| abridged_head(&old.head)),
        fields: pairs.iter().filter_map(|(old, _)| old.map(abridged)).collect(),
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
        let later = Arc::clone(&head.contests);
        head = undo.head.map_or(Ok(head), Head::decode)?;
        // Earlier formats kept a manager's set-backs with the field.
        if undo.format < 3 {
            head.contests = later;
            let undone = undo.fields.iter().filter_map(|field| path::<Path>(&field.path).ok());
            undone.for_each(|path| drop(Arc::make_mut(&mut head.contests).0.swap_remove(&path)));
        }
        if undo.empty {
            fields.clear();
        }
        undo.added.iter().for_each(|path| drop(fields.swap_remove(path)));
        for field in undo.fields {
            fields.insert(field.path.clone(), field.decode(undo.format, Arc::make_mut(&mut head.contests))?);
        }
    }
    Ok(engine::State { head, fields: fields.into_values().collect() })
}

/// The record `text` once `conceal` has changed the parts of a state that it has, if that says that it has.
pub fn conceal_undo(text: &str, conceal: impl FnOnce(&mut engine::State) -> bool) -> Decoded<Option<String>> {
    let undo: Undo = read(text, |undo: &Undo| undo.format)?;
    let (has_head, mut superseded) = (undo.head.is_some(), engine::Contests::default());
    let earlier = undo.fields.into_iter().map(|field| field.decode(undo.format, &mut superseded));
    // The paths that were added may spell a secret too. As fields, they are the empty ones.
    let added = undo.added.iter().map(|text| Ok(engine::Field { path: path(text)?, ..Default::default() }.into()));
    let head = undo.head.map(Head::decode).transpose()?.unwrap_or_default();
    let mut part = engine::State { head, fields: earlier.chain(added).collect::<Decoded<_>>()? };
    if !conceal(&mut part) {
        return Ok(None);
    }
    let (added, earlier): (Vec<_>, Vec<_>) = part.fields.iter().partition(|field| field.is_empty());
    Ok(Some(write(&Undo {
        format: FORMAT,
        head: has_head.then(|| (&part.head).into()),
        fields: earlier.into_iter().map(|field| Field::from(&**field)).collect(),
        added: added.into_iter().map(|field| field.path.to_string()).collect(),
        empty: undo.empty,
    })))
}

/// With no more of each value than `blame` shows.
fn abridged(field: &engine::Field) -> Field {
    let mut field = engine::Field { kept: Vec::new(), ..field.clone() };
    for value in field.values_mut() {
        if let FieldValue::Value(value) = value {
            *value = value.abridged(SHOWN_BYTES);
        }
    }
    (&field).into()
}

/// Without the set-backs that have made no fight, which `blame` does not show.
fn abridged_head(head: &engine::Head) -> Head {
    if head.contests.0.values().all(engine::Contest::has_fought) {
        return head.into();
    }
    let mut head = head.clone();
    Arc::make_mut(&mut head.contests).0.retain(|_, contest| contest.has_fought());
    (&head).into()
}
