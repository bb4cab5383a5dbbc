//! Erases the values that a policy hides or calls sensitive from what was stored under earlier ones.

use std::sync::Arc;

use uuid::Uuid;

use super::catalog::Catalog;
use super::load::LoadedResource;
use super::{Actor, Broker, BrokerError};
use crate::document::Text;
use crate::engine::{self, Commit, Concealer, Event, EventKind, ResourceKey, Time};
use crate::format::{self, Origin};
use crate::policy::Policy;
use crate::store::{HistoryRow, ResourceId};

/// A part ends after about this many reads or writes, so that no call takes long.
const STATEMENTS_PER_PART: usize = 400;

/// Where the next part starts: a resource, and the last row of its history that is done, once its state is.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct ScrubPosition {
    resource: Uuid,
    after: Option<(Time, i64)>,
}

#[derive(Default)]
pub struct Scrubbed {
    pub states: i64,
    pub history_rows: i64,
    pub next: Option<ScrubPosition>,
}

/// What takes the place of a row of the history.
struct Rewrite {
    place: (Time, i64),
    events: (Origin, Vec<Event>),
    undo: Option<String>,
}

#[derive(Clone)]
struct Scrubber {
    catalog: Arc<Catalog>,
    policy: Arc<Policy>,
}

impl Broker {
    pub async fn scrub(
        &self,
        actor: &Actor,
        kind: &Text,
        from: ScrubPosition,
        validate_only: bool,
    ) -> Result<Scrubbed, BrokerError> {
        let catalog = self.current_catalog().await?;
        let policy = Arc::clone(catalog.shared_policy(kind, &actor.reads)?);
        self.scrub_part(Scrubber { catalog, policy }, (!validate_only).then_some(actor), from).await
    }

    /// What a scrub would find first under a policy that is not in force yet.
    pub(super) async fn try_scrub(&self, catalog: Arc<Catalog>, policy: Arc<Policy>) -> Result<Scrubbed, BrokerError> {
        self.scrub_part(Scrubber { catalog, policy }, None, ScrubPosition::default()).await
    }

    /// Without an actor it only counts.
    async fn scrub_part(
        &self,
        scrubber: Scrubber,
        actor: Option<&Actor>,
        from: ScrubPosition,
    ) -> Result<Scrubbed, BrokerError> {
        let (mut scrubbed, mut statements) = (Scrubbed::default(), 0);
        if !scrubber.policy.conceals() {
            return Ok(scrubbed);
        }
        for key in self.0.store.resources_from(&scrubber.policy.kind, from.resource, STATEMENTS_PER_PART).await? {
            let id = ResourceId::from(&key);
            let mut after = from.after.filter(|_| id.0 == from.resource);
            loop {
                if statements >= STATEMENTS_PER_PART {
                    return Ok(Scrubbed { next: Some(ScrubPosition { resource: id.0, after }), ..scrubbed });
                }
                statements += 1;
                let Some(start) = after else {
                    scrubbed.states += i64::from(self.scrub_state(&scrubber, actor, &key).await?);
                    after = Some(Default::default());
                    continue;
                };
                let (rows, share) = self.read_within(|bytes| self.0.store.history_rows(id, start, bytes)).await?;
                let Some(last) = rows.last() else { break };
                after = Some((last.at, last.seq));
                let (scrubber, resource) = (scrubber.clone(), key.clone());
                for Rewrite { place, events, undo } in
                    self.compute_under(&share, move || scrubber.rewrites(&resource, rows)).await??
                {
                    scrubbed.history_rows += 1;
                    if actor.is_some() {
                        self.0.store.rewrite_history_row(&key, place, events, undo).await?;
                        statements += 1;
                    }
                }
            }
        }
        Ok(scrubbed)
    }

    /// Says whether there was anything to erase.
    async fn scrub_state(
        &self,
        scrubber: &Scrubber,
        actor: Option<&Actor>,
        key: &ResourceKey,
    ) -> Result<bool, BrokerError> {
        let (past, share) = self.past(key, None).await?;
        let (scrubber, resource) = (scrubber.clone(), key.clone());
        let look = move || {
            let Some(text) = past.text else { return Ok(false) };
            let mut concealer = scrubber.concealer(&resource)?;
            // A base may have a value that the layer over it has replaced.
            let states = text
                .decode()
                .map(|(state, _)| state)
                .into_iter()
                .chain(text.base.iter().flat_map(|base| format::decode_state(base)));
            Ok::<_, BrokerError>(
                states
                    .filter(|state| state.head.layout != scrubber.policy.layout)
                    .any(|mut state| concealer.state(&mut state)),
            )
        };
        let has_values = self.compute_under(&share, look).await??;
        drop(share);
        if let Some(actor) = actor.filter(|_| has_values) {
            let step = |loaded: &LoadedResource| {
                let state = engine::reshaped(loaded.state()?, loaded.policy()?, loaded.environment(&[])?);
                let summary = "the values that the policy no longer shows were erased".to_owned();
                Ok(((), Some(Commit { state, events: vec![Event::new(EventKind::Scrub, "", summary, Vec::new())] })))
            };
            self.transact(key, actor.into(), None, step).await?;
        }
        Ok(has_values)
    }
}

impl Scrubber {
    fn concealer<'a>(&'a self, key: &'a ResourceKey) -> Result<Concealer<'a>, BrokerError> {
        Ok(Concealer::new(&self.policy, self.catalog.environment(key, Time::default())?))
    }

    /// A row that cannot be read stays as it is.
    fn rewrites(&self, key: &ResourceKey, rows: Vec<HistoryRow>) -> Result<Vec<Rewrite>, BrokerError> {
        let mut rewrites = Vec::new();
        for row in rows {
            let Ok((origin, mut events)) = format::decode_events(&row.events) else { continue };
            let mut concealer = self.concealer(key)?;
            let has_values = origin.secrecy != self.policy.secrecy && concealer.events(&mut events);
            let is_earlier = |part: &engine::State| {
                origin.secrecy != self.policy.secrecy
                    || !part.head.layout.is_empty() && part.head.layout != self.policy.layout
            };
            let undo = format::conceal_undo(&row.undo, |part| is_earlier(part) && concealer.state(part)).ok().flatten();
            if has_values || undo.is_some() {
                let events = (Origin { secrecy: self.policy.secrecy.clone(), ..origin }, events);
                rewrites.push(Rewrite { place: (row.at, row.seq), events, undo });
            }
        }
        Ok(rewrites)
    }
}
