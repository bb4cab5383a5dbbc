//! Notices a manager that keeps going back and forth between two wishes, as two sources under one name do.

use chrono::TimeDelta;

use super::Time;

/// One rollback and a second try make two.
const RETURNS_OF_A_FLIPPING_FIELD: u32 = 4;

/// The latest change of one manager's wish for one field. Paths and values are hashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flip {
    pub field: i64,
    pub earlier_wish: i64,
    /// How many changes in a row have gone back to the wish before.
    pub returns: u32,
    pub at: Time,
}

impl Flip {
    /// Limit (what is stored): A manager's latest changed fields that are followed for the warning `FLIPPING`: {}.
    pub const MOST: usize = 8;

    /// Adds a change from `old` to `new` to `flips`, and says whether the field is flipping.
    pub fn note(flips: &mut Vec<Self>, field: i64, [old, new]: [i64; 2], now: Time, within: TimeDelta) -> bool {
        flips.retain(|flip| now < flip.at + within);
        let last = flips.extract_if(.., |flip| flip.field == field).next();
        let returns = last.filter(|last| last.earlier_wish == new).map_or(0, |last| last.returns.saturating_add(1));
        flips.insert(0, Self { field, earlier_wish: old, returns, at: now });
        flips.truncate(Self::MOST);
        returns >= RETURNS_OF_A_FLIPPING_FIELD
    }
}
