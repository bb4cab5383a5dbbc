//! Joins the engine to the store: load, decide, commit, and retry on a lost race.
//!
//! Replicas keep no state of their own. Nothing is answered from a cache until a statement, begun
//! after the call arrived, has shown that what it holds is current.

mod admit;
mod agents;
mod batch;
mod blame;
mod cache;
mod capacity;
mod catalog;
mod consequences;
mod cures;
mod decide;
mod digest_key;
mod error;
mod exceptions;
mod expiry;
mod fights;
mod gates;
mod gauges;
mod history;
mod holds;
mod intervene;
mod listing;
mod load;
mod memory;
mod observe;
mod pauses;
mod policies;
mod recover;
mod retention;
mod scopes;
mod scrub;
mod shadow_calls;
mod shadows;
mod shipped;
mod standing;
mod timeline;
mod transact;
mod upgrade;
mod wakeups;
mod watch;

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use uuid::Uuid;

pub use blame::Blame;
pub use cures::Cure;
pub use decide::{Answer, Fingerprint, Unparsed};
pub use error::BrokerError;
pub use fights::Fights;
pub use history::{EventPage, EventPosition, HistoryEvent};
pub use holds::Advice;
pub use intervene::Intervention;
pub use listing::ResourcePage;
pub use memory::{Share, Weight};
pub use pauses::PauseTerms;
pub use policies::{Applied, PolicyFile};
pub use recover::{RECOVERY_SUMMARY, recover};
pub use scopes::ScopeWish;
pub use scrub::ScrubPosition;
pub use shipped::shipped_policies;
pub use standing::Standing;
pub use timeline::{Band, Mark, Timeline};
pub use wakeups::Wakeup;
pub use watch::{Cursor, Watch};

use crate::document::Text;
use crate::engine::{DigestKey, Time};
use crate::format::Origin;
use crate::store::{NewCommit, Reach, ResourceId, Snapshot, Store};
use batch::Batcher;

/// How a broker is set up.
#[derive(Clone, Default)]
pub struct Options {
    /// The key of digests, if it is not to be kept in the database.
    pub digest_key: Option<Vec<u8>>,
    /// Replace the database's key if it is another.
    pub replace_digest_key: bool,
    /// The most memory that the caches take.
    pub cache_bytes: u64,
    /// Stands in for the database's clock.
    pub clock: Option<ManualClock>,
}

/// A clock that moves only when it is set.
#[derive(Clone, Default)]
pub struct ManualClock(Arc<Mutex<Time>>);

impl ManualClock {
    pub fn set(&self, now: Time) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = now;
    }

    pub fn now(&self) -> Time {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Who makes a call.
#[derive(Clone, Debug, Default)]
pub struct Actor {
    pub caller: Text,
    pub trace_id: Text,
    /// What it may read, and so what an error may suggest to it.
    pub reads: Reach,
}

impl Actor {
    fn origin(&self) -> Origin {
        Origin { caller: self.caller.clone(), trace_id: self.trace_id.clone(), ..Origin::default() }
    }
}

/// One replica. Clones share everything.
#[derive(Clone)]
pub struct Broker(Arc<Shared>);

struct Shared {
    store: Store,
    clock: Option<ManualClock>,
    agents: agents::Running,
    outside_key: Option<DigestKey>,
    catalog: RwLock<Arc<catalog::Catalog>>,
    /// Held while the catalog is reloaded, so that one call does it for all.
    reloading: tokio::sync::Mutex<()>,
    caches: cache::Caches,
    reads: Batcher<(ResourceId, Option<Uuid>), Snapshot>,
    writes: Batcher<NewCommit, bool>,
    turns: transact::Turns,
    memory: memory::Memory,
    shadow_calls: shadow_calls::ShadowQueue,
    /// Bounds the large decisions that run at once, away from the threads that serve calls.
    heavy_work: Arc<tokio::sync::Semaphore>,
}

impl Broker {
    pub async fn start(store: Store, options: Options) -> Result<Self, BrokerError> {
        let outside_key = options.digest_key.as_deref().map(DigestKey::new);
        digest_key::agree(&store, outside_key.as_ref(), options.replace_digest_key).await?;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self(Arc::new(Shared {
            clock: options.clock,
            agents: Default::default(),
            outside_key,
            catalog: RwLock::default(),
            reloading: tokio::sync::Mutex::default(),
            caches: cache::Caches::new(options.cache_bytes),
            reads: batch::reads(store.clone()),
            writes: batch::writes(store.clone()),
            turns: transact::Turns::default(),
            memory: memory::Memory::new(store.is_embedded()),
            shadow_calls: shadow_calls::ShadowQueue::default(),
            heavy_work: Arc::new(tokio::sync::Semaphore::new(cores)),
            store,
        })))
    }

    pub fn store(&self) -> &Store {
        &self.0.store
    }

    fn time(&self, by_database: Time) -> Time {
        self.0.clock.as_ref().map_or(by_database, ManualClock::now)
    }

    async fn now(&self) -> Result<Time, BrokerError> {
        Ok(self.time(self.0.store.now().await?))
    }

    /// Runs `work` here if it is light, and else where it cannot keep other calls waiting.
    pub async fn compute<T: Send + 'static>(
        &self,
        is_heavy: bool,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, BrokerError> {
        if !is_heavy {
            return Ok(work());
        }
        let permit = Arc::clone(&self.0.heavy_work).acquire_owned().await;
        let work = move || (work(), permit).0;
        tokio::task::spawn_blocking(work).await.map_err(|_| BrokerError::Internal)
    }
}
