//! Tells the broker what has become of the objects that it knows, while no agent ran. This goes one object at a time
//! and past the queues, where it would crowd out the writes. The broker ignores what those have overtaken.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use fieldwarden_client::describe;
use fieldwarden_client::proto::{ListKnownRequest, ObserveRequest, ResourceRef, observe_request};
use tonic::Status;

use super::{Backlog, RETRY_PAUSE, is_worth_waiting};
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
            let page = patiently(|| async { self.remote.broker().list_known(request.clone()).await }).await?;
            let page = page.into_inner();
            for name in page.names {
                if let Some(message) = self.as_found(list, name).await
                    && let Err(status) = patiently(|| self.observe(message.clone())).await
                {
                    tracing::debug!("skipping a listed {}: {}", list.kind, describe(&status));
                }
            }
            if page.next_page_token.is_empty() {
                return Ok(());
            }
            request.page_token = page.next_page_token;
        }
    }

    /// What the list lacks may have been made since, so it counts as deleted only if the cluster says so now.
    async fn as_found(&self, list: &FirstList, name: String) -> Option<ObserveRequest> {
        let (uid, version, result) = match list.objects.get(&name) {
            Some(Listed { uid, version, snapshot }) => {
                let after = snapshot.clone().for_policy(list.keeps_managed_fields);
                (uid.clone(), *version, observe_request::Result::AfterJson(after))
            }
            None => {
                let none = self.read(&list.kind, &name).await.filter(|found| found.items.is_empty())?;
                (String::new(), none.metadata.resource_version?.parse().ok()?, observe_request::Result::Deleted(true))
            }
        };
        let resource = Some(ResourceRef { kind: list.kind.to_string(), name, scope: self.scope.clone() });
        let result = Some(result);
        Some(ObserveRequest { resource, uid, version, listed: true, kubernetes: true, result, ..Default::default() })
    }
}

async fn patiently<T, Call: Future<Output = Result<T, Status>>>(call: impl Fn() -> Call) -> Result<T, Status> {
    loop {
        match call().await {
            Err(status) if is_worth_waiting(&status) => tokio::time::sleep(RETRY_PAUSE).await,
            answer => return answer,
        }
    }
}
