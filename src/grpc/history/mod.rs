//! HistoryService.

mod blame;
mod events;
mod fights;
mod resources;
mod timeline;

pub(super) use blame::{Listings, listings};

use tonic::Request;

use super::access::Caller;
use super::{Api, Reply, ReplyStream, reply, reply_stream};
use crate::proto::history_service_server::HistoryService;
use crate::proto::*;

const DEFAULT_PAGE: usize = 100;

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
        reply(resources::page(&self.broker, &caller, request).await?)
    }

    async fn get_timeline(&self, request: Request<GetTimelineRequest>) -> Reply<GetTimelineResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(timeline::get(&self.broker, &caller, request).await?)
    }
}
