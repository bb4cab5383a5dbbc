//! Tells a controller which owners to reconcile, when the broker's answer may have changed.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use fieldwarden_client::proto::{WatchWakeupsRequest, WatchWakeupsResponse};
use futures_util::{Stream, StreamExt, stream};
use kube::runtime::reflector::ObjectRef;
use tonic::{Status, Streaming};

use super::Reconciler;
use crate::object::Identity;

const PAUSE_BEFORE_WATCHING: Duration = Duration::from_secs(1);

/// The names of those that have been reconciled since all were last woken. Without a stream of wakeups none is kept.
#[derive(Default)]
pub struct Owners(Mutex<Option<BTreeSet<String>>>);

impl Owners {
    fn lock(&self) -> MutexGuard<'_, Option<BTreeSet<String>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, owner: &Identity) {
        if let Some(names) = &mut *self.lock() {
            names.insert(owner.resource_name());
        }
    }

    pub fn remove(&self, owner: &Identity) {
        if let Some(names) = &mut *self.lock() {
            names.remove(&owner.resource_name());
        }
    }

    fn take(&self) -> BTreeSet<String> {
        self.lock().replace(BTreeSet::new()).unwrap_or_default()
    }
}

struct Follower {
    reconciler: Reconciler,
    stream: Option<Streaming<WatchWakeupsResponse>>,
    has_logged: bool,
}

impl Reconciler {
    /// For `Controller::reconcile_on`. It names an owner after a lift, a resume, a change of policy or another manager's
    /// leaving, and when the broker is back. It needs only the grant to propose. `dynamic_type` is `()` for a typed owner.
    pub fn wakeups<K>(&self, dynamic_type: K::DynamicType) -> impl Stream<Item = ObjectRef<K>> + Send + use<K>
    where
        K: kube::Resource<DynamicType: Clone + Send>,
    {
        self.shared.owners.take();
        let follower = Follower { reconciler: self.clone(), stream: None, has_logged: false };
        let names =
            stream::unfold(follower, |mut follower| async { Some((stream::iter(follower.next().await), follower)) });
        names.flatten().map(move |name| match name.split_once('/') {
            Some((namespace, name)) => ObjectRef::new_with(name, dynamic_type.clone()).within(namespace),
            None => ObjectRef::new_with(&name, dynamic_type.clone()),
        })
    }
}

impl Follower {
    async fn next(&mut self) -> BTreeSet<String> {
        let wakeup = loop {
            match self.receive().await {
                Ok(wakeup) => break wakeup,
                Err(_) if self.has_logged => {}
                Err(status) => tracing::warn!("no wakeups come from the broker for now: {}", status.message()),
            }
            (self.stream, self.has_logged) = (None, true);
            tokio::time::sleep(PAUSE_BEFORE_WATCHING).await;
        };
        self.has_logged = false;
        let Reconciler { shared, controller, .. } = &self.reconciler;
        shared.outage.note(None);
        let prefix = format!("{controller}/");
        let mut names = if wakeup.everyone { shared.owners.take() } else { BTreeSet::new() };
        names.extend(wakeup.managers.iter().filter_map(|manager| manager.strip_prefix(&prefix)).map(str::to_owned));
        names
    }

    async fn receive(&mut self) -> Result<WatchWakeupsResponse, Status> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => {
                let Reconciler { broker, scope, controller, .. } = &self.reconciler;
                let mut request = WatchWakeupsRequest::default();
                request.scope.clone_from(scope);
                request.manager.clone_from(controller);
                self.stream.insert(broker.broker().watch_wakeups(request).await?.into_inner())
            }
        };
        stream.message().await?.ok_or_else(|| Status::unavailable("the stream has ended"))
    }
}
