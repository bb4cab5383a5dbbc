//! The gate: a mutating admission webhook that asks the broker about each write. Whatever goes wrong, the write passes.

mod answer;
mod registration;
mod review;
mod surroundings;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, anyhow};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::routing::post;
use http::{StatusCode, header};
use tokio::task::JoinHandle;

use super::Agent;
use super::choice::Watching;
use super::roster::{Followed, Roster};
use crate::agent::metrics::{Reviewed, Reviews};
use answer::Answer;
use fieldwarden_client::Client;
use fieldwarden_client::describe;
use fieldwarden_client::proto::{self, AdmitRequest, GateMode};
use fieldwarden_service::listen::{Entrance, Listener, bind};
use fieldwarden_service::telemetry::outgoing_span;
use fieldwarden_service::tls::Tls;
use registration::Judgeable;
use review::{AdmissionReview, Request, Resource, ReviewedWrite};
use surroundings::Surroundings;

const PATIENCE: Duration = Duration::from_secs(1);
/// Two objects of the largest size that the API server takes, and the rest of a review.
const LARGEST_REVIEW: usize = 7 << 20;

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Change and refuse nothing, and say what `enforce` would have done
    Warn,
    /// Refuse writes under holds and pauses, and keep the fields that rules restrain
    Enforce,
}

#[derive(clap::Args)]
#[group(id = "gating")]
#[command(next_help_heading = "Enforcing")]
pub struct Flags {
    /// Also answer the cluster's admission reviews, at /admit
    #[arg(long, value_name = "MODE", requires_all = ["gate_listen", "gate_cert_file", "gate_key_file"])]
    gate: Option<Mode>,
    /// Where, such as 0.0.0.0:8443
    #[arg(long, value_name = "HOST:PORT", requires = "gate")]
    gate_listen: Option<String>,
    /// Its certificate with the chain, in PEM form. It is read again when it changes
    #[arg(long, value_name = "FILE", requires = "gate")]
    gate_cert_file: Option<PathBuf>,
    /// That certificate's key
    #[arg(long, value_name = "FILE", requires = "gate")]
    gate_key_file: Option<PathBuf>,
    /// Answer only clients with a certificate that one of these authorities has signed
    #[arg(long, value_name = "FILE", requires = "gate")]
    gate_client_ca_file: Option<PathBuf>,
    /// Users that deploy again by themselves, besides Flux: a held field is kept from their writes, which go on without it
    #[arg(long, value_delimiter = ',', value_name = "USER,...", requires = "gate")]
    gate_reconcilers: Vec<String>,
}

pub struct Gate {
    mode: Mode,
    certificate: PathBuf,
    reconcilers: Vec<String>,
    watching: Watching,
    roster: Roster,
    has_caught_up: tokio::sync::watch::Receiver<bool>,
    /// With the scope.
    broker: OnceLock<(Client, String)>,
    surroundings: Surroundings,
    reviews: Reviews,
}

impl Flags {
    /// Serves until `stop` is ready, and the reviews under way are answered.
    pub async fn open(
        self,
        agent: &Agent,
        stop: impl Future<Output = ()> + Send + 'static,
    ) -> anyhow::Result<Option<(Arc<Gate>, JoinHandle<std::io::Result<()>>)>> {
        let Self {
            gate: Some(mode),
            gate_listen: Some(address),
            gate_cert_file: Some(certificate),
            gate_key_file: Some(key),
            gate_client_ca_file,
            gate_reconcilers,
        } = self
        else {
            return Ok(None);
        };
        let needs_certificate = gate_client_ca_file.is_some();
        let tls = Tls::load("http/1.1", certificate.clone(), key, gate_client_ca_file).await?;
        let socket = bind("--gate-listen", &address).await?;
        let name = if mode == Mode::Warn { "warn" } else { "enforce" };
        tracing::info!(address = %socket.local_addr()?, mode = name, "answering /admit");
        let gate = Arc::new(Gate {
            mode,
            certificate,
            reconcilers: gate_reconcilers,
            watching: agent.watching.clone(),
            roster: agent.roster.clone(),
            has_caught_up: agent.has_caught_up.subscribe(),
            broker: OnceLock::new(),
            surroundings: Surroundings::default(),
            reviews: Reviews::start(name),
        });
        let routes = Router::new().route("/admit", post(admit)).layer(DefaultBodyLimit::max(LARGEST_REVIEW));
        let serving = axum::serve(
            Listener::new(socket, Entrance { needs_certificate, ..Entrance::http(Some(tls)) }),
            routes.with_state(Arc::clone(&gate)),
        );
        Ok(Some((gate, tokio::spawn(serving.with_graceful_shutdown(stop).into_future()))))
    }
}

async fn admit(
    State(gate): State<Arc<Gate>>,
    body: Bytes,
) -> Result<impl axum::response::IntoResponse, (StatusCode, &'static str)> {
    let AdmissionReview { request } =
        serde_json::from_slice(&body).map_err(|_| (StatusCode::BAD_REQUEST, "expected an AdmissionReview\n"))?;
    let answer = gate.decide(&request).await.unwrap_or_else(|why| {
        tracing::debug!("a write passes unchecked, as {why:#}");
        Answer::unchecked(&why)
    });
    let is_stopped = matches!(answer.result, Reviewed::Amended | Reviewed::Refused);
    gate.reviews.count(if is_stopped && request.dry_run { Reviewed::DryRun } else { answer.result });
    Ok(([(header::CONTENT_TYPE, "application/json")], answer.review(&request.uid, gate.mode == Mode::Warn).to_string()))
}

impl Gate {
    /// Returns once it knows of the autoscalers and namespaces, or knows that it cannot.
    pub async fn connect(&self, remote: Client, scope: String, agent: &Agent) {
        self.surroundings.follow(agent).await;
        self.broker.get_or_init(|| (remote, scope));
    }

    /// Adds to `report` the gate's mode, and what the cluster sends it.
    pub async fn describe(&self, report: &mut proto::Agent) {
        report.set_gate(if self.mode == Mode::Warn { GateMode::Warn } else { GateMode::Enforce });
        let judgeable = |(name, followed): (&String, &Result<Followed, String>)| {
            let Followed { setup, count, .. } = followed.as_ref().ok()?;
            Some(Judgeable { name: name.clone(), setup: setup.clone(), can_scale: count.is_some() })
        };
        let kinds = Vec::from_iter(self.roster.lock().iter().filter_map(judgeable));
        let routes = self.surroundings.routes(&tokio::fs::read(&self.certificate).await.unwrap_or_default(), &kinds);
        (report.routes_unknown, report.routes) = (routes.is_none(), routes.unwrap_or_default());
    }

    async fn decide(&self, request: &Request) -> anyhow::Result<Answer> {
        let namespaces = self.watching.namespaces_of(!request.namespace.is_empty());
        if !namespaces.iter().any(|own| own.as_ref().is_none_or(|own| *own == request.namespace)) {
            return Ok(Answer::pass());
        }
        let Resource { group, resource, .. } = &request.resource;
        let (kind, setup, count) =
            self.roster.find(group, resource).ok_or_else(|| match *self.has_caught_up.borrow() {
                true => anyhow!("the agent does not watch {resource}; its log says why"),
                false => anyhow!("the gate is still starting"),
            })?;
        let Some(write) = ReviewedWrite::of(request, kind, &setup, count, &self.reconcilers)? else {
            return Ok(Answer::pass());
        };
        let (remote, scope) = self.broker.get().context("the gate is still starting")?;
        let message = AdmitRequest { warn_only: self.mode == Mode::Warn, ..write.question(scope, &self.surroundings) };
        let mut call = tonic::Request::new(message);
        call.set_timeout(PATIENCE);
        let mut broker = remote.broker();
        let answer =
            tokio::time::timeout(PATIENCE, outgoing_span("fieldwarden.v1.BrokerService/Admit", broker.admit(call)))
                .await;
        let answer = answer.map_err(|_| anyhow!("the broker did not answer within a second"))?;
        let answer = answer.map_err(|status| match status.details() {
            [] => anyhow!("the broker did not answer"),
            _ => anyhow!("the broker answered: {}", describe(&status)),
        })?;
        Answer::of(answer.into_inner(), &write)
    }
}
