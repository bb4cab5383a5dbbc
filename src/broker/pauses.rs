//! Sets and ends pauses, and says whom one binds.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use uuid::Uuid;

use super::holds::{UNBOUND, binds_without_a_gate, never_bound};
use super::{Actor, Advice, Broker, BrokerError, gates};
use crate::document::{Pattern, Text};
use crate::engine::{Change, Event, EventKind, FOREVER, Hold, ResourceKey, format_time};

use crate::engine::Time;
use crate::format::{Covered, Origin};
use crate::store::{Pause, Reach, Selector, SettingsChange};

/// Each replica keeps them all, and tries each on every proposal.
/// Limit (what is stored): Pauses in force or set ahead: {}. The error is `LIMIT_EXCEEDED`.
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
    /// Who says that they are asking.
    pub user: Text,
}

impl Broker {
    pub(super) async fn change_settings(&self) -> Result<SettingsChange, BrokerError> {
        let mut change = self.0.store.change_settings().await?;
        change.now = self.time(change.now);
        Ok(change)
    }

    /// It replaces one with the same selector, paths and start, unless that has another reason and lasts longer.
    pub async fn pause(&self, actor: &Actor, terms: PauseTerms, validate_only: bool) -> Result<Pause, BrokerError> {
        let PauseTerms { selector, paths, start, length, exceptions, because, user } = terms;
        if !selector.kind.is_empty() && !self.is_watched_anywhere(&selector.kind).await? {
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
            set_by: match (user.as_str(), actor.caller.as_str()) {
                (name, "") | ("", name) => name.into(),
                (user, caller) => format!("{user} ({caller})").into(),
            },
        };
        if validate_only {
            return Ok(pause);
        }
        for old in &same {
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
        let by = if pause.set_by.is_empty() { String::new() } else { format!(" (set by {})", pause.set_by) };
        let (what, because) = (describe(&pause.selector), &pause.hold.because);
        let summary = format!("writes to {what} are paused{from}{end}{except}: {because}{by}");
        record(&mut change, actor, &pause, EventKind::Pause, summary).await?;
        change.commit().await?;
        // The new one may have more exceptions.
        self.note_ended_pauses(same).await;
        Ok(pause)
    }

    /// From the agents that the caller may know of.
    pub async fn advice_on_pause(&self, terms: &PauseTerms, reads: &Reach) -> Result<Advice, BrokerError> {
        let selector = &terms.selector;
        self.refresh_agents().await?;
        let (kind, namespace) = (selector.kind.as_str(), selector.name.split_once('/').map(|(namespace, _)| namespace));
        let scopes = match &selector.scope {
            Some(scope) => vec![scope.to_string()],
            None => self
                .agents()
                .await?
                .into_iter()
                .map(|agent| agent.scope)
                .filter(|scope| reads.touches(None, Some(scope), ""))
                .collect(),
        };
        let policy = self.current_catalog().await?.shared_policy(&selector.kind, reads).ok().cloned();
        let is_kubernetes = match policy {
            Some(policy) => policy.reads_managed_fields,
            None => {
                !kind.is_empty()
                    || namespace.is_some()
                    || scopes.iter().any(|scope| !self.0.agents.of_scope(scope).is_empty())
            }
        };
        let gap = |scope: &str| match kind {
            "" => gates::gap_for_any_kind(&self.0.agents.of_scope(scope), namespace),
            kind => gates::gap(&self.0.agents.of_scope(scope), kind, namespace),
        };
        let mut advice = Advice { binds: binds_without_a_gate(kind).to_owned(), warnings: Vec::new() };
        if is_kubernetes && scopes.is_empty() {
            advice.warnings.push(format!("{UNBOUND}: no agent is running"));
        }
        for scope in BTreeSet::from_iter(scopes).iter().filter(|_| is_kubernetes) {
            let place = if scope.is_empty() { String::new() } else { format!(", in the scope {scope}") };
            match gap(scope) {
                Some(gap) if advice.warnings.len() < 10 => advice.warnings.push(format!("{UNBOUND}{place}: {gap}")),
                Some(_) => {}
                None => advice.binds = binds_through_the_gate(selector),
            }
        }
        if is_kubernetes {
            advice.warnings.extend(never_bound(&terms.paths));
        }
        Ok(advice)
    }

    pub(super) async fn end_expired_pauses(&self) -> Result<(), BrokerError> {
        let mut change = self.change_settings().await?;
        let expired = change.expired_pauses().await?;
        for pause in &expired {
            change.end_pause(pause.id).await?;
            let summary =
                format!("the pause of {} expired at {}", describe(&pause.selector), format_time(pause.hold.until));
            record(&mut change, &Actor::default(), pause, EventKind::PauseExpired, summary).await?;
        }
        change.commit().await?;
        self.note_ended_pauses(expired).await;
        Ok(())
    }

    pub async fn resume(&self, actor: &Actor, id: Uuid, validate_only: bool) -> Result<Pause, BrokerError> {
        let mut change = self.change_settings().await?;
        let pause = change.pauses().await?.into_iter().find(|pause| pause.id == id).ok_or(BrokerError::UnknownPause)?;
        if !validate_only {
            change.end_pause(id).await?;
            let summary = format!("writes to {} are resumed", describe(&pause.selector));
            record(&mut change, actor, &pause, EventKind::Resume, summary).await?;
            change.commit().await?;
            self.note_ended_pauses(vec![pause.clone()]).await;
        }
        Ok(pause)
    }

    pub async fn pauses(&self) -> Result<Vec<Pause>, BrokerError> {
        Ok(self.0.store.open_pauses(self.now().await?).await?)
    }
}

fn binds_through_the_gate(Selector { kind, manager, .. }: &Selector) -> String {
    let whom = if manager.is_empty() { "every writer".to_owned() } else { format!("only {manager}") };
    let kinds = if kind.is_empty() { ", on the kinds that it sees" } else { "" };
    format!("It binds {whom}, through the gate{kinds}. Autoscalers and `kubectl scale` go on; a hold stops those too.")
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
