//! Pauses: holds with no holder, on all that a selector matches.

use chrono::TimeDelta;
use uuid::Uuid;

use super::{Actor, Broker, BrokerError};
use crate::document::{Pattern, Text};
use crate::engine::{Change, Event, EventKind, FOREVER, Hold, ResourceKey, format_time};

use crate::store::{Pause, Selector, SettingsChange};

/// Each replica keeps them all, and tries each on every proposal.
const MOST_PAUSES: usize = 1_000;

impl Broker {
    pub(super) async fn change_settings(&self) -> Result<SettingsChange, BrokerError> {
        let mut change = self.0.store.change_settings().await?;
        change.now = self.time(change.now);
        Ok(change)
    }

    /// `length` is `None` for a pause that lasts until it is resumed.
    pub async fn pause(
        &self,
        actor: &Actor,
        selector: Selector,
        (paths, length, because): (Vec<Pattern>, Option<TimeDelta>, Text),
        validate_only: bool,
    ) -> Result<Pause, BrokerError> {
        if !selector.kind.is_empty() {
            self.catalog(None).await?.policy(&selector.kind, &actor.reads)?;
        }
        let mut change = self.change_settings().await?;
        let (same, others): (Vec<_>, Vec<_>) =
            change.pauses().await?.into_iter().partition(|old| old.selector == selector && old.hold.paths == paths);
        if others.len() >= MOST_PAUSES {
            return Err(BrokerError::OverLimit(
                "this pause".to_owned(),
                format!("is over the limit of {MOST_PAUSES} in force; resume some"),
            ));
        }
        let until = length.map_or(FOREVER, |length| change.now + length);
        let pause = Pause { id: Uuid::new_v4(), selector, hold: Hold::new(None, paths, because, change.now, until) };
        if validate_only {
            return Ok(pause);
        }
        for old in same {
            change.end_pause(old.id).await?;
        }
        change.add_pause(&pause).await?;
        let end = length.map(|_| format!(" until {}", format_time(until))).unwrap_or_default();
        let summary = format!("writes to {} are paused{end}: {}", describe(&pause.selector), pause.hold.because);
        record(change, actor, &pause, EventKind::Pause, summary).await.map(|()| pause)
    }

    pub async fn resume(&self, actor: &Actor, id: Uuid, validate_only: bool) -> Result<Pause, BrokerError> {
        let mut change = self.change_settings().await?;
        let pause = change.pauses().await?.into_iter().find(|pause| pause.id == id).ok_or(BrokerError::UnknownPause)?;
        if !validate_only {
            change.end_pause(id).await?;
            record(
                change,
                actor,
                &pause,
                EventKind::Resume,
                format!("writes to {} are resumed", describe(&pause.selector)),
            )
            .await?;
        }
        Ok(pause)
    }

    pub async fn pauses(&self) -> Result<Vec<Pause>, BrokerError> {
        Ok(self.0.store.pauses_at(self.now().await?).await?)
    }
}

async fn record(
    mut change: SettingsChange,
    actor: &Actor,
    pause: &Pause,
    kind: EventKind,
    summary: String,
) -> Result<(), BrokerError> {
    let selector = &pause.selector;
    let name = if selector.name.ends_with('*') { Text::default() } else { selector.name.clone() };
    let about = ResourceKey { scope: selector.scope.clone().unwrap_or_default(), kind: selector.kind.clone(), name };
    let changes = pause.hold.paths.iter().map(|path| Change { path: path.clone(), ..Change::default() }).collect();
    change.record(&about, actor.origin(), Event::new(kind, &selector.manager, summary, changes)).await?;
    Ok(change.commit().await?)
}

fn describe(Selector { kind, scope, name, manager }: &Selector) -> String {
    let mut text = if kind.is_empty() { "every resource".to_owned() } else { format!("every {kind}") };
    for (link, value) in [
        ("named", Some(name).filter(|name| !name.is_empty())),
        ("in the scope", scope.as_ref()),
        ("by", Some(manager).filter(|name| !name.is_empty())),
    ] {
        text.extend(value.map(|value| format!(" {link} {}", if value.is_empty() { "\"\"" } else { value })));
    }
    text
}
