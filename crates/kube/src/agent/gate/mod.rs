//! The gate: admission webhooks that ask the broker about each write. The mutating one keeps fields, and the validating
//! one sees what other webhooks have made of the write. What cannot be judged passes.

mod answer;
mod dependents;
mod judge;
mod last_applied;
mod owed;
mod registration;
mod review;
mod surroundings;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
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
use crate::cluster::Cluster;
use answer::Answer;
use dependents::Deletion;
use fieldwarden_client::Client;
use fieldwarden_client::proto::{self, Admission, AdmitRequest, AdmitRound, Exemption, GateMode, GateRoute};
use fieldwarden_core::document::json;
use fieldwarden_service::listen::{Entrance, Port, bind, serve};
use fieldwarden_service::tls::Tls;
use judge::Judge;
use registration::Judgeable;
use review::{AdmissionReview, Request, Resource, ReviewedWrite};
use surroundings::Surroundings;

/// Two objects of the largest size that the API server takes, and the rest of a review.
/// Limit (the agent and the gate): A review that the gate reads: {:bytes}.
const LARGEST_REVIEW: usize = 7 << 20;
/// The validating webhook is called a moment after the mutating one.
const CLEARED_FOR: Duration = Duration::from_secs(2);
const MOST_CLEARED: usize = 256;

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
    /// Also answer the cluster's admission reviews, at /admit and /validate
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
    cluster: Cluster,
    judge: OnceLock<Arc<Judge>>,
    routes: RwLock<Vec<GateRoute>>,
    /// The latest writes that need no second look unless they have changed.
    cleared: Mutex<VecDeque<([u8; 32], Instant)>>,
    surroundings: Surroundings,
    reviews: Reviews,
}

impl Flags {
    /// Serves until `stop` is ready, and the reviews under way are answered.
    pub async fn open(
        self,
        agent: &Agent,
        most_connections: u32,
        stop: impl Future<Output = ()> + Send + 'static,
    ) -> anyhow::Result<Option<(Arc<Gate>, JoinHandle<()>)>> {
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
            cluster: agent.cluster.clone(),
            judge: OnceLock::new(),
            routes: RwLock::default(),
            cleared: Mutex::default(),
            surroundings: Surroundings::default(),
            reviews: Reviews::start(name),
        });
        let routes = Router::new()
            .route("/admit", post(|gate, body| answer(gate, Hook::Mutating, body)))
            .route("/validate", post(|gate, body| answer(gate, Hook::Validating, body)))
            .layer(DefaultBodyLimit::max(LARGEST_REVIEW));
        let entrance = Entrance { needs_certificate, ..Entrance::http(Some(tls), most_connections) };
        let serving = serve(Port::Network(socket), entrance, routes.with_state::<()>(Arc::clone(&gate)), stop);
        Ok(Some((gate, tokio::spawn(serving))))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Hook {
    Mutating,
    Validating,
}

async fn answer(
    State(gate): State<Arc<Gate>>,
    hook: Hook,
    body: Bytes,
) -> Result<impl axum::response::IntoResponse, (StatusCode, &'static str)> {
    let AdmissionReview { request } =
        serde_json::from_slice(&body).map_err(|_| (StatusCode::BAD_REQUEST, "expected an AdmissionReview\n"))?;
    let answer = gate.decide(&request, hook).await.unwrap_or_else(|why| {
        tracing::debug!("a write passes unchecked, as {why:#}");
        // The mutating one has told the writer.
        if hook == Hook::Validating { Answer::pass() } else { Answer::unchecked(&why) }
    });
    let is_stopped = matches!(answer.result, Reviewed::Amended | Reviewed::Refused);
    if hook == Hook::Mutating || is_stopped {
        gate.reviews.count(if is_stopped && request.dry_run { Reviewed::DryRun } else { answer.result });
    }
    Ok(([(header::CONTENT_TYPE, "application/json")], answer.review(&request.uid, gate.mode == Mode::Warn).to_string()))
}

impl Gate {
    /// Returns once it knows of the autoscalers and namespaces, or knows that it cannot.
    pub async fn connect(&self, remote: Client, scope: String, agent: &Agent) {
        let judge = Arc::new(Judge::new(remote, scope, self.roster.clone()));
        let _ = tokio::join!(self.surroundings.follow(agent), judge.stops());
        tokio::spawn(Arc::clone(self.judge.get_or_init(|| judge)).keep_refreshing());
    }

    /// Adds to `report` the gate's mode, and what the cluster sends it.
    pub async fn describe(&self, report: &mut proto::Agent) {
        report.set_gate(if self.mode == Mode::Warn { GateMode::Warn } else { GateMode::Enforce });
        let judgeable = |(name, followed): (&String, &Result<Followed, String>)| {
            let Followed { setup, count, .. } = followed.as_ref().ok()?;
            Some(Judgeable { name: name.clone(), setup: setup.clone(), can_scale: count.is_some(), is_watched: true })
        };
        let mut kinds = Vec::from_iter(self.roster.lock().iter().filter_map(judgeable));
        for guarded in dependents::guarded_kinds() {
            if kinds.iter().all(|kind| kind.name != guarded.name) {
                kinds.push(guarded);
            }
        }
        let routes = self.surroundings.routes(&tokio::fs::read(&self.certificate).await.unwrap_or_default(), &kinds);
        (report.routes_unknown, report.routes) = (routes.is_none(), routes.unwrap_or_default());
        self.routes.write().unwrap_or_else(PoisonError::into_inner).clone_from(&report.routes);
    }

    async fn decide(&self, request: &Request, hook: Hook) -> anyhow::Result<Answer> {
        // A Namespace's own review has its name for a namespace.
        let namespaces = self.watching.namespaces_of(!request.namespace.is_empty());
        let is_own = namespaces.iter().any(|own| own.as_ref().is_none_or(|own| *own == request.namespace));
        // In the mode `warn` no field is kept, so a second look would find fault with all that the first would keep.
        if !is_own || (hook == Hook::Validating && self.mode == Mode::Warn) {
            return Ok(Answer::pass());
        }
        if !request.is_deletion() {
            return self.judge_object(request, hook).await;
        }
        match self.objection_to_deletion(request).await {
            Ok(Some(why)) => Ok(Answer::refusal(why)),
            Ok(None) => self.judge_object(request, hook).await,
            // Not knowing what would go with it must not free the object from its own holds.
            Err(why) => match self.judge_object(request, hook).await? {
                answer if matches!(answer.result, Reviewed::Passed) => Err(why),
                answer => Ok(answer),
            },
        }
    }

    fn judge(&self) -> anyhow::Result<&Judge> {
        self.judge.get().map(Arc::as_ref).context("the gate is still starting")
    }

    async fn objection_to_deletion(&self, request: &Request) -> anyhow::Result<Option<String>> {
        if request.exemption_of_user() == Exemption::All || self.surroundings.is_ending(&request.namespace) {
            return Ok(None);
        }
        let judge = self.judge()?;
        let stops = &judge.stops().await?;
        Deletion { request, judge, cluster: &self.cluster, roster: &self.roster, stops }.objection().await
    }

    async fn judge_object(&self, request: &Request, hook: Hook) -> anyhow::Result<Answer> {
        let Resource { group, resource, .. } = &request.resource;
        let (kind, setup, count) = match self.roster.find(group, resource) {
            Some(found) => found,
            None if !*self.has_caught_up.borrow() => bail!("the gate is still starting"),
            None if dependents::is_guarded(request) => return Ok(Answer::pass()),
            None => bail!("the agent does not watch {resource}; its log says why"),
        };
        let round = self.round(request, &kind, hook);
        match ReviewedWrite::of(request, kind, &setup, count, &self.reconcilers)? {
            Some(write) => self.judge_write(self.judge()?, &write, round).await,
            None => Ok(Answer::pass()),
        }
    }

    /// A refusal is left to the validating webhook only if that is sure to be called.
    fn round(&self, request: &Request, kind: &str, hook: Hook) -> AdmitRound {
        let follows = |route: &GateRoute| {
            let has_namespace =
                request.namespace.is_empty() || route.namespaces.contains(&request.namespace) != route.except;
            route.last && !route.conditional && has_namespace && route.kinds.iter().any(|own| own == kind)
        };
        let is_update = request.operation == "UPDATE" && request.sub_resource.is_empty();
        let is_followed = || self.routes.read().unwrap_or_else(PoisonError::into_inner).iter().any(follows);
        match hook {
            Hook::Validating => AdmitRound::Last,
            Hook::Mutating if self.mode == Mode::Enforce && is_update && is_followed() => AdmitRound::Early,
            Hook::Mutating => AdmitRound::Unspecified,
        }
    }

    async fn judge_write(&self, judge: &Judge, write: &ReviewedWrite<'_>, round: AdmitRound) -> anyhow::Result<Answer> {
        let cleared = || self.cleared.lock().unwrap_or_else(PoisonError::into_inner);
        if round == AdmitRound::Last {
            let own = write.fingerprint(write.documents[1].as_ref());
            let is_it = |(fingerprint, at): &([u8; 32], Instant)| *fingerprint == own && at.elapsed() < CLEARED_FOR;
            let mut cleared = cleared();
            if cleared.iter().rposition(is_it).and_then(|place| cleared.remove(place)).is_some() {
                return Ok(Answer::pass());
            }
        }
        let question = write.question(&judge.scope, &self.surroundings);
        let answer =
            judge.ask(AdmitRequest { warn_only: self.mode == Mode::Warn, round: round.into(), ..question }).await?;
        if round != AdmitRound::Last && !answer.deferred && answer.admission() != Admission::Refuse {
            let amended = json::parse_document(&answer.document_json).ok();
            let fingerprint = write.fingerprint(amended.as_ref().or(write.documents[1].as_ref()));
            let mut cleared = cleared();
            cleared.push_back((fingerprint, Instant::now()));
            if cleared.len() > MOST_CLEARED {
                cleared.pop_front();
            }
        }
        Answer::of(answer, write)
    }
}
