//! A resource's state as JSON. Nearly every field is claimed and in sync, so what is so is left out.

mod contest;
mod entry;
mod field;
mod head;
mod layers;
mod observed;
mod removal;
mod undo;
mod write;

use std::sync::Arc;

use field::Field;
use head::Head;
pub use layers::{Layers, decode_layers, encode_layer};
use serde::{Deserialize, Serialize, Serializer};
pub use undo::{conceal_undo, encode_undo, undo};

use super::{Decoded, FORMAT, read, write};
use crate::document::{Path, Segment};
use crate::engine::{self, Holds};

#[derive(Serialize, Deserialize)]
struct State<Fields> {
    format: u32,
    head: Head,
    fields: Fields,
}

/// Encodes one field at a time, as all of them together would take more memory than the state.
struct Encoding<'s>(&'s engine::State);

impl Serialize for Encoding<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let holds = Holds::new(&self.0.head.holds);
        serializer.collect_seq(self.0.fields.iter().map(|field| encode_field(field, &holds)))
    }
}

fn encode_field(field: &engine::Field, holds: &Holds<'_>) -> Field {
    Field::from(field).under(holds.over(&field.path).map(|(place, _)| place))
}

pub fn encode_state(state: &engine::State) -> String {
    write(&State { format: FORMAT, head: (&state.head).into(), fields: Encoding(state) })
}

pub fn decode_state(text: &str) -> Decoded<engine::State> {
    decode_whole(text).map(|(state, _)| state)
}

/// Gives its format too.
fn decode_whole(text: &str) -> Decoded<(engine::State, u32)> {
    let State { format, head, fields } = read(text, |state: &State<Vec<Field>>| state.format)?;
    Ok((assemble(head, fields.into_iter().map(|field| (field, format)), format)?, format))
}

/// Each field comes with its own format, as a layer may lie over a base of an earlier one.
fn assemble(head: Head, fields: impl ExactSizeIterator<Item = (Field, u32)>, format: u32) -> Decoded<engine::State> {
    let (mut head, mut decoded) = (head.decode()?, Vec::with_capacity(fields.len()));
    let mut superseded = engine::Contests::default();
    let contests = if format < 3 { Arc::make_mut(&mut head.contests) } else { &mut superseded };
    for (field, format) in fields {
        decoded.push(field.decode(format, contests)?);
    }
    Ok(with_creators(engine::State { head, fields: decoded }, format))
}

/// Formats 1 and 2 do not say who created a resource. For a Kubernetes object it is whoever wrote its name.
fn with_creators(mut state: engine::State, format: u32) -> engine::State {
    let name = || Path::from_iter(["metadata", "name"].map(|key| Segment::Key(key.into())));
    if let Some(field) = (format < 3).then(name).and_then(|name| state.fields.iter().find(|field| field.path == name)) {
        for manager in &mut state.head.managers {
            manager.has_created = field.entry(&manager.name).is_some_and(engine::Entry::has_added);
        }
    }
    state
}
