//! Checks that the formats agree.

use super::check::difference;
use crate::document::{Value, merged};
use crate::engine::Decision;
use crate::policy::Policy;

/// The answers to one proposal.
pub(super) struct Spellings {
    pub merge: Decision,
    pub json: Decision,
    /// The one to a caller that asks for the full document.
    pub whole: Decision,
}

impl Spellings {
    /// Law 6. Where `live` `may_be_behind`, the full document also has what is in flight or queued, and a
    /// patch may carry some of that along.
    pub fn agree(&self, policy: &Policy, live: Option<&Value>, may_be_behind: bool) -> Result<(), String> {
        let Some((merge_patch, document)) = self.merge.patch.as_ref().zip(self.whole.document.as_ref()) else {
            return Ok(());
        };
        // Live's masks stay under one format, and give way to the caller's secrets under another.
        let comparable = |document: &Value| {
            let document = policy.root().without_read_only(document);
            match policy.has_secrets {
                true => without_empty_objects(&policy.root().without_write_only(&document).unwrap_or_default()),
                false => document,
            }
        };
        let check = |what: &str, result: &Value| {
            let (result, document) = (comparable(result), comparable(document));
            let is_on_the_way =
                may_be_behind && is_between(live.map(comparable).as_ref(), Some(&result), Some(&document));
            let what = format!("the full document (-) and {what} (+) differ");
            difference(&what, &document, Some(&result)).filter(|_| !is_on_the_way).map_or(Ok(()), Err)
        };
        check("the merge patch", &merged(live, merge_patch))?;
        let what = "the full document (-) lacks a change that the merge patch (+) makes";
        let twice = comparable(&merged(live.and(Some(document)), merge_patch));
        difference(what, &comparable(document), Some(&twice)).map_or(Ok(()), Err)?;

        // A secret or a `null` can hold back one format alone, and then the two have different things to send.
        let reasons = |decision: &Decision| Vec::from_iter(decision.fields.iter().map(|field| field.reason));
        if (policy.has_secrets || policy.uses.nullable) && reasons(&self.merge) != reasons(&self.json) {
            return Ok(());
        }
        let by_json = self.json.applied_to(live)?.unwrap_or_default();
        check("the JSON Patch", &by_json)
    }
}

/// An object that has only `writeOnly` members may or may not show.
fn without_empty_objects(value: &Value) -> Value {
    let Some(object) = value.as_object() else { return value.clone() };
    let members = object.iter().map(|(key, member)| (key.clone(), without_empty_objects(member)));
    Value::object(members.filter(|(_, member)| *member != Value::empty_object()))
}

/// Whether each part of `value` is as in `from` or as in `to`.
fn is_between(from: Option<&Value>, value: Option<&Value>, to: Option<&Value>) -> bool {
    let all = [from, value, to];
    match value {
        _ if value == from || value == to => true,
        Some(Value::Object(_)) => {
            let objects = all.into_iter().flatten().filter_map(Value::as_object);
            objects.flat_map(|object| object.iter()).all(|(key, _)| {
                let [from, value, to] = all.map(|object| object?.get(key));
                is_between(from, value, to)
            })
        }
        // A JSON Patch leaves the queued values in a list where they are.
        Some(Value::List(items)) => {
            let [from, to] = [from, to].map(|list| list.and_then(Value::as_list).unwrap_or_default());
            let is_on_the_way = |(item, to)| from.iter().any(|from| is_between(Some(from), Some(item), Some(to)));
            items.len() == to.len() && items.iter().zip(to).all(|pair| pair.0 == pair.1 || is_on_the_way(pair))
        }
        _ => false,
    }
}
