//! Holds, release, transfer and forgetting, each on one resource.

use crate::policy::Policy;
use chrono::TimeDelta;

use super::transact::LoadedResource;
use super::{Actor, Broker, BrokerError};
use crate::document::{Pattern, PatternSet, Segment, Step, Text, nearest};
use crate::engine::{Commit, Event, EventKind, Field, FieldValue, Hold, ResourceKey, State, intervene};
use crate::format::FormatError;

/// Whose change it is, to which resource, and whether it is only tried.
#[derive(Clone, Copy)]
pub struct Intervention<'a> {
    pub key: &'a ResourceKey,
    pub actor: &'a Actor,
    pub validate_only: bool,
}

impl Broker {
    /// Gives the hold, and warnings about what may be misspelt in it.
    pub async fn hold(
        &self,
        on: Intervention<'_>,
        holder: Text,
        paths: Vec<Pattern>,
        length: TimeDelta,
        because: Text,
    ) -> Result<(Hold, Vec<String>), BrokerError> {
        let validate_only = on.validate_only;
        let step = move |loaded: &LoadedResource| {
            let policy = loaded.policy()?;
            let (state, since) = (&*loaded.concealed_state()?, loaded.snapshot.now);
            let hold = Hold::new(Some(holder.clone()), paths.clone(), because.clone(), since, since + length);
            let commit = intervene::hold(state, hold.clone())?;
            // What is only watched declares nothing, so its paths cannot be checked.
            let is_watched = state.fields.is_empty() && state.head.observed.version != 0;
            let warnings = if loaded.reads.has(&loaded.key) && !is_watched {
                undeclared(state, policy, &paths)
            } else {
                Vec::new()
            };
            Ok(((hold, state.fields.is_empty() && !is_watched, warnings), Some(commit).filter(|_| !validate_only)))
        };
        let (hold, is_unknown, mut warnings) = self.transact(on.key, on.actor.into(), None, step).await?;
        if is_unknown {
            let near = self
                .names_near(on.key, &on.actor.reads)
                .await?
                .first()
                .map(|near| format!("; did you mean {near}?"))
                .unwrap_or_default();
            warnings = vec![format!("no manager declares a field of {} yet{near}", on.key)];
        }
        Ok((hold, warnings))
    }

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

/// A hold on a misspelt path protects nothing, and would not say so.
fn undeclared(state: &State, policy: &Policy, paths: &[Pattern]) -> Vec<String> {
    // A path may lead into an atomic value, but a mere presence above it says nothing of its spelling.
    let is_one_value =
        |field: &Field| field.entries.iter().filter_map(|entry| entry.declared()).any(FieldValue::is_single);
    let is_unused = |path: &Pattern| {
        let (as_given, by_place) = (PatternSet::from_iter([path]), PatternSet::from_iter([&any_place(path)]));
        // Which item of a keyed list is at a place, only the next read can say.
        let has_named_items =
            |field: &Field| !field.path.segments().iter().any(|segment| matches!(segment, Segment::Index(_)));
        !state.fields.iter().any(|field| {
            as_given.covers(&field.path)
                || (has_named_items(field) && by_place.covers(&field.path))
                || (is_one_value(field) && path.touches(&field.path))
        })
    };
    let unused = paths.iter().filter(|path| policy.with_aliased(std::slice::from_ref(path)).iter().all(is_unused));
    let warning = |path: &Pattern| {
        let declared: Vec<_> = state.fields.iter().take(5_000).map(|field| field.path.to_string()).collect();
        let near = nearest(&path.to_string(), declared.iter().map(String::as_str))
            .first()
            .map(|near| format!("; did you mean {near}?"));
        format!("no manager declares a field at {path} yet{}", near.unwrap_or_default())
    };
    unused.take(5).map(warning).collect()
}

fn any_place(path: &Pattern) -> Pattern {
    let step =
        |step: &Step| if matches!(step, Step::Literal(Segment::Index(_))) { Step::AnyItem } else { step.clone() };
    Pattern(path.0.iter().map(step).collect())
}
