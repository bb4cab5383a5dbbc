//! The four services over one connection. A call made through these is tried once.

use tonic::transport::Channel;
use tonic::{Request, Response, Status};

use crate::proto::admin_service_client::AdminServiceClient;
use crate::proto::broker_service_client::BrokerServiceClient;
use crate::proto::history_service_client::HistoryServiceClient;
use crate::proto::policy_service_client::PolicyServiceClient;
use crate::proto::{DeclaredResource, ListDeclaredRequest, ListResourcesRequest, ListResourcesResponse};
use crate::{Client, Connection, LARGEST_ANSWER, retry};

impl Client {
    /// Through a channel that is open already, with no token.
    #[doc(hidden)]
    pub fn over(channel: Channel) -> Self {
        Self::builder("").finish(channel)
    }

    /// Proposals, confirmations, observations and reviews.
    pub fn broker(&self) -> BrokerServiceClient<Connection> {
        BrokerServiceClient::new(self.connection.clone()).max_decoding_message_size(LARGEST_ANSWER)
    }

    /// Policies and their revisions.
    pub fn policies(&self) -> PolicyServiceClient<Connection> {
        PolicyServiceClient::new(self.connection.clone()).max_decoding_message_size(LARGEST_ANSWER)
    }

    /// Events, ownership and fights.
    pub fn history(&self) -> HistoryServiceClient<Connection> {
        HistoryServiceClient::new(self.connection.clone()).max_decoding_message_size(LARGEST_ANSWER)
    }

    /// Holds, pauses and other interventions.
    pub fn admin(&self) -> AdminServiceClient<Connection> {
        AdminServiceClient::new(self.connection.clone()).max_decoding_message_size(LARGEST_ANSWER)
    }

    /// Makes a call that is safe to repeat, and repeats it while that may help.
    #[doc(hidden)]
    pub async fn retrying<Message: Clone, Answer, Attempt: Future<Output = Result<Response<Answer>, Status>>>(
        &self,
        message: &Message,
        attempt: impl Fn(Request<Message>) -> Attempt,
    ) -> Result<Answer, Status> {
        retry::call(self.timeout, message, attempt).await
    }

    /// The resources of a scope in which a manager has a part. It needs only the grant to propose.
    pub async fn declared(&self, scope: &str, manager: &str) -> Result<Vec<DeclaredResource>, Status> {
        let mut request =
            ListDeclaredRequest { scope: scope.to_owned(), manager: manager.to_owned(), page_token: String::new() };
        let mut resources = Vec::new();
        loop {
            let page = self.retrying(&request, |request| async { self.broker().list_declared(request).await }).await?;
            resources.extend(page.resources);
            if page.next_page_token.is_empty() {
                return Ok(resources);
            }
            request.page_token = page.next_page_token;
        }
    }

    /// Up to `limit` resources, from as many pages as that takes.
    pub async fn list_resources(
        &self,
        request: ListResourcesRequest,
        limit: usize,
    ) -> Result<ListResourcesResponse, Status> {
        let mut all = ListResourcesResponse { resources: Vec::new(), next_page_token: request.page_token.clone() };
        loop {
            let page_size = (limit - all.resources.len()).min(1_000) as i32;
            let page = self
                .history()
                .list_resources(ListResourcesRequest { page_size, page_token: all.next_page_token, ..request.clone() })
                .await?
                .into_inner();
            all.resources.extend(page.resources);
            all.next_page_token = page.next_page_token;
            if all.next_page_token.is_empty() || all.resources.len() >= limit {
                return Ok(all);
            }
        }
    }
}
