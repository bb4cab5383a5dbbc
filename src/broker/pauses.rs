//! Pauses: holds with no holder, on all that a selector matches.

use chrono::TimeDelta;
use uuid::Uuid;

use super::{Actor, Broker, BrokerError};
use crate::document::{Pattern, Text};
use crate::engine::{Change, Event, EventKind, FOREVER, Hold, ResourceKey, format_time};

use crate::engine::Time;
use crate::format::{Covered, Origin};
use crate::store::{Pause, Selector, SettingsChange};

/// Each replica keeps them all, and tries each on every proposal.
const MOST_PAUSES: usize = 1_000;

/// What a new pause is to be.
pub struct PauseTerms {
    pub selector: Selector,
    pub paths: Vec<Pattern>,
    /// `None` for now.
    pub start: Option<Time>,
    /// `None` for until it is resumed.
    pub length: Option<TimeDelta>,
    pub exceptions: Vec<Text>,
    pub because: Text,
}

impl Broker {
    pub(super) async fn change_settings(&self) -> Result<SettingsChange, BrokerError> {
        let mut change = self.0.store.change_settings().await?;
        change.now = self.time(change.now);
        Ok(change)
    }

    /// It replaces one with the same selector, paths and start, unless that has another reason and lasts longer.
    pub async fn pause(&self, actor: &Actor, terms: PauseTerms, validate_only: bool) -> Result<Pause, BrokerError> {
        let PauseTerms { selector, paths, start, length, exceptions, because } = terms;
        if !selector.kind.is_empty() {
            self.catalog(None).await?.policy(&selector.kind, &actor.reads)?;
        }
        let mut change = self.change_settings().await?;
        let now = change.now;
        let starts = start.filter(|start| now < *start);
        let until = length.map_or(FOREVER, |length| start.unwrap_or(now) + length);
        // A short pause for an outage must not end a long one for a sale.
        let is_replaced = |old: &Pause| {
            (old.selector == selector && old.hold.paths == paths && old.start_after(now) == starts)
                && (old.hold.because == because || old.hold.until <= until)
        };
        let (same, others): (Vec<_>, Vec<_>) = change.pauses().await?.into_iter().partition(is_replaced);
        if others.len() >= MOST_PAUSES {
            return Err(BrokerError::over_limit(
                "this pause",
                format!("is over the limit of {MOST_PAUSES} in force; resume some"),
            ));
        }
        if until <= now || (length.is_some() && until >= FOREVER) {
            return Err(BrokerError::bad_field(
                "start_time",
                format!("would make the pause end at {}", format_time(until)),
            ));
        }
        let pause = Pause {
            id: Uuid::new_v4(),
            selector,
            hold: Hold::new(None, paths, because, now, until),
            starts,
            exceptions,
        };
        if validate_only {
            return Ok(pause);
        }
        for old in same {
            change.end_pause(old.id).await?;
        }
        change.add_pause(&pause).await?;
        let end = length.map(|_| format!(" until {}", format_time(until))).unwrap_or_default();
        let from = starts.map(|starts| format!(" from {}", format_time(starts))).unwrap_or_default();
        let except = if pause.exceptions.is_empty() {
            String::new()
        } else {
            format!(", except for {}", pause.exceptions.join(", "))
        };
        let summary =
            format!("writes to {} are paused{from}{end}{except}: {}", describe(&pause.selector), pause.hold.because);
        record(&mut change, actor, &pause, EventKind::Pause, summary).await?;
        change.commit().await?;
        Ok(pause)
    }

    pub(super) async fn end_expired_pauses(&self) -> Result<(), BrokerError> {
        let mut change = self.change_settings().await?;
        for pause in change.expired_pauses().await? {
            change.end_pause(pause.id).await?;
            let summary =
                format!("the pause of {} expired at {}", describe(&pause.selector), format_time(pause.hold.until));
            record(&mut change, &Actor::default(), &pause, EventKind::PauseExpired, summary).await?;
        }
        Ok(change.commit().await?)
    }

    pub async fn resume(&self, actor: &Actor, id: Uuid, validate_only: bool) -> Result<Pause, BrokerError> {
        let mut change = self.change_settings().await?;
        let pause = change.pauses().await?.into_iter().find(|pause| pause.id == id).ok_or(BrokerError::UnknownPause)?;
        if !validate_only {
            change.end_pause(id).await?;
            let summary = format!("writes to {} are resumed", describe(&pause.selector));
            record(&mut change, actor, &pause, EventKind::Resume, summary).await?;
            change.commit().await?;
        }
        Ok(pause)
    }

    pub async fn pauses(&self) -> Result<Vec<Pause>, BrokerError> {
        Ok(self.0.store.pauses_at(self.now().await?).await?)
    }
}

async fn record(
    change: &mut SettingsChange,
    actor: &Actor,
    pause: &Pause,
    kind: EventKind,
    summary: String,
) -> Result<(), BrokerError> {
    let selector = &pause.selector;
    let name = if selector.name.ends_with('*') { Text::default() } else { selector.name.clone() };
    let about = ResourceKey { scope: selector.scope.clone().unwrap_or_default(), kind: selector.kind.clone(), name };
    let changes = pause.hold.paths.iter().map(|path| Change { path: path.clone(), ..Change::default() }).collect();
    let covers = Some(Covered { scope: selector.scope.clone(), name: selector.name.clone() });
    let event = Event::new(kind, &selector.manager, summary, changes);
    Ok(change.record(&about, Origin { covers, ..actor.origin() }, event).await?)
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
