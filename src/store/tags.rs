//! Tags: 64-bit hashes of all that rows can be filtered by, so that one index serves every filter.
//! A match on tags only makes a row a candidate. They are stored, so their recipe must not change.

use sha2::{Digest, Sha256};

use crate::document::{Pattern, Segment, Step};
use crate::engine::{Event, EventKind, ResourceKey};

/// How many rows are tried in order before the index of tags is asked instead.
pub(super) const ROWS_TRIED_IN_ORDER: i64 = 4_000;

const MOST_PATHS_TAGGED: usize = 1_000;

pub(super) fn tag(what: &str, value: &str) -> i64 {
    let digest = Sha256::new().chain_update(what).chain_update([0]).chain_update(value).finalize();
    i64::from_be_bytes(std::array::from_fn(|at| digest[at]))
}

/// A manager is found under its own name, and under each name above it.
pub(super) fn of_manager(name: &str) -> impl Iterator<Item = i64> {
    name.match_indices('/').map(|(end, _)| &name[..end]).chain([name]).map(|name| tag("manager", name))
}

/// The keys of a pattern up to its first wildcard key, each with those before it.
fn key_chains(pattern: &Pattern) -> Vec<String> {
    let mut chains = vec![String::new()];
    for step in pattern.0.iter().take_while(|step| !matches!(step, Step::AnyKey | Step::AnyDepth)) {
        if let Step::Literal(Segment::Key(key)) = step {
            chains.push(format!("{}.{key}", chains[chains.len() - 1]));
        }
    }
    chains
}

fn keys(pattern: &Pattern) -> impl Iterator<Item = &str> {
    pattern
        .0
        .iter()
        .filter_map(|step| if let Step::Literal(Segment::Key(key)) = step { Some(key.as_str()) } else { None })
}

/// A row that has a change at, below or above `pattern` has one of these tags. None if any row could.
pub(super) fn any_for_path(pattern: &Pattern) -> Vec<i64> {
    let mut chains = key_chains(pattern);
    let below = match (chains.pop().filter(|chain| !chain.is_empty()), keys(pattern).last()) {
        (Some(chain), _) => tag("under", &chain),
        (None, Some(key)) if pattern.0[0] == Step::AnyDepth => tag("key", key),
        (None, _) => return Vec::new(),
    };
    chains.iter().map(|chain| tag("at", chain)).chain([below, tag("at", "")]).collect()
}

pub(super) fn of_commit(key: &ResourceKey, events: &[Event]) -> Vec<i64> {
    let mut tags = vec![tag("scope", &key.scope), tag("kind", &key.kind), tag("name", &key.name)];
    let mut paths = foldhash::HashSet::default();
    // It passes for a change of the whole resource, which every filter by path finds.
    let is_wide = events.iter().any(|event| event.changes.len() > MOST_PATHS_TAGGED);
    tags.extend(is_wide.then(|| tag("at", "")));
    for event in events {
        tags.push(tag("type", event.kind.name()));
        tags.extend(of_manager(&event.manager));
        if [EventKind::OutsideChange, EventKind::Stopped].contains(&event.kind) {
            tags.extend([tag("user", &event.user), tag("users", "tagged")]);
        }
        tags.extend(event.decision_id.map(|id| tag("decision", &id.to_string())));
        for change in &event.changes {
            tags.extend(change.reason.map(|reason| tag("reason", reason.name())));
            if !is_wide && paths.insert(&change.path) {
                let path = &change.path;
                let chains = key_chains(path);
                tags.extend(
                    chains.iter().skip(1).map(|chain| tag("under", chain)).chain(keys(path).map(|key| tag("key", key))),
                );
                tags.extend(chains.last().map(|chain| tag("at", chain)));
            }
        }
    }
    tags.sort_unstable();
    tags.dedup();
    tags
}
