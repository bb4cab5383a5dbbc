//! Asks the broker about a write. While that is away, it answers from the holds and pauses that it last knew.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use fieldwarden_client::proto::{AdmitRequest, AdmitResponse, ListHoldsRequest};
use fieldwarden_client::{Client, describe, wire};
use fieldwarden_core::engine::{self, DigestKey, Environment, Head, Hold, Pause, ResourceKey, State};
use fieldwarden_core::policy::default_for_kubernetes;
use fieldwarden_service::telemetry::outgoing_span;

use crate::agent::roster::Roster;

/// Limit (the agent and the gate): The gate's wait for the broker: {}. It goes by what it last knew.
const PATIENCE: Duration = Duration::from_secs(1);
const REFRESH_INTERVAL: Duration = Duration::from_secs(1);
/// After this, writes pass, so that a freeze cannot block the broker's own repair.
/// Limit (the agent and the gate): How long the gate goes by what it last knew: {}. Writes pass unchecked.
const LONGEST_MEMORY: Duration = Duration::from_secs(15 * 60);

pub struct Judge {
    remote: Client,
    pub scope: String,
    roster: Roster,
    known: RwLock<Option<Arc<Stops>>>,
}

/// The holds and pauses of the scope.
pub struct Stops {
    pub holds: HashMap<ResourceKey, Vec<Hold>>,
    pub pauses: Vec<Pause>,
    asked_at: Instant,
}

impl Stops {
    pub fn concerns(&self, key: &ResourceKey) -> bool {
        self.holds.contains_key(key) || self.pauses.iter().any(|pause| pause.selector.selects_resource(key))
    }

    fn is_usable(&self, now: Instant) -> bool {
        now < self.asked_at + LONGEST_MEMORY
    }
}

impl Judge {
    pub fn new(remote: Client, scope: String, roster: Roster) -> Self {
        Self { remote, scope, roster, known: RwLock::default() }
    }

    pub async fn keep_refreshing(self: Arc<Self>) {
        loop {
            tokio::time::sleep(REFRESH_INTERVAL).await;
            if let Err(error) = self.refresh(10 * PATIENCE).await {
                tracing::debug!("cannot read the holds: {error:#}");
            }
        }
    }

    async fn refresh(&self, patience: Duration) -> anyhow::Result<()> {
        let mut stops = Stops { holds: HashMap::new(), pauses: Vec::new(), asked_at: Instant::now() };
        let mut request = ListHoldsRequest { scope: self.scope.clone(), page_token: String::new() };
        loop {
            let page =
                tokio::time::timeout(patience, self.remote.admin().list_holds(request.clone())).await??.into_inner();
            for held in page.resources {
                let holds = held.holds.iter().map(wire::hold).collect::<Result<_, _>>()?;
                stops.holds.insert(wire::request::resource(held.resource.as_ref())?, holds);
            }
            stops.pauses.extend(page.pauses.into_iter().map(wire::pause).collect::<Result<Vec<_>, _>>()?);
            request.page_token = page.next_page_token;
            if request.page_token.is_empty() {
                break;
            }
        }
        let mut known = self.known.write().unwrap_or_else(PoisonError::into_inner);
        if known.as_ref().is_none_or(|known| known.asked_at < stops.asked_at) {
            *known = Some(stops.into());
        }
        Ok(())
    }

    fn last_known(&self) -> Option<Arc<Stops>> {
        self.known
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
            .filter(|known| known.is_usable(Instant::now()))
    }

    /// As they are now, or else as they were last known.
    pub async fn stops(&self) -> anyhow::Result<Arc<Stops>> {
        let refreshed = self.refresh(PATIENCE).await;
        self.last_known()
            .ok_or_else(|| refreshed.err().unwrap_or(anyhow!("they are too old")).context("the holds are not known"))
    }

    pub async fn ask(&self, question: AdmitRequest) -> anyhow::Result<AdmitResponse> {
        let why = match self.ask_broker(question.clone()).await {
            Ok(answer) => return Ok(answer),
            Err(why) => why,
        };
        let key = wire::request::resource(question.resource.as_ref())?;
        let Some(stops) = self.last_known().filter(|stops| stops.concerns(&key)) else { return Err(why) };
        let mut answer = self.answer_from(&stops, &key, &question).with_context(|| format!("{why:#}"))?;
        if !answer.deferred {
            answer.messages.push(format!("This goes by the holds and pauses that were last known, as {why:#}."));
        }
        Ok(answer)
    }

    async fn ask_broker(&self, question: AdmitRequest) -> anyhow::Result<AdmitResponse> {
        let (mut call, mut broker) = (tonic::Request::new(question), self.remote.broker());
        call.set_timeout(PATIENCE);
        let answer =
            tokio::time::timeout(PATIENCE, outgoing_span("fieldwarden.v1.BrokerService/Admit", broker.admit(call)));
        let answer = answer.await.map_err(|_| anyhow!("the broker did not answer within a second"))?;
        answer.map(tonic::Response::into_inner).map_err(|status| match status.details() {
            [] => anyhow!("the broker did not answer"),
            _ => anyhow!("the broker answered: {}", describe(&status)),
        })
    }

    fn answer_from(&self, stops: &Stops, key: &ResourceKey, question: &AdmitRequest) -> anyhow::Result<AdmitResponse> {
        let (review, now) = (wire::review(question)?, chrono::Utc::now());
        let policy = self.roster.policy_of(&key.kind).or_else(|| default_for_kubernetes(&key.kind).cloned());
        let holds = stops.holds.get(key).cloned().unwrap_or_default();
        let pauses = stops.pauses.iter().filter(|pause| pause.selector.selects_resource(key));
        let environment = Environment {
            most_fields: Environment::MOST_FIELDS,
            resource: key,
            now,
            fresh_id: Default::default(),
            digest_key: &DigestKey::new(&rand::random::<[u8; 32]>()),
            recoveries: 0,
            pauses: &Vec::from_iter(pauses.filter_map(|pause| pause.binding(&review.writer, &review.user, now))),
            is_watched: true,
        };
        let state = State { head: Head { holds, ..Head::default() }, fields: Vec::new() };
        Ok(wire::admitted(engine::admit(&state, &*policy.context("it has no policy")?, &review, environment)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_last_known_binds_for_fifteen_minutes() {
        let stops = Stops { holds: HashMap::new(), pauses: Vec::new(), asked_at: Instant::now() };
        assert_eq!(
            [899, 900].map(|seconds| stops.is_usable(stops.asked_at + Duration::from_secs(seconds))),
            [true, false]
        );
    }
}
