//! Stores only what has changed. A state is kept either whole, or as an earlier whole one, its *base*, with one layer
//! over that: the head, and the fields that have changed since.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Field, Head, State, assemble, decode_whole, encode_field, encode_state};
use crate::engine::{self, Holds};
use crate::format::{Decoded, FORMAT, FormatError, read, write};

/// A layer is written with every change, so it may be only this part of its base.
const BASE_OVER_LAYER: usize = 3;

#[derive(Serialize, Deserialize)]
struct Layer {
    format: u32,
    head: Head,
    /// By their place among the base's fields.
    changed: BTreeMap<usize, Field>,
}

/// How a state is stored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layers {
    /// Of the whole state that the next layer would lie over, or zero if none may.
    base_bytes: usize,
    /// The places of the fields in the layer, if there is one.
    changed: Option<Vec<usize>>,
}

impl Layers {
    pub fn has_base(&self) -> bool {
        self.changed.is_some()
    }

    pub fn base_bytes(&self) -> usize {
        if self.has_base() { self.base_bytes } else { 0 }
    }
}

/// The text of `new`, which takes the place of `old`'s. If it is a layer, its base is that of `old`, or else `old` itself.
pub fn encode_layer(old: &engine::State, stored: &Layers, new: &engine::State) -> (String, Layers) {
    let layer = changed_places(old, stored, new).and_then(|places| {
        let holds = Holds::new(&new.head.holds);
        let changed = places.iter().map(|place| (*place, encode_field(&new.fields[*place], &holds))).collect();
        let text = write(&Layer { format: FORMAT, head: (&new.head).into(), changed });
        let layers = Layers { changed: Some(places), ..*stored };
        (text.len() * BASE_OVER_LAYER <= stored.base_bytes).then_some((text, layers))
    });
    layer.unwrap_or_else(|| {
        let text = encode_state(new);
        let base_bytes = text.len();
        (text, Layers { base_bytes, changed: None })
    })
}

/// `None` if the base is of no use. Its fields name their holds, and under another layout may show what is now secret.
fn changed_places(old: &engine::State, stored: &Layers, new: &engine::State) -> Option<Vec<usize>> {
    // A value that is kept only for a while must not stay in a base.
    let is_alike = old.fields.iter().all(|field| field.kept.is_empty())
        && old.fields.len() == new.fields.len()
        && (&old.head.holds, &old.head.layout) == (&new.head.holds, &new.head.layout);
    let mut places = stored.changed.clone().unwrap_or_default();
    for (place, (old, new)) in is_alike.then_some(&old.fields)?.iter().zip(&new.fields).enumerate() {
        if !Arc::ptr_eq(old, new) && old != new {
            places.push((old.path == new.path).then_some(place)?);
        }
    }
    places.sort_unstable();
    places.dedup();
    (places.len() * BASE_OVER_LAYER <= new.fields.len()).then_some(places)
}

pub fn decode_layers(text: &str, base: Option<&str>) -> Decoded<(engine::State, Layers)> {
    let Some(base) = base else {
        let (state, format) = decode_whole(text)?;
        return Ok((state, Layers { base_bytes: if format == FORMAT { text.len() } else { 0 }, changed: None }));
    };
    let layer: Layer = read(text, |layer: &Layer| layer.format)?;
    let whole = read(base, |state: &State<Vec<Field>>| state.format)?;
    let mut fields = Vec::from_iter(whole.fields.into_iter().map(|field| (field, whole.format)));
    let changed = Some(layer.changed.keys().copied().collect());
    for (place, field) in layer.changed {
        *fields.get_mut(place).ok_or(FormatError::Damaged)? = (field, layer.format);
    }
    Ok((assemble(layer.head, fields.into_iter(), layer.format)?, Layers { base_bytes: base.len(), changed }))
}
