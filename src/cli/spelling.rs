//! Takes kubectl's spellings of a resource too: `deploy/web` and `deployment web`.

use std::collections::BTreeSet;

use super::values::Namespace;
use super::{Client, Usage, policy};
use crate::engine::known_kinds::{KNOWN_KINDS, is_spelt, known_kind};
use crate::engine::name_some;
use crate::proto::ListAgentsRequest;

/// The kind and the name as the broker has them. A kind that it knows by that very name always comes first.
pub async fn resolve(
    remote: &Client,
    kind: &str,
    name: Option<&str>,
    namespace: &Namespace,
) -> anyhow::Result<(String, String)> {
    let as_given = (kind.to_owned(), namespace.qualify(name.unwrap_or_default()));
    let (word, name) = match kind.split_once('/') {
        Some((word, own)) if name.is_none() => (word, own),
        _ => (kind, name.unwrap_or_default()),
    };
    let is_full_name = word.rsplit_once('.').is_some_and(|(_, last)| last.starts_with(char::is_uppercase));
    if word.is_empty() || (is_full_name && word == kind) {
        return Ok(as_given);
    }
    let known = kinds_at(remote).await;
    if known.contains(kind) {
        return Ok(as_given);
    }
    let is_meant = |own: &&str| *own == word || is_spelt(own, word);
    // As with kubectl, one of Kubernetes' own kinds comes before a custom one.
    let built_in = KNOWN_KINDS.iter().map(|known| known.name).find(is_meant);
    let meant = Vec::from_iter(known.iter().map(String::as_str).filter(is_meant));
    let kind = match (built_in, &meant[..]) {
        (Some(only), _) | (None, &[only]) => only,
        (None, []) => return Ok(as_given),
        (None, _) => {
            return Err(Usage(format!("{word} could be {}; give one of those", name_some(meant.iter()))).into());
        }
    };
    let needs_namespace = known_kind(kind).is_some_and(|known| known.is_namespaced) && !name.is_empty();
    if needs_namespace && !namespace.is_given() && !name.contains(['/', '*']) {
        return Err(Usage(format!("say which namespace {name} is in, with -n")).into());
    }
    Ok((kind.to_owned(), namespace.qualify(name)))
}

/// A caller who may not list them can still name one of Kubernetes' own.
async fn kinds_at(remote: &Client) -> BTreeSet<String> {
    let policies = policy::all(remote, false).await.unwrap_or_default().policies.into_iter().map(|policy| policy.kind);
    let agents =
        remote.history().list_agents(ListAgentsRequest::default()).await.map(|answer| answer.into_inner().agents);
    let watched = agents.unwrap_or_default().into_iter().flat_map(|agent| agent.kinds);
    policies.filter(|kind| !kind.starts_with("schema/")).chain(watched).collect()
}
