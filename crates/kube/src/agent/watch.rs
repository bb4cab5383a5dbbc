//! Follows the objects of one kind, and turns their versions into writes.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use kube::Api;
use kube::runtime::watcher::{self, Event};
use tokio::sync::watch::Sender;
use tokio::task::JoinSet;

use super::backlog::{Backlog, Change, FirstList, Listed, WatchedWrite};
use super::restores::Restores;
use super::roster::KindSetup;
use super::snapshot::{Snapshot, Unparsed};
use crate::agent::metrics::Delivery;
use crate::calls::status;
use crate::cluster::Cluster;
use crate::object::resource_name;
use kube::api::{ApiResource, ListParams, ObjectList};

/// A page is in memory twice over, and one object can have a megabyte.
const OBJECTS_PER_PAGE: u32 = 250;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Watching,
    Forbidden,
    Failing,
    Starting,
}

struct Known {
    uid: String,
    version: i64,
    /// `None` while the object is too large or odd.
    snapshot: Option<Snapshot>,
    /// The number of the list that was under way or done when it was last seen.
    list: u64,
    /// It is as the first list had it, so the broker may have yet to hear what became of it while no agent ran.
    is_as_listed: bool,
}

pub struct Watch {
    kind: Arc<str>,
    setup: KindSetup,
    backlog: Arc<Backlog>,
    restores: Restores,
    known: HashMap<String, Known>,
    list: u64,
    /// Some list has been finished.
    has_listed: bool,
}

pub fn api(cluster: &Cluster, resource: &ApiResource, namespace: Option<&str>) -> Api<Unparsed> {
    match namespace {
        Some(namespace) => Api::namespaced_with(cluster.client.clone(), namespace, resource),
        None => Api::all_with(cluster.client.clone(), resource),
    }
}

/// The object with this resource name, or none. It is not cached, and a list, as the agent may get nothing.
pub async fn read(cluster: &Cluster, resource: &ApiResource, name: &str) -> Option<ObjectList<Unparsed>> {
    let (namespace, name) = name.split_once('/').map_or((None, name), |(namespace, name)| (Some(namespace), name));
    api(cluster, resource, namespace).list(&ListParams::default().fields(&format!("metadata.name={name}"))).await.ok()
}

impl Watch {
    pub fn new(kind: &str, setup: KindSetup, backlog: Arc<Backlog>, restores: Restores) -> Self {
        Self { kind: kind.into(), setup, backlog, restores, known: HashMap::new(), list: 0, has_listed: false }
    }

    pub async fn run(mut self, api: Api<Unparsed>, health: Sender<Health>) {
        let namespace = api.namespace().map(str::to_owned);
        let mut events = self.restores.watch(api, watcher::Config::default().page_size(OBJECTS_PER_PAGE));
        let (mut has_listed, mut catching_up) = (false, JoinSet::new());
        while let Some(event) = next(&self.kind, &mut events, &health, has_listed).await {
            if has_listed
                && matches!(event, Ok(Event::Apply(_) | Event::Delete(_)))
                && *health.borrow() != Health::Watching
            {
                health.send_replace(Health::Watching);
            }
            match event {
                Ok(Event::Init) => (self.list, has_listed) = (self.list + 1, false),
                Ok(Event::InitApply(object)) => self.seen(&object, false),
                Ok(Event::InitDone) => {
                    let gone: Vec<_> = self.known.extract_if(|_, known| known.list != self.list).collect();
                    gone.into_iter().for_each(|(name, known)| self.tell(name, known.uid, [0, known.version], None));
                    if !self.has_listed {
                        catching_up.spawn(Arc::clone(&self.backlog).catch_up(self.first_list(namespace.clone())));
                    }
                    (has_listed, self.has_listed) = (true, true);
                    health.send_replace(Health::Watching);
                }
                Ok(Event::Apply(object)) => self.seen(&object, true),
                Ok(Event::Delete(object)) => {
                    let (name, uid, version) = identity(&object);
                    let before = self.known.remove(&name).map_or(0, |known| known.version);
                    self.tell(name, uid, [before, version], None);
                }
                Err(error) => tokio::time::sleep(self.failed(&error, &health)).await,
            }
        }
    }

    fn first_list(&self, namespace: Option<String>) -> FirstList {
        let listed = self.known.iter().filter_map(|(name, Known { uid, version, snapshot, .. })| {
            Some((name.clone(), Listed { uid: uid.clone(), version: *version, snapshot: snapshot.clone()? }))
        });
        let (kind, keeps_managed_fields) = (Arc::clone(&self.kind), self.setup.reads_managed_fields);
        FirstList { kind, namespace, objects: listed.collect(), keeps_managed_fields }
    }

    /// Names a trouble once, and says how long to wait.
    fn failed(&self, error: &watcher::Error, health: &Sender<Health>) -> Duration {
        let status = match error {
            watcher::Error::InitialListFailed(error)
            | watcher::Error::WatchStartFailed(error)
            | watcher::Error::WatchFailed(error) => status(error),
            watcher::Error::WatchError(status) => Some(&**status),
            watcher::Error::NoResourceVersion => None,
        };
        let (kind, has_watched) = (&self.kind, !self.known.is_empty());
        match status.map(|status| status.code) {
            // The watch has expired, and a list follows.
            Some(410) => return Duration::from_millis(100),
            Some(403) if health.send_replace(Health::Forbidden) != Health::Forbidden => {
                tracing::warn!("skipping {kind}, which this user may not list and watch")
            }
            Some(403) => {}
            // Its definition has been deleted, and the watch is about to be.
            Some(404) if self.setup.is_custom && self.has_listed => drop(health.send_replace(Health::Failing)),
            _ if health.send_replace(Health::Failing) != Health::Failing => {
                tracing::warn!("cannot follow {kind} for now: {error}")
            }
            _ => {}
        }
        // An API server that is starting forbids everything for a moment.
        Duration::from_secs(if *health.borrow() == Health::Forbidden && !has_watched { 15 } else { 1 })
    }

    /// `is_next` if no version lies between the known one and this.
    fn seen(&mut self, object: &Unparsed, is_next: bool) {
        let (name, uid, version) = identity(object);
        if is_next && !self.setup.is_custom {
            self.restores.note_version(version);
        }
        let snapshot = Snapshot::of(object);
        let is_unchanged = |old: &Known| {
            old.uid == uid
                && old.snapshot.as_ref().zip(snapshot.as_ref().ok()).is_some_and(|(a, b)| a.digest == b.digest)
        };
        let is_as_listed =
            !self.has_listed || self.known.get(&name).is_some_and(|old| old.is_as_listed && is_unchanged(old));
        let new = Known {
            uid: uid.clone(),
            version,
            snapshot: snapshot.as_ref().ok().cloned(),
            list: self.list,
            is_as_listed,
        };
        let old = self.known.insert(name.clone(), new);
        let is_news = old.as_ref().is_none_or(|old| old.snapshot.is_some());
        // What the first list has was made at some time before.
        let is_new = self.has_listed && old.as_ref().is_none_or(|old| old.uid != uid);
        if let Some(old) = old.as_ref().filter(|old| old.uid != uid) {
            self.tell(name.clone(), old.uid.clone(), [0, old.version], None);
        }
        let keeps_managed_fields = self.setup.reads_managed_fields;
        match (old, snapshot) {
            (_, Ok(after)) if is_new => {
                let change = Change {
                    writer: after.writer_since(None),
                    before: None,
                    listed_at: None,
                    after,
                    keeps_managed_fields,
                };
                self.tell(name, uid, [0, version], Some(change));
            }
            (_, Err(error)) => {
                Delivery::Skipped.count();
                if is_news {
                    tracing::warn!("skipping {} {}: it {error}", self.kind, name.escape_debug());
                }
            }
            (Some(Known { snapshot: Some(before), version: earlier, is_as_listed, .. }), Ok(after))
                if before.digest != after.digest && self.has_listed =>
            {
                let writer = if is_next { after.writer_since(Some(&before)) } else { String::new() };
                let listed_at = is_as_listed.then_some(earlier);
                let change = Change { before: Some(before), listed_at, after, writer, keeps_managed_fields };
                self.tell(name, uid, [if is_next { earlier } else { 0 }, version], Some(change));
            }
            _ => {}
        }
    }

    fn tell(&self, name: String, uid: String, [before_version, version]: [i64; 2], change: Option<Change>) {
        self.backlog.add((Arc::clone(&self.kind), name), WatchedWrite { uid, version, before_version, change });
    }
}

/// A watch that resumes says nothing until an object changes, so one that has not failed again for a while is well.
async fn next<Events: futures_util::Stream + Unpin>(
    kind: &str,
    events: &mut Events,
    health: &Sender<Health>,
    has_listed: bool,
) -> Option<Events::Item> {
    const QUIET: Duration = Duration::from_secs(5);
    if has_listed && *health.borrow() != Health::Watching {
        match tokio::time::timeout(QUIET, events.next()).await {
            Ok(event) => return event,
            Err(_) => drop(health.send_replace(Health::Watching)),
        }
    }
    // An aggregated API that has just gone down leaves a list unanswered for minutes, which must not keep the agent unready.
    if *health.borrow() == Health::Starting {
        match tokio::time::timeout(3 * QUIET, events.next()).await {
            Ok(event) => return event,
            Err(_) => {
                tracing::warn!("cannot follow {kind} for now: the cluster has not answered in 15 seconds");
                health.send_replace(Health::Failing);
            }
        }
    }
    events.next().await
}

fn identity(object: &Unparsed) -> (String, String, i64) {
    let metadata = &object.metadata;
    let version = metadata.resource_version.as_ref().and_then(|version| version.parse().ok()).unwrap_or_default();
    (
        resource_name(metadata.namespace.as_deref(), metadata.name.as_deref().unwrap_or_default()),
        metadata.uid.clone().unwrap_or_default(),
        version,
    )
}
