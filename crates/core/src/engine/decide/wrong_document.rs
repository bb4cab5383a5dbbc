//! Rejects a document that is not the resource. Every field would look missing or dropped in it, and no rule would protect one.

use super::verdict::{Flaw, Ruling, Verdict, Why};
use crate::document::{Text, Value};
use crate::engine::read::Reading;
use crate::engine::tree::ROOT;

pub fn wrong_document<'a>(reading: &Reading<'_>) -> Option<Verdict<'a>> {
    let (live, desired, policy) = (reading.tree[ROOT].live?, reading.tree[ROOT].desired?, reading.tree.policy);
    let has = |key, text| live.get(key).and_then(Value::as_str) == Some(text);
    let flaw = if has("apiVersion", "v1") && has("kind", "Status") {
        Flaw::ErrorAsLive
    } else if let Some(member) =
        policy.envelope_member(live).filter(|member| shared(live, desired).all(|key| key == *member))
    {
        Flaw::Envelope { is_live: true, member: member.clone() }
    } else {
        // A manager may well declare only a new member, with one name in it that the resource has too.
        let is_resource = |inner: &Value| shared(inner, live).count() > 1;
        let member = policy.envelope_member(desired).filter(|_| shared(live, desired).next().is_none())?;
        desired
            .get(member)
            .is_some_and(is_resource)
            .then(|| Flaw::Envelope { is_live: false, member: member.clone() })?
    };
    Some(Verdict::stays(Why::Invalid(flaw), Ruling::DEFAULT))
}

fn shared<'v>(one: &'v Value, other: &Value) -> impl Iterator<Item = &'v Text> {
    let keys = one.as_object().into_iter().flat_map(|object| object.iter()).map(|(key, _)| key);
    keys.filter(|key| other.get(key).is_some())
}
