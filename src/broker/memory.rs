//! Bounds the memory of the calls that are at work. Each waits for a share by what it is expected to take, before it
//! parses a document or fetches a long row. No call waits for a share while it has one.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Broker, BrokerError};
use crate::store::{StoreError, Within};

const BYTES_PER_VALUE: usize = 4_000;
const BYTES_PER_PARSED_BYTE: usize = 24;
const BYTES_PER_SENT_BYTE: usize = 8;
const BYTES_PER_STORED_BYTE: usize = 12;
/// Work that takes more memory also takes long enough to keep other calls waiting.
const HEAVIEST_LIGHT_WORK: Weight = Weight(4 << 20);
const BYTES_PER_LIGHT_READ: usize = 256 << 10;

/// The bytes that some work is expected to take.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Weight(usize);

impl Weight {
    /// A request of `bytes` bytes in all. The values of its documents mostly meet in the same fields.
    pub fn of_request(bytes: usize, documents: &[&str]) -> Self {
        // Counted in bytes, many at a time, it is ten times as fast.
        let marks =
            |part: &[u8]| part.iter().map(|byte| u8::from(*byte == b',') + u8::from(byte | 0x20 == b'{')).sum::<u8>();
        let values = |text: &&str| text.as_bytes().chunks(192).map(|part| usize::from(marks(part))).sum::<usize>();
        Self(bytes * BYTES_PER_SENT_BYTE + documents.iter().map(values).max().unwrap_or(0) * BYTES_PER_VALUE)
    }

    pub fn of_parsing(document: &str) -> Self {
        Self(document.len() * BYTES_PER_PARSED_BYTE)
    }

    pub fn of_stored(bytes: usize) -> Self {
        Self(bytes * BYTES_PER_STORED_BYTE)
    }

    pub fn kib(self) -> usize {
        self.0 >> 10
    }

    pub fn is_heavy(self) -> bool {
        self > HEAVIEST_LIGHT_WORK
    }
}

impl std::ops::Add for Weight {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

/// It is given back when the last clone is dropped.
#[derive(Clone, Default)]
pub struct Share {
    pub weight: Weight,
    permit: Option<Arc<OwnedSemaphorePermit>>,
}

/// Work that needs more than all of a pool runs alone in it.
struct Pool {
    free: Arc<Semaphore>,
    kib: usize,
}

impl Pool {
    fn of_mib(mib: usize) -> Self {
        Self { free: Arc::new(Semaphore::new(mib << 10)), kib: mib << 10 }
    }

    async fn share(&self, weight: Weight) -> Share {
        let permit = Arc::clone(&self.free).acquire_many_owned(weight.kib().min(self.kib) as u32).await;
        Share { weight, permit: permit.ok().map(Arc::new) }
    }
}

impl Share {
    /// Whether `weight` is so far beyond it that the work should wait for a larger share.
    pub fn is_outgrown_by(&self, weight: Weight) -> bool {
        let is_whole_pool = self.permit.as_ref().is_some_and(|permit| permit.num_permits() < self.weight.kib());
        weight.is_heavy() && weight.0 > 4 * self.weight.0 && !is_whole_pool
    }
}

/// Light decisions wait neither for heavy work nor for operators' queries.
pub(super) struct Memory {
    light_decisions: Pool,
    light_queries: Pool,
    heavy: Pool,
}

impl Memory {
    /// An embedded database needs some of the room.
    pub fn new(has_embedded_database: bool) -> Self {
        let heavy = Pool::of_mib(if has_embedded_database { 32 } else { 160 });
        Self { light_decisions: Pool::of_mib(48), light_queries: Pool::of_mib(32), heavy }
    }
}

impl Broker {
    pub(super) async fn share(&self, weight: Weight) -> Share {
        let Memory { light_decisions, heavy, .. } = &self.0.memory;
        if weight.is_heavy() { heavy } else { light_decisions }.share(weight).await
    }

    /// Runs a query's `read` with a share for as many bytes as it allows that, and allows more if it needs more.
    pub(super) async fn read_within<T, Read>(&self, read: impl Fn(usize) -> Read) -> Result<(T, Share), BrokerError>
    where
        Read: Future<Output = Result<Within<T>, StoreError>>,
    {
        let (Memory { light_queries, heavy, .. }, mut bytes) = (&self.0.memory, BYTES_PER_LIGHT_READ);
        loop {
            let weight = Weight::of_stored(bytes);
            let share = if weight.is_heavy() { heavy } else { light_queries }.share(weight).await;
            match read(bytes).await? {
                Within::Fits(found) => return Ok((found, share)),
                // A state that is being written may have grown by the next try.
                Within::Needs(needed) => bytes = needed + needed / 8,
            }
        }
    }

    /// Runs `work` under `share`, which it keeps even if the caller gives up.
    pub async fn compute_under<T: Send + 'static>(
        &self,
        share: &Share,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, BrokerError> {
        let share = share.clone();
        self.compute(share.weight.is_heavy(), move || (work(), share).0).await
    }
}
