//! HistoryService.

mod blame;
mod events;
mod fights;

pub(super) use blame::{Listings, listings};

use crate::proto::{ListAgentsRequest, ListAgentsResponse, ListFightsRequest, ListFightsResponse, ManifestSet};
use prost::Message;
use tonic::Request;

use super::access::Caller;
use super::request::{self, bad};
use super::{Api, Reply, ReplyStream, present, reply, reply_stream, token};
use crate::proto::history_service_server::HistoryService;
use crate::proto::*;
use crate::store::{Condition, ListedResource};

const DEFAULT_PAGE: usize = 100;
const CONDITIONS: [(ResourceCondition, Condition); 5] = [
    (ResourceCondition::Blocked, Condition::Blocked),
    (ResourceCondition::Fighting, Condition::Fighting),
    (ResourceCondition::Held, Condition::Held),
    (ResourceCondition::Overridden, Condition::Overridden),
    (ResourceCondition::InFlight, Condition::InFlight),
];

#[tonic::async_trait]
impl HistoryService for Api {
    type WatchEventsStream = ReplyStream<WatchEventsResponse>;

    async fn blame(&self, request: Request<BlameRequest>) -> Reply<BlameResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(blame::page(self, &caller, request).await?)
    }

    async fn list_events(&self, request: Request<ListEventsRequest>) -> Reply<ListEventsResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(events::page(&self.broker, &caller, request).await?)
    }

    async fn watch_events(&self, request: Request<WatchEventsRequest>) -> Reply<Self::WatchEventsStream> {
        let (caller, request) = Caller::of(request)?;
        reply_stream(events::watch(&self.broker, &caller, request).await?)
    }

    async fn list_agents(&self, request: Request<ListAgentsRequest>) -> Reply<ListAgentsResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(super::outsiders::list_agents(&self.broker, &caller, request).await?)
    }

    async fn list_fights(&self, request: Request<ListFightsRequest>) -> Reply<ListFightsResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(fights::page(&self.broker, &caller, request).await?)
    }

    async fn list_resources(&self, request: Request<ListResourcesRequest>) -> Reply<ListResourcesResponse> {
        let (caller, request) = Caller::of(request)?;
        let asked = ListResourcesRequest { page_size: 0, page_token: String::new(), ..request.clone() }.encode_to_vec();
        let wanted: ResourceCondition = request::known("condition", request.condition)?;
        let min_age = request::duration("min_in_flight_age", request.min_in_flight_age.as_ref())?;
        if min_age.is_some() && wanted != ResourceCondition::InFlight {
            return Err(bad("min_in_flight_age", "needs the condition IN_FLIGHT").into());
        }
        let condition = CONDITIONS
            .iter()
            .find(|(named, _)| *named == wanted)
            .map(|(_, condition)| (*condition, min_age.unwrap_or_default()));
        let (selector, size) =
            (request::selector(request.selector.as_ref())?, request::page_size(request.page_size, DEFAULT_PAGE)?);
        let reads = caller.reads_some(&selector.kind, selector.scope.as_deref(), &selector.name)?;
        let page = self
            .broker
            .list((selector, reads), condition, token::decode("page_token", &asked, &request.page_token)?, size)
            .await?;

        let resources = present::fitting(page.resources.iter().map(summary), present::LIST_BYTES);
        let next = if resources.len() < page.resources.len() {
            Some(page.resources[resources.len() - 1].position.clone())
        } else {
            page.next
        };
        reply(ListResourcesResponse { resources, next_page_token: token::encode(&asked, next) })
    }
}

fn summary(resource: &ListedResource) -> ResourceSummary {
    ResourceSummary {
        resource: Some(present::resource(&resource.key)),
        managers: resource.managers.clone(),
        sets: resource.sets.iter().cloned().map(|(manager, name)| ManifestSet { manager, name }).collect(),
        conditions: CONDITIONS
            .iter()
            .filter(|(_, condition)| resource.conditions.contains(condition))
            .map(|(named, _)| (*named).into())
            .collect(),
        update_time: Some(present::timestamp(resource.updated_at)),
    }
}
