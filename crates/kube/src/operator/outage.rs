//! Remembers that a call has used up its retries, so that the next ones do not each wait as long.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use fieldwarden_client::proto::ListDeclaredRequest;
use tonic::{Code, Status};

use super::located::Located;
use super::{Error, Reconciler};

/// How long one look for the broker may take. Looks are twice that apart.
const PROBE_TIME: Duration = Duration::from_secs(1);

/// While the broker is away: why, and when to look for it again.
#[derive(Default)]
pub struct Outage(Mutex<Option<(Status, Instant)>>);

/// A status has a source only if the connection failed.
pub fn is_outage(status: &Status) -> bool {
    [Code::Unavailable, Code::DeadlineExceeded].contains(&status.code()) || std::error::Error::source(status).is_some()
}

impl Outage {
    fn lock(&self) -> MutexGuard<'_, Option<(Status, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the error of a call to the broker, or `None` if it was answered.
    pub fn note(&self, failure: Option<&Status>) {
        let mut known = self.lock();
        let next_probe = known.as_ref().map_or_else(Instant::now, |(_, next_probe)| *next_probe);
        *known = failure.filter(|status| is_outage(status)).map(|status| (status.clone(), next_probe));
    }

    /// Keeps others from probing too.
    fn take_probe(&self) -> bool {
        let mut known = self.lock();
        let due = known.as_mut().filter(|(_, next_probe)| *next_probe <= Instant::now());
        due.map(|(_, next_probe)| *next_probe = Instant::now() + 2 * PROBE_TIME).is_some()
    }
}

impl Reconciler {
    /// Fails at once while the broker is known to be away.
    pub(super) async fn check_broker(&self, owner: &Located) -> Result<(), Error> {
        let outage = &self.shared.outage;
        if outage.take_probe() {
            let mut request = ListDeclaredRequest::default();
            request.scope.clone_from(&self.scope);
            request.manager = self.manager(owner);
            if let Ok(answer) = tokio::time::timeout(PROBE_TIME, self.broker.broker().list_declared(request)).await {
                outage.note(answer.as_ref().err());
            }
        }
        outage.lock().as_ref().map_or(Ok(()), |(cause, _)| Err(Error::of_broker(cause.clone())))
    }
}
