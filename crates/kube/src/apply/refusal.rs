//! Words the cluster's refusal of a call. Its message may quote what it was sent, or the whole object.

use anyhow::anyhow;
use fieldwarden_core::document::Path;
use fieldwarden_core::policy::{Policy, Secrecy};

use super::plan::Object;
use crate::calls::status;

pub fn refusal(error: &kube::Error, object: &Object) -> anyhow::Error {
    let Some(status) = status(error) else { return anyhow!("the call to the cluster failed: {error}") };
    let policy = object.governed.as_ref().map(|governed| &*governed.policy);
    let causes = Vec::from_iter(status.details.iter().flat_map(|details| &details.causes));
    let is_about_access = status.is_not_found() || (status.is_forbidden() && status.message.contains(" in API group "));
    match policy {
        // What comes before this is the whole object, and what follows names only members.
        _ if let Some((_, problem)) = status.message.rsplit_once("strict decoding error: ") => anyhow!("{problem}"),
        Some(policy) if policy.has_secrets && !is_about_access => {
            let fields = String::from_iter(causes.iter().map(|cause| format!(", {}", cause.field)));
            anyhow!(
                "the cluster answered {} {}{fields}; its message may have a secret, and is not shown",
                status.code,
                status.reason
            )
        }
        Some(policy) if policy.conceals() && status.reason == "Invalid" && !causes.is_empty() => {
            let problems = causes.iter().map(|cause| {
                format!("{}: {}", cause.field, without_hidden_value(policy, &cause.field, &cause.message))
            });
            anyhow!("it is invalid: {}", Vec::from_iter(problems).join("; "))
        }
        _ => anyhow!("{}", status.message),
    }
}

/// `message` is like `Invalid value: "x": must be longer`. The value stays if it is one that the policy shows.
fn without_hidden_value(policy: &Policy, field: &str, message: &str) -> String {
    let Some((sort, rest)) = message.split_once(" value: ").filter(|(sort, _)| *sort != "Required") else {
        return message.to_owned();
    };
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<serde_json::Value>();
    let is_plain =
        field != "patch" && field.parse::<Path>().is_ok_and(|path| policy.root().at(&path).secrecy() == Secrecy::Plain);
    let problem = match values.next() {
        Some(Ok(value)) if is_plain && !value.is_object() && !value.is_array() => return message.to_owned(),
        Some(Ok(_)) => &rest[values.byte_offset()..],
        _ if is_plain && !rest.contains(['{', '[']) => return message.to_owned(),
        _ => rest.rfind(": ").map_or("", |at| &rest[at..]),
    };
    format!("{sort} value{problem}")
}
