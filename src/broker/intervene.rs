//! Lifting, release, transfer and forgetting, each on one resource.

use super::load::LoadedResource;
use super::{Actor, Broker, BrokerError};
use crate::document::{Pattern, Text};
use crate::engine::{Commit, Event, EventKind, ResourceKey, State, intervene};
use crate::format::FormatError;

/// Whose change it is, to which resource, and whether it is only tried.
#[derive(Clone, Copy)]
pub struct Intervention<'a> {
    pub key: &'a ResourceKey,
    pub actor: &'a Actor,
    pub validate_only: bool,
}

impl Broker {
    pub async fn lift(
        &self,
        on: Intervention<'_>,
        holder: Text,
        paths: Vec<Pattern>,
    ) -> Result<Option<Event>, BrokerError> {
        self.intervene(on, move |loaded| {
            Ok(intervene::lift(&*loaded.concealed_state()?, &holder, &paths, loaded.snapshot.now))
        })
        .await
    }

    pub async fn release(
        &self,
        on: Intervention<'_>,
        manager: Text,
        paths: Vec<Pattern>,
    ) -> Result<Option<Event>, BrokerError> {
        self.intervene(on, move |loaded| {
            let paths = loaded.policy().map_or_else(|_| paths.clone(), |policy| policy.with_aliased(&paths));
            Ok(intervene::release(&*loaded.concealed_state()?, &manager, &paths, loaded.snapshot.now))
        })
        .await
    }

    pub async fn transfer(&self, on: Intervention<'_>, from: Text, to: Text) -> Result<Option<Event>, BrokerError> {
        self.intervene(on, move |loaded| Ok(intervene::transfer(&*loaded.concealed_state()?, &from, &to))).await
    }

    /// It is also the way out for a state that is damaged, but one from a newer release is left alone.
    pub async fn forget(&self, on: Intervention<'_>) -> Result<Option<Event>, BrokerError> {
        self.intervene(on, |loaded| match loaded.state() {
            Err(BrokerError::UnreadableState { cause: FormatError::Damaged, .. }) => {
                let event = Event::new(
                    EventKind::Forget,
                    "",
                    "the resource's damaged state was forgotten".to_owned(),
                    Vec::new(),
                );
                Ok(Some(Commit { state: State::default(), events: vec![event] }))
            }
            state => Ok(intervene::forget(state?)),
        })
        .await
    }

    /// Gives the event of the change, or `None` if there was nothing to do.
    async fn intervene(
        &self,
        on: Intervention<'_>,
        change: impl Fn(&LoadedResource) -> Result<Option<Commit>, BrokerError> + Send + Sync + 'static,
    ) -> Result<Option<Event>, BrokerError> {
        let validate_only = on.validate_only;
        let step = move |loaded: &LoadedResource| {
            let commit = change(loaded)?;
            let event = commit.as_ref().and_then(|commit| commit.events.first().cloned());
            Ok((loaded.snapshot.row.is_some().then_some(event), commit.filter(|_| !validate_only)))
        };
        match self.transact(on.key, on.actor.into(), None, step).await? {
            Some(event) => Ok(event),
            None => Err(self.unknown_resource(on.key, &on.actor.reads).await),
        }
    }
}
