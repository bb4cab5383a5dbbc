//! A resource's state as JSON. Nearly every field is claimed and in sync, so what is so is left out.

mod entry;
mod field;
mod head;
mod observed;
mod removal;
mod write;

use field::Field;
use head::Head;
use serde::{Deserialize, Serialize};

use super::{Decoded, FORMAT, is_default, read, write};
use crate::engine::{self, Holds};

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

pub fn encode_state(state: &engine::State) -> String {
    let holds = Holds::new(&state.head.holds);
    let encode = |field: &engine::Field| Field::from(field).under(holds.over(&field.path).map(|(place, _)| place));
    let fields = state.fields.iter().map(|field| encode(field)).collect();
    write(&State { format: FORMAT, head: (&state.head).into(), fields })
}

pub fn decode_state(text: &str) -> Decoded<engine::State> {
    let state: State = read(text, |state: &State| state.format)?;
    Ok(engine::State {
        head: state.head.decode()?,
        fields: state.fields.into_iter().map(|field| field.decode(state.format)).collect::<Decoded<_>>()?,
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
            fields.insert(field.path.clone(), field.decode(undo.format)?);
        }
    }
    Ok(engine::State { head, fields: fields.into_values().collect() })
}
