//! What holds for every Kubernetes object, although its schema does not say so.

use super::Kind;
use super::draft::{Draft, Section};

const SET_BY_THE_SERVER: [&str; 7] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "selfLink",
    "uid",
];

pub(super) fn add_conventions(kind: &Kind<'_>, draft: &mut Draft) {
    draft.target_version = Some(kind.version.to_owned());
    draft.version_field = Some("metadata.resourceVersion".to_owned());
    draft.reads_managed_fields = true;
    draft.add_trait("metadata.finalizers", "list: set");
    draft.add_trait("metadata.ownerReferences", "keys: [uid]");
    draft.add_trait("metadata.ownerReferences[*]", "atomic: true");
    SET_BY_THE_SERVER.iter().for_each(|name| draft.add_rule(Section::ReadOnly, &format!("metadata.{name}")));
    ["apiVersion", "kind", "metadata.name", "metadata.namespace"]
        .iter()
        .for_each(|name| draft.add_rule(Section::Identity, name));
    if kind.has_status_apart {
        draft.add_rule(Section::ReadOnly, "status");
    }
    if kind.policy_kind() == "core.Secret" {
        draft.add_trait("data", "sensitive: true");
        draft.add_trait("stringData", "aliasOf: data, encode: base64");
        draft.add_trait("metadata.annotations", "sensitive: true");
    }
    if !kind.is_custom {
        let problem = "most defaults and immutable fields of a built-in kind, and the zeros that the server leaves out, are not in its schema";
        draft.add_note(problem, "");
    }
}

/// Whether the conventions say all there is about this top-level member.
pub(super) fn covers(kind: &Kind<'_>, member: &str) -> bool {
    kind.is_kubernetes() && (member == "metadata" || (member == "status" && kind.has_status_apart))
}
