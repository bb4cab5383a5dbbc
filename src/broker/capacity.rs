//! How large one resource may grow.

use super::cache::CachedState;
use super::{BrokerError, Weight};
use crate::engine::{Environment, ResourceKey, State};

#[derive(Clone, Copy)]
pub(super) struct Capacity {
    pub fields: usize,
    stored_mib: usize,
    further_cure: &'static str,
}

impl Capacity {
    /// Limit (what is stored): All about one resource, where a value that is being changed counts five times:
    /// {stored_mib} MiB. The error is `LIMIT_EXCEEDED`.
    const USUAL: Self = Self { fields: Environment::MOST_FIELDS, stored_mib: 32, further_cure: "" };
    /// The embedded database takes ten times the longest statement that it has seen, and never gives that back.
    /// Limit (what is stored): All about one resource, on the embedded database: {stored_mib} MiB. The error is
    /// `LIMIT_EXCEEDED`.
    /// Limit (what is stored): Fields of a resource in one call, on the embedded database: {fields}. The error is
    /// `LIMIT_EXCEEDED`.
    const EMBEDDED: Self = Self { fields: 25_000, stored_mib: 8, further_cure: ", or use Postgres" };

    /// A resource that is larger already, such as an imported one, must stay usable.
    pub fn of(stored: Option<&CachedState>, is_embedded: bool) -> Self {
        let is_small = |stored: &CachedState| {
            stored.state.fields.len() <= Self::EMBEDDED.fields && stored.stored_bytes <= Self::EMBEDDED.with_notes()
        };
        if is_embedded && stored.is_none_or(is_small) { Self::EMBEDDED } else { Self::USUAL }
    }

    /// Notes take a little room.
    fn with_notes(self) -> usize {
        (self.stored_mib << 20) / 8 * 9
    }

    /// What only ends or notes something is never refused, or nothing could bring a state back under the limit. Only a
    /// call with a document, and so a `weight`, can make values longer.
    pub fn check(
        self,
        key: &ResourceKey,
        (old, old_bytes): (&State, usize),
        (new, new_bytes): (&State, usize),
        weight: Weight,
    ) -> Result<(), BrokerError> {
        let entries =
            |state: &State| state.fields.iter().map(|field| field.entries.len() + field.writes.len()).sum::<usize>();
        let has_more_entries = new_bytes > self.stored_mib << 20 && entries(new) > entries(old);
        let has_longer_values = new_bytes > self.with_notes().max(old_bytes) && weight > Weight::default();
        if !has_more_entries && !has_longer_values {
            return Ok(());
        }
        let Self { stored_mib, further_cure, .. } = self;
        let problem = format!(
            "would be over the limit of {stored_mib} MiB; release the managers that are gone, or make a part of it `atomic`{further_cure}"
        );
        Err(BrokerError::over_limit(format!("what is stored about {key}"), problem))
    }
}
