//! The stored formats. What a release has written, every later one must read, so these types are
//! kept apart from the engine's. The SQL views read them too.

mod events;
mod state;
mod value;

use chrono::DateTime;
pub use events::{Covered, Origin, decode_events, encode_events};
pub use state::{Layers, conceal_undo, decode_layers, decode_state, encode_layer, encode_state, encode_undo, undo};

use crate::engine::Time;

/// The format in which this release writes states and exports. Each only adds members to the one before, so one reader
/// serves all. It has a number of its own so that an older replica refuses it, instead of dropping those members.
pub const FORMAT: u32 = 3;

/// Why stored text cannot be read. It never quotes the text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("it is in format {0}, which a newer release wrote; upgrade this one")]
    Newer(u32),
    #[error("it is damaged")]
    Damaged,
}

#[derive(serde::Deserialize)]
struct Versioned {
    format: u32,
}

/// Reads `text`, whose `format` is known only once it has been read.
fn read<T: serde::de::DeserializeOwned>(text: &str, format_of: fn(&T) -> u32) -> Result<T, FormatError> {
    match serde_json::from_str(text) {
        Ok(value) if (1..=FORMAT).contains(&format_of(&value)) => Ok(value),
        _ => match serde_json::from_str(text) {
            Ok(Versioned { format }) if format > FORMAT => Err(FormatError::Newer(format)),
            _ => Err(FormatError::Damaged),
        },
    }
}

fn write(value: &impl serde::Serialize) -> String {
    // These types have only string keys and finite numbers, so they always serialise.
    serde_json::to_string(value).unwrap_or_default()
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Keeps an explicit `null` apart from a member that is left out.
fn present<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<crate::document::Value>, D::Error> {
    serde::Deserialize::deserialize(input).map(Some)
}

type Decoded<T> = Result<T, FormatError>;

fn time(microseconds: i64) -> Decoded<Time> {
    DateTime::from_timestamp_micros(microseconds).ok_or(FormatError::Damaged)
}

fn path<T: std::str::FromStr + Default>(text: &str) -> Decoded<T> {
    if text.is_empty() { Ok(T::default()) } else { text.parse().map_err(|_| FormatError::Damaged) }
}
