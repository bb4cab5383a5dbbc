//! Tells the broker what has become of the objects that it knows, while no agent ran. This goes one object at a time
//! and past the queues, where it would crowd out the writes. The broker ignores what those have overtaken.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use fieldwarden_client::describe;
use fieldwarden_client::proto::{ListKnownRequest, ObserveRequest, ResourceRef, observe_request};
use tonic::Status;

use super::Backlog;
use crate::agent::snapshot::Snapshot;

/// The agent that this one replaces may still be telling of the writes that led to its list, and knows more of them.
const HANDOVER: Duration = Duration::from_secs(10);

pub struct FirstList {
    pub kind: Arc<str>,
    /// `None` for the whole cluster.
    pub namespace: Option<String>,
    pub objects: HashMap<String, Listed>,
    pub keeps_managed_fields: bool,
}

pub struct Listed {
    pub uid: String,
    pub version: i64,
    pub snapshot: Snapshot,
}

impl Listed {
    pub(super) fn observation(&self, keeps_managed_fields: bool) -> ObserveRequest {
        let result = Some(observe_request::Result::AfterJson(self.snapshot.clone().for_policy(keeps_managed_fields)));
        ObserveRequest { uid: self.uid.clone(), version: self.version, result, ..Default::default() }
    }
}

impl Backlog {
    pub async fn catch_up(self: Arc<Self>, list: FirstList) {
        tokio::time::sleep(HANDOVER).await;
        let _turn = self.catching_up.acquire().await;
        if let Err(status) = self.tell_of_known(&list).await {
            tracing::warn!("cannot tell what became of {} while no agent ran: {}", list.kind, describe(&status));
        }
    }

    async fn tell_of_known(&self, list: &FirstList) -> Result<(), Status> {
        let mut request = ListKnownRequest {
            scope: self.scope.clone(),
            kind: list.kind.to_string(),
            name_prefix: list.namespace.iter().map(|namespace| format!("{namespace}/")).collect(),
            page_token: String::new(),
        };
        loop {
            let page = self.patiently(|| async { self.remote.broker().list_known(request.clone()).await }).await?;
            let living = page.names.iter().map(|name| (name, true));
            for (name, is_living) in living.chain(page.gone_names.iter().map(|name| (name, false))) {
                let found = match list.objects.get(name) {
                    Some(listed) => Some(listed.observation(list.keeps_managed_fields)),
                    None if is_living => self.absence(&list.kind, name).await,
                    None => None,
                };
                if let Some(found) = found {
                    self.tell_as_found(&list.kind, name, found).await;
                }
            }
            if page.next_page_token.is_empty() {
                return Ok(());
            }
            request.page_token = page.next_page_token;
        }
    }

    /// What the list lacks may have been made since, so it counts as deleted only if the cluster says so now.
    async fn absence(&self, kind: &str, name: &str) -> Option<ObserveRequest> {
        let none = self.read(kind, name).await.filter(|found| found.items.is_empty())?;
        let version = none.metadata.resource_version?.parse().ok()?;
        Some(ObserveRequest { version, result: Some(observe_request::Result::Deleted(true)), ..Default::default() })
    }

    pub(super) async fn tell_as_found(&self, kind: &str, name: &str, found: ObserveRequest) {
        let resource = Some(ResourceRef { kind: kind.to_owned(), name: name.to_owned(), scope: self.scope.clone() });
        let message = ObserveRequest { resource, listed: true, kubernetes: true, ..found };
        if let Err(status) = self.observe(&message).await {
            tracing::debug!("skipping a listed {kind}: {}", describe(&status));
        }
    }
}
