//! Notices that a cluster's versions have gone back, as after a restore of etcd. A watch from a version that is yet
//! to come again neither fails nor reports anything.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use kube::Api;
use kube::api::ListParams;
use kube::runtime::watcher;
use tokio::sync::watch::Sender;

use super::roster::Roster;
use super::snapshot::Unparsed;
use crate::cluster::Cluster;

const BETWEEN_READS: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub struct Restores {
    /// Of the cluster's own database. An aggregated API may count otherwise.
    highest_version: Arc<AtomicI64>,
    noticed: Sender<()>,
}

impl Restores {
    pub fn note_version(&self, version: i64) {
        self.highest_version.fetch_max(version, Ordering::Relaxed);
    }

    /// A watch that lists again after each restore.
    pub fn watch(
        &self,
        api: Api<Unparsed>,
        config: watcher::Config,
    ) -> BoxStream<'static, watcher::Result<watcher::Event<Unparsed>>> {
        let noticed = self.noticed.clone();
        let next_watch = move || {
            let mut noticed = noticed.subscribe();
            watcher::watcher(api.clone(), config.clone()).take_until(async move { noticed.changed().await })
        };
        futures_util::stream::repeat_with(next_watch).flatten().boxed()
    }

    /// Reads the cluster's version for ever. A lower one counts once a second read has repeated it.
    pub async fn notice(&self, cluster: &Cluster, roster: &Roster) {
        let mut was_lower = false;
        loop {
            tokio::time::sleep(BETWEEN_READS).await;
            let highest = self.highest_version.load(Ordering::Relaxed);
            let Some(version) = present_version(cluster, roster).await else { continue };
            if version < highest && was_lower {
                tracing::warn!(
                    "the cluster's versions went back from {highest} to {version}, as after a restore; listing everything again"
                );
                self.highest_version.store(version, Ordering::Relaxed);
                self.noticed.send_replace(());
            }
            was_lower = version < highest && !was_lower;
            self.note_version(version);
        }
    }
}

/// An uncached list has it, even of nothing.
async fn present_version(cluster: &Cluster, roster: &Roster) -> Option<i64> {
    let (resource, namespace) = roster.any_watched()?;
    let api = super::watch::api(cluster, &resource, namespace.as_deref());
    let params = ListParams::default().fields("metadata.name=fieldwarden-reads-only-the-version");
    let listed = tokio::time::timeout(5 * BETWEEN_READS, api.list(&params)).await.ok()?.ok()?;
    listed.metadata.resource_version?.parse().ok()
}
