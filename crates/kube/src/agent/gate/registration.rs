//! What the cluster's webhooks really send to this gate.

use std::collections::BTreeMap;

use fieldwarden_client::proto::GateRoute;
use fieldwarden_core::document::Value;
use fieldwarden_service::tls::is_trusted_as;
use k8s_openapi::api::admissionregistration::v1::{RuleWithOperations, ValidatingWebhook};
use kube::core::{Selector, SelectorExt};

use crate::agent::roster::KindSetup;

const NAME_LABEL: &str = "kubernetes.io/metadata.name";
/// The chart's, which leave out only the API server and the agent's own roles.
const KNOWN_CONDITIONS: [&str; 2] = ["not-the-agents-roles", "not-the-api-server"];

pub type Labels = BTreeMap<String, String>;

/// A mutating webhook has all the members of a validating one.
#[derive(Clone)]
pub struct Webhook(ValidatingWebhook);

/// A kind that the gate can judge.
pub struct Judgeable {
    pub name: String,
    pub setup: KindSetup,
    pub can_scale: bool,
    /// Otherwise only its deletions matter.
    pub is_watched: bool,
}

impl Webhook {
    /// Those of `configuration` with a path that a gate has.
    pub fn all_in(configuration: &Value) -> Vec<Self> {
        let listed = configuration.get("webhooks").and_then(Value::as_list).unwrap_or_default();
        let webhooks = listed.iter().filter_map(|webhook| serde_json::from_str(&webhook.to_string()).ok()).map(Self);
        webhooks
            .filter(|webhook| webhook.address().is_some_and(|(_, path)| ["/admit", "/validate"].contains(&&*path)))
            .collect()
    }

    /// Its host and path.
    fn address(&self) -> Option<(String, String)> {
        let config = &self.0.client_config;
        if let Some(service) = &config.service {
            return Some((format!("{}.{}.svc", service.name, service.namespace), service.path.clone()?));
        }
        let url: http::Uri = config.url.as_ref()?.parse().ok()?;
        Some((url.host()?.trim_matches(['[', ']']).to_owned(), url.path().to_owned()))
    }

    /// `None` unless the API server would take the server with `certificate` for it.
    pub fn route(
        &self,
        certificate: &[u8],
        kinds: &[Judgeable],
        namespaces: &BTreeMap<String, Labels>,
    ) -> Option<GateRoute> {
        let ((host, path), webhook) = (self.address()?, &self.0);
        if !is_trusted_as(certificate, &webhook.client_config.ca_bundle.as_ref()?.0, &host) {
            return None;
        }
        let sends = |kind: &Judgeable, operation: &str, subresource: &str| {
            webhook.rules.iter().flatten().any(|rule| matches(rule, &kind.setup, operation, subresource))
        };
        let names = |is_among: &dyn Fn(&Judgeable) -> bool| {
            kinds.iter().filter(|kind| is_among(kind)).map(|kind| kind.name.clone()).collect()
        };
        let (namespaces, except) = self.namespaces(namespaces)?;
        let selects_objects = webhook.object_selector.clone().is_some_and(|selector| selector != Default::default());
        let mut conditions = webhook.match_conditions.iter().flatten();
        Some(GateRoute {
            kinds: names(&|kind| kind.is_watched && sends(kind, "UPDATE", "")),
            deleted_kinds: names(&|kind| sends(kind, "DELETE", "")),
            unseen_scale_kinds: names(&|kind| kind.can_scale && !sends(kind, "UPDATE", "scale")),
            namespaces,
            except,
            conditional: selects_objects || conditions.any(|condition| !KNOWN_CONDITIONS.contains(&&*condition.name)),
            last: path == "/validate",
        })
    }

    /// Those that it treats otherwise than a new one, and whether it sends a new one's writes.
    fn namespaces(&self, known: &BTreeMap<String, Labels>) -> Option<(Vec<String>, bool)> {
        let given = self.0.namespace_selector.clone().unwrap_or_default();
        let by_name = given.match_expressions.iter().flatten().filter(|expression| expression.key == NAME_LABEL);
        let named = by_name.flat_map(|expression| expression.values.iter().flatten());
        let named = named.chain(given.match_labels.iter().filter_map(|labels| labels.get(NAME_LABEL)));
        let only_name = |name: &str| Labels::from([(NAME_LABEL.to_owned(), name.to_owned())]);
        let mut all = BTreeMap::from_iter(named.map(|name| (name.clone(), only_name(name))));
        all.extend(known.clone());
        let selector = Selector::try_from(given).ok()?;
        let sends_new = selector.matches(&only_name(""));
        let others = all.into_iter().filter(|(_, labels)| selector.matches(labels) != sends_new);
        Some((others.map(|(name, _)| name).collect(), sends_new))
    }
}

fn matches(rule: &RuleWithOperations, setup: &KindSetup, operation: &str, subresource: &str) -> bool {
    let has =
        |listed: &Option<Vec<String>>, wanted: &str| listed.iter().flatten().any(|one| one == "*" || one == wanted);
    let is_resource = |listed: &String| {
        let (resource, inner) = listed.split_once('/').unwrap_or((listed, ""));
        (resource == "*" || resource == setup.resource.plural) && (inner == "*" || inner == subresource)
    };
    let scope = if setup.is_namespaced { "Namespaced" } else { "Cluster" };
    has(&rule.operations, operation)
        && has(&rule.api_groups, &setup.resource.group)
        && has(&rule.api_versions, &setup.resource.version)
        && rule.resources.iter().flatten().any(is_resource)
        && rule.scope.as_deref().is_none_or(|own| own == "*" || own == scope)
}
