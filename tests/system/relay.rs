//! Stands between a client and a real broker, and makes chosen calls go wrong.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use fieldwarden::client::Client;
use fieldwarden::proto::broker_service_server::{BrokerService, BrokerServiceServer};
use fieldwarden::proto::*;
use tonic::transport::server::{Server, TcpIncoming};
use tonic::{Request, Response, Status};

#[derive(Clone)]
pub enum Fault {
    /// The call does not reach the broker.
    Refuse(Status),
    /// The broker acts on it, but its answer is lost.
    LoseAnswer,
    /// The call neither reaches the broker nor ends.
    Stall,
    /// The answer has an outcome and reasons that no release has yet.
    FromTheFuture,
}

/// The faults of the next calls of one RPC, and how many calls it has had.
#[derive(Default)]
pub struct Plan {
    pub faults: VecDeque<Fault>,
    pub calls: usize,
}

#[derive(Clone)]
pub struct Relay {
    pub url: String,
    pub proposals: Arc<Mutex<Plan>>,
    pub confirmations: Arc<Mutex<Plan>>,
    broker: Client,
}

impl Relay {
    pub async fn start(broker: Client) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let relay = Self { url, proposals: Arc::default(), confirmations: Arc::default(), broker };
        let service = BrokerServiceServer::new(relay.clone());
        tokio::spawn(Server::builder().serve_with_incoming(service, TcpIncoming::from(listener)));
        relay
    }
}

fn next_fault(plan: &Mutex<Plan>) -> Option<Fault> {
    let mut plan = plan.lock().unwrap();
    plan.calls += 1;
    plan.faults.pop_front()
}

async fn pass<T>(fault: &Option<Fault>, call: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
    match fault {
        Some(Fault::Refuse(status)) => Err(status.clone()),
        Some(Fault::LoseAnswer) => call.await.and(Err(Status::unavailable("the answer was lost"))),
        Some(Fault::Stall) => std::future::pending().await,
        Some(Fault::FromTheFuture) | None => call.await,
    }
}

#[tonic::async_trait]
impl BrokerService for Relay {
    async fn propose(&self, request: Request<ProposeRequest>) -> Result<Response<ProposeResponse>, Status> {
        let fault = next_fault(&self.proposals);
        let mut answer = pass(&fault, self.broker.broker().propose(request.into_inner())).await?.into_inner();
        if let Some(Fault::FromTheFuture) = fault {
            answer.outcome = 99;
            answer.fields.iter_mut().for_each(|field| field.reason = 999);
        }
        Ok(Response::new(answer))
    }

    async fn confirm(&self, request: Request<ConfirmRequest>) -> Result<Response<ConfirmResponse>, Status> {
        let fault = next_fault(&self.confirmations);
        Ok(Response::new(pass(&fault, self.broker.broker().confirm(request.into_inner())).await?.into_inner()))
    }

    async fn admit(&self, request: Request<AdmitRequest>) -> Result<Response<AdmitResponse>, Status> {
        self.broker.broker().admit(request.into_inner()).await
    }

    async fn batch(&self, request: Request<BatchRequest>) -> Result<Response<BatchResponse>, Status> {
        self.broker.broker().batch(request.into_inner()).await
    }

    async fn list_known(&self, request: Request<ListKnownRequest>) -> Result<Response<ListKnownResponse>, Status> {
        self.broker.broker().list_known(request.into_inner()).await
    }

    async fn list_declared(
        &self,
        request: Request<ListDeclaredRequest>,
    ) -> Result<Response<ListDeclaredResponse>, Status> {
        self.broker.broker().list_declared(request.into_inner()).await
    }

    type WatchWakeupsStream = tonic::Streaming<WatchWakeupsResponse>;

    async fn watch_wakeups(
        &self,
        request: Request<WatchWakeupsRequest>,
    ) -> Result<Response<Self::WatchWakeupsStream>, Status> {
        self.broker.broker().watch_wakeups(request.into_inner()).await
    }

    async fn observe(&self, request: Request<ObserveRequest>) -> Result<Response<ObserveResponse>, Status> {
        self.broker.broker().observe(request.into_inner()).await
    }

    async fn report_agent(
        &self,
        request: Request<ReportAgentRequest>,
    ) -> Result<Response<ReportAgentResponse>, Status> {
        self.broker.broker().report_agent(request.into_inner()).await
    }

    async fn save_plan(&self, request: Request<SavePlanRequest>) -> Result<Response<SavePlanResponse>, Status> {
        self.broker.broker().save_plan(request.into_inner()).await
    }

    async fn get_plan(&self, request: Request<GetPlanRequest>) -> Result<Response<GetPlanResponse>, Status> {
        self.broker.broker().get_plan(request.into_inner()).await
    }

    async fn bind_scope(&self, request: Request<BindScopeRequest>) -> Result<Response<BindScopeResponse>, Status> {
        self.broker.broker().bind_scope(request.into_inner()).await
    }
}
