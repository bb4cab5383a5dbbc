//! What the agents cover, in words.

use std::collections::BTreeSet;

use fieldwarden_core::engine::name_some;

use super::{count, time};
use crate::proto::{Agent, GateMode, Selector};

pub fn scope(name: &str) -> &str {
    if name.is_empty() { "(default)" } else { name }
}

/// The gate's mode, and what the cluster sends it.
pub fn gate(agent: &Agent) -> String {
    let mode = match agent.gate() {
        GateMode::Unspecified => return "none".to_owned(),
        GateMode::Warn => "warn",
        GateMode::Enforce => "enforce",
    };
    let kinds = BTreeSet::from_iter(agent.routes.iter().flat_map(|route| &route.kinds));
    let Some(route) = agent.routes.iter().max_by_key(|route| route.kinds.len()) else {
        return format!(
            "{mode}, {}",
            if agent.routes_unknown { "may not read its webhooks" } else { "not registered" }
        );
    };
    let namespaces = match (route.except, name_some(route.namespaces.iter())) {
        (true, none) if none.is_empty() => none,
        (true, some) => format!(", not in {some}"),
        (false, some) => format!(", only in {some}"),
    };
    format!("{mode}, {}{namespaces}", count(kinds.len(), "kind"))
}

/// What the agent watches.
pub fn watched(agent: &Agent) -> String {
    let place =
        if agent.namespaces.is_empty() { String::new() } else { format!(" in {}", name_some(agent.namespaces.iter())) };
    let skipped = name_some(agent.skipped_kinds.iter());
    let skipped = if skipped.is_empty() { skipped } else { format!("; skips {skipped}") };
    format!("{}{place}{skipped}", count(agent.kinds.len(), "kind"))
}

/// Where, among what `selector` matches, no agent would see a writer that does not ask. `agents` are of its scope.
pub fn blind_spots(agents: &[Agent], selector: &Selector) -> Vec<String> {
    if agents.is_empty() {
        let place = selector.scope.as_ref().map(|name| format!(" in the scope {}", scope(name))).unwrap_or_default();
        return vec![format!("no agent is running{place}, so only writers that ask the broker are seen")];
    }
    let mut spots = BTreeSet::new();
    for agent in agents {
        let peers = || agents.iter().filter(|other| other.scope == agent.scope);
        let is_watched = |kind: &String| peers().any(|peer| peer.kinds.contains(kind));
        let mut missed = Vec::from_iter(agent.skipped_kinds.iter().filter(|_| selector.kind.is_empty()));
        missed.extend(Some(&selector.kind).filter(|kind| !kind.is_empty()));
        missed.retain(|kind| !is_watched(kind));
        let (name, heard) = (scope(&agent.scope), peers().map(|peer| time(peer.report_time.as_ref())).max());
        if agent.quiet {
            spots.insert(format!("the agent of the scope {name} has been quiet since {}", heard.unwrap_or_default()));
        } else if !missed.is_empty() {
            spots.insert(format!("the agent of the scope {name} does not watch {}", name_some(missed.into_iter())));
        }
        let namespaces = BTreeSet::from_iter(peers().flat_map(|peer| &peer.namespaces));
        let is_within = selector.name.split_once('/').is_some_and(|(own, _)| namespaces.iter().any(|one| *one == own));
        if !is_within && peers().all(|peer| !peer.namespaces.is_empty()) {
            spots
                .insert(format!("the agent of the scope {name} watches only in {}", name_some(namespaces.into_iter())));
        }
    }
    spots.into_iter().collect()
}
