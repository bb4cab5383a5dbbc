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

/// The members of a Secret that are not sensitive, besides those that the server sets.
const PLAIN_IN_A_SECRET: [&str; 12] = [
    "apiVersion",
    "kind",
    "immutable",
    "type",
    "metadata",
    "metadata.finalizers",
    "metadata.generateName",
    "metadata.labels",
    "metadata.name",
    "metadata.namespace",
    "metadata.ownerReferences",
    "metadata.resourceVersion",
];

/// What a pod template has, and the annotations that tools copy a whole manifest into.
const HIDDEN: [&str; 8] = [
    "**.args",
    "**.command",
    "**.env[*].value",
    "**.httpHeaders[*].value",
    r#"metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]"#,
    r#"metadata.annotations["kapp.k14s.io/original"]"#,
    r#"metadata.annotations["objectset.rio.cattle.io/applied"]"#,
    r#"metadata.annotations["banzaicloud.com/last-applied"]"#,
];

/// What the server or a controller sets in a built-in kind that has no shipped policy.
fn filled_in(kind: &str) -> &'static [&'static str] {
    match kind {
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => &[
            "webhooks[*].clientConfig.caBundle",
            "webhooks[*].clientConfig.service.port",
            "webhooks[*].failurePolicy",
            "webhooks[*].matchPolicy",
            "webhooks[*].reinvocationPolicy",
            "webhooks[*].timeoutSeconds",
        ],
        "APIService" => &["spec.caBundle", "spec.service.port"],
        "CustomResourceDefinition" => &["spec.conversion", "spec.names.listKind", "spec.names.singular"],
        "HorizontalPodAutoscaler" => &["spec.behavior", "spec.metrics", "spec.minReplicas"],
        "Ingress" => &["spec.ingressClassName"],
        "Namespace" => &["spec.finalizers"],
        "NetworkPolicy" => &["spec.policyTypes"],
        "PersistentVolume" => &["spec.claimRef", "spec.persistentVolumeReclaimPolicy", "spec.volumeMode"],
        "PersistentVolumeClaim" => &["spec.storageClassName", "spec.volumeMode", "spec.volumeName"],
        "PriorityClass" => &["preemptionPolicy"],
        "ServiceAccount" => &["secrets"],
        "StorageClass" => &["reclaimPolicy", "volumeBindingMode"],
        _ => &[],
    }
}

pub(super) fn add_conventions(kind: &Kind<'_>, draft: &mut Draft) {
    draft.target_version = Some(kind.version.to_owned());
    draft.version_field = Some("metadata.resourceVersion".to_owned());
    draft.reads_managed_fields = true;
    draft.add_trait("metadata.finalizers", "list: set");
    draft.add_trait("metadata.ownerReferences", "keys: [uid]");
    draft.add_trait("metadata.ownerReferences[*]", "atomic: true");
    SET_BY_THE_SERVER.iter().for_each(|name| draft.add_rule(Section::SetByServer, &format!("metadata.{name}")));
    ["apiVersion", "kind", "metadata.name", "metadata.namespace"]
        .iter()
        .for_each(|name| draft.add_rule(Section::Identity, name));
    if kind.has_status_apart {
        draft.add_rule(Section::SetByServer, "status");
    }
    if kind.policy_kind() == "core.Secret" {
        for place in ["*", "metadata.*", "metadata.labels.*.*", "data", "metadata.annotations"] {
            draft.add_trait(place, "sensitive: true");
        }
        let set_by_the_server = SET_BY_THE_SERVER.map(|name| format!("metadata.{name}"));
        for place in PLAIN_IN_A_SECRET.into_iter().chain(set_by_the_server.iter().map(String::as_str)) {
            draft.add_trait(place, "sensitive: false");
        }
        draft.add_trait("stringData", "aliasOf: data, encode: base64");
    }
    HIDDEN.iter().for_each(|place| draft.hide(place, "values"));
    if kind.policy_kind() == "core.ConfigMap" {
        ["data", "binaryData"].iter().for_each(|place| draft.hide(place, "values"));
    }
    if kind.is_custom {
        draft.hide("*", "credentials");
    } else {
        filled_in(kind.name).iter().for_each(|place| draft.add_trait(place, "filledIn: true"));
        if kind.name == "NetworkPolicy" {
            // Without these it is still valid, and selects every pod or denies everything.
            ["spec.podSelector", "spec.ingress", "spec.egress"].iter().for_each(|place| draft.require(place));
        }
        let problem = "most defaults and immutable fields of a built-in kind, and the zeros that the server leaves out, are not in its schema";
        draft.add_note(problem, "");
    }
}

/// Whether the conventions say all there is about this top-level member.
pub(super) fn covers(kind: &Kind<'_>, member: &str) -> bool {
    kind.is_kubernetes() && (member == "metadata" || (member == "status" && kind.has_status_apart))
}
