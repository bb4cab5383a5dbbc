//! What each connection of a port takes, and which one goes when there is too little left.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;

use crate::telemetry::Limit;
use crate::tls::Subject;

/// For TLS, and then the headers of a first request or the start of HTTP/2.
const LONGEST_OPENING: Duration = Duration::from_secs(10);
/// More than the 90 seconds after which an API server closes its connection to a webhook, so that no review meets a close.
/// Limit (each replica): How long a connection may be idle: {}. It is closed.
const LONGEST_IDLENESS: Duration = Duration::from_secs(120);
/// A connection this young may not have had the time to ask anything.
const YOUTH: Duration = Duration::from_secs(1);
const MOST_UNREAD_BYTES: usize = 64 << 20;
/// What a stream and its buffer take, however short the answer.
const BYTES_PER_UNREAD_PART: usize = 8 << 10;

#[derive(Default)]
pub(super) struct Peers {
    open: Mutex<HashMap<u64, Arc<Peer>>>,
    last_number: AtomicU64,
    unread_weight: AtomicUsize,
}

/// The other end of a connection.
pub struct Peer {
    /// Without its port. A private socket has none.
    pub address: String,
    pub(super) certificate: OnceLock<Subject>,
    port: Arc<Peers>,
    opened: Instant,
    /// Its requests that wait for this process, rather than for the client.
    requests: AtomicUsize,
    /// When it was last served, in milliseconds after `opened`.
    served_after: AtomicU64,
    is_past_opening: AtomicBool,
    unread_bytes: AtomicUsize,
    unread_parts: AtomicUsize,
    is_dismissed: AtomicBool,
    dismissal: Notify,
}

/// A peer is among the open ones for as long as this lasts.
pub(super) struct Entry {
    pub peer: Arc<Peer>,
    number: u64,
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.peer.port.open().remove(&self.number);
    }
}

impl Peers {
    fn open(&self) -> MutexGuard<'_, HashMap<u64, Arc<Peer>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn enter(self: &Arc<Self>, address: String) -> Entry {
        let peer = Arc::new(Peer {
            address,
            certificate: OnceLock::new(),
            port: Arc::clone(self),
            opened: Instant::now(),
            requests: AtomicUsize::new(0),
            served_after: AtomicU64::new(0),
            is_past_opening: AtomicBool::new(false),
            unread_bytes: AtomicUsize::new(0),
            unread_parts: AtomicUsize::new(0),
            is_dismissed: AtomicBool::new(false),
            dismissal: Notify::new(),
        });
        let number = self.last_number.fetch_add(1, Relaxed);
        self.open().insert(number, Arc::clone(&peer));
        Entry { peer, number }
    }

    /// Ends the connection that would be closed soonest anyway. False if all are being served.
    pub fn dismiss_idlest(&self) -> bool {
        let (open, now) = (self.open(), Instant::now());
        let idle = open.values().filter_map(|peer| Some((peer, peer.idle_until()?)));
        let idlest = idle.min_by_key(|(peer, until)| (now < peer.opened + YOUTH, *until));
        idlest.inspect(|(peer, _)| peer.dismiss()).is_some()
    }

    /// Those that are dismissed already are about to free theirs.
    fn limit_unread_answers(&self) {
        let open = self.open();
        let staying = || open.values().filter(|peer| !peer.is_dismissed.load(Relaxed));
        if staying().map(|peer| peer.unread_weight()).sum::<usize>() > MOST_UNREAD_BYTES
            && let Some(peer) = staying().max_by_key(|peer| peer.unread_weight())
        {
            tracing::warn!(address = peer.address, "closing a connection whose client does not read its answers");
            Limit::Memory.count_shed();
            peer.dismiss();
        }
    }
}

impl Peer {
    pub fn certificate(&self) -> Option<&Subject> {
        self.certificate.get()
    }

    /// How much of its answers is waiting to be sent.
    pub fn unread_bytes(&self) -> usize {
        self.unread_bytes.load(Relaxed)
    }

    fn unread_weight(&self) -> usize {
        self.unread_bytes() + self.unread_parts.load(Relaxed) * BYTES_PER_UNREAD_PART
    }

    pub(super) fn note_opened(&self) {
        self.is_past_opening.store(true, Relaxed);
    }

    pub(super) fn is_past_opening(&self) -> bool {
        self.is_past_opening.load(Relaxed)
    }

    /// `None` while it is being served.
    fn idle_until(&self) -> Option<Instant> {
        let allowed = if self.is_past_opening() { LONGEST_IDLENESS } else { LONGEST_OPENING };
        let served = self.opened + Duration::from_millis(self.served_after.load(Relaxed));
        (self.requests.load(Relaxed) == 0).then(|| served + allowed)
    }

    pub(super) async fn idle_for_too_long(&self) {
        loop {
            match self.idle_until() {
                Some(until) if until <= Instant::now() => return,
                until => tokio::time::sleep_until(until.unwrap_or(Instant::now() + LONGEST_OPENING)).await,
            }
        }
    }

    fn dismiss(&self) {
        self.is_dismissed.store(true, Relaxed);
        self.dismissal.notify_one();
    }

    pub(super) async fn dismissed(&self) {
        self.dismissal.notified().await;
    }
}

/// A peer is not idle while this lasts.
pub(super) struct Serving(Arc<Peer>);

impl Serving {
    pub fn new(peer: &Arc<Peer>) -> Self {
        peer.requests.fetch_add(1, Relaxed);
        Self(Arc::clone(peer))
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.0.served_after.store(self.0.opened.elapsed().as_millis() as u64, Relaxed);
        self.0.requests.fetch_sub(1, Relaxed);
    }
}

/// A part of an answer. It counts against its peer until it has gone to the socket.
pub(super) struct Unread {
    bytes: bytes::Bytes,
    peer: Arc<Peer>,
}

impl Unread {
    pub fn new(bytes: bytes::Bytes, peer: &Arc<Peer>) -> Self {
        peer.unread_bytes.fetch_add(bytes.len(), Relaxed);
        peer.unread_parts.fetch_add(1, Relaxed);
        if peer.port.unread_weight.fetch_add(bytes.len() + BYTES_PER_UNREAD_PART, Relaxed) > MOST_UNREAD_BYTES {
            peer.port.limit_unread_answers();
        }
        Self { bytes, peer: Arc::clone(peer) }
    }
}

impl AsRef<[u8]> for Unread {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        self.peer.unread_bytes.fetch_sub(self.bytes.len(), Relaxed);
        self.peer.unread_parts.fetch_sub(1, Relaxed);
        self.peer.port.unread_weight.fetch_sub(self.bytes.len() + BYTES_PER_UNREAD_PART, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn seconds_until_idle(peer: &Peer) -> Option<u64> {
        let start = Instant::now();
        let waited = tokio::time::timeout(Duration::from_secs(3_600), peer.idle_for_too_long()).await;
        waited.ok().map(|()| start.elapsed().as_secs())
    }

    #[tokio::test(start_paused = true)]
    async fn a_connection_has_ten_seconds_to_open_and_may_then_be_idle_for_two_minutes() {
        let entry = Arc::<Peers>::default().enter(String::new());
        assert_eq!(seconds_until_idle(&entry.peer).await, Some(10));
        entry.peer.note_opened();
        let serving = Serving::new(&entry.peer);
        assert_eq!(seconds_until_idle(&entry.peer).await, None);
        drop(serving);
        assert_eq!(seconds_until_idle(&entry.peer).await, Some(120));
    }
}
