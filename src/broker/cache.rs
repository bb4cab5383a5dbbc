//! Decoded states and repeated answers, bounded in bytes.

use std::sync::Arc;

use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, Weighter};
use uuid::Uuid;

use super::{Answer, Fingerprint};
use crate::engine::{State, Time, Unread};
use crate::format::Layers;
use crate::store::{ResourceId, Snapshot};

/// About how much memory a decoded state takes for each byte of its stored text.
const DECODED_BYTES_PER_STORED_BYTE: usize = 6;
const BYTES_PER_ANSWER: usize = 600;
const BYTES_PER_UNREAD_MEMBER: usize = 100;
const BYTES_PER_EXPLAINED_FIELD: usize = 600;

pub struct Caches {
    pub states: Cache<ResourceId, CachedState, ByBytes>,
    pub answers: Cache<Fingerprint, Arc<CachedAnswer>, ByBytes>,
}

#[derive(Clone, Default)]
pub struct CachedState {
    pub version: Uuid,
    pub updated_at: Time,
    pub state: Arc<State>,
    pub layers: Layers,
    pub stored_bytes: usize,
    /// How many changes this replica must still make in a row before it presumes that no other writes here.
    pub doubt: u8,
}

/// The answer to a proposal that changed nothing, and all that it depended on besides what its fingerprint covers.
pub struct CachedAnswer {
    pub answer: Answer,
    /// The digest of live's text, which spares a very same request the parsing.
    pub live_text: Fingerprint,
    /// The digest of the parts of live that were read.
    pub live_read: Fingerprint,
    pub unread: Unread,
    pub version: Option<Uuid>,
    pub revision: Uuid,
    /// From when it was decided to when a hold, a pause, a write or a fight ends.
    pub valid: std::ops::Range<Time>,
}

impl CachedAnswer {
    pub fn holds_for(&self, snapshot: &Snapshot) -> bool {
        self.version == snapshot.version() && self.revision == snapshot.revision && self.valid.contains(&snapshot.now)
    }
}

#[derive(Clone)]
pub struct ByBytes;

impl Weighter<ResourceId, CachedState> for ByBytes {
    fn weight(&self, _: &ResourceId, cached: &CachedState) -> u64 {
        (cached.stored_bytes * DECODED_BYTES_PER_STORED_BYTE) as u64
    }
}

impl Weighter<Fingerprint, Arc<CachedAnswer>> for ByBytes {
    fn weight(&self, _: &Fingerprint, cached: &Arc<CachedAnswer>) -> u64 {
        let decision = &cached.answer.decision;
        let values = decision.fields.iter().flat_map(|field| [&field.desired, &field.live, &field.next]).flatten();
        let value_bytes: usize = values.map(|value| value.least_bytes() * DECODED_BYTES_PER_STORED_BYTE).sum();
        (BYTES_PER_ANSWER
            + cached.unread.members.count() * BYTES_PER_UNREAD_MEMBER
            + (decision.fields.len() + decision.warnings.len()) * BYTES_PER_EXPLAINED_FIELD
            + value_bytes) as u64
    }
}

impl Caches {
    /// An answer is far smaller than a state, so its half of the bytes holds many more of them.
    pub fn new(bytes: u64) -> Self {
        let (for_answers, for_states) = (bytes / 2, bytes / 2);
        // No entry may outweigh its shard, and one state can take many megabytes.
        let in_one_shard = OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity((for_states / 16_000 + 1) as usize)
            .weight_capacity(for_states)
            .build()
            .expect("both capacities are set");
        Self {
            states: Cache::with_options(in_one_shard, ByBytes, Default::default(), Default::default()),
            answers: Cache::with_weighter((for_answers / 1_000 + 1) as usize, for_answers, ByBytes),
        }
    }
}
