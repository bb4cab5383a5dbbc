//! Drafts a policy from a CustomResourceDefinition, an OpenAPI v3 document or a Terraform provider's schema.

mod catalog;
mod draft;
mod kubernetes;
mod schema;
pub mod terraform;
mod walk;

pub use catalog::{Kind, kinds};

use crate::document::yaml::{self, Mistake};
use crate::document::{Value, json, nearest};
use draft::Draft;
use indexmap::IndexSet;
use std::collections::BTreeSet;

/// The most kinds that a refusal names.
const MOST_NAMED: usize = 5;

/// A policy's text, and what the schema says that it does not.
pub struct Imported {
    pub kind: String,
    pub text: String,
    pub notes: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("at {0}")]
    Unreadable(Mistake),
    #[error(
        "it is a Helm template; render it first, as in `helm template --include-crds CHART | fieldwarden policy import -`"
    )]
    Template,
    #[error("it is Swagger 2; convert it to OpenAPI v3, or for Kubernetes read /openapi/v3")]
    Swagger,
    #[error(
        "it is a CloudFormation resource schema, which is not read; write the policy by hand, or import the API's OpenAPI v3 document"
    )]
    CloudFormation,
    #[error("its schemas are in other files, such as {0}; bundle the spec into one file first")]
    Split(String),
    #[error(
        "it has no CustomResourceDefinition (apiextensions.k8s.io/v1), no OpenAPI v3 `components.schemas` and no Terraform resource"
    )]
    NoSchemas,
    #[error("it has no kind {wanted}; {advice}")]
    UnknownKind { wanted: String, advice: String },
    #[error("it has {kind} in {}; choose one with --api-version", versions.join(" and "))]
    WhichVersion { kind: String, versions: Vec<String> },
}

/// `kind` is the object's own `kind`, or the name that its policy gets. Without one, every resource gets a draft.
pub fn import(text: &str, kind: Option<&str>, api_version: Option<&str>) -> Result<Vec<Imported>, ImportError> {
    // These have tens of megabytes, and JSON is much faster to read than YAML.
    if text.contains("\"provider_schemas\"")
        && let Ok(document) = json::parse_value(text.trim_start_matches('\u{feff}'))
        && let Some(providers) = document.get("provider_schemas")
    {
        return terraform::import(providers, kind);
    }
    let is_template =
        || ["{{-", "{{ .", "{{.", "{{ include", "{{ if", "{{ template"].iter().any(|mark| text.contains(mark));
    let nodes = yaml::parse(text)
        .map_err(|mistake| if is_template() { ImportError::Template } else { ImportError::Unreadable(mistake) })?;
    let documents: Vec<_> = nodes.iter().map(yaml::Node::value).collect();
    let all = kinds(&documents);
    let elsewhere =
        || documents.iter().find_map(reference_out_of_file).map(|file| ImportError::Split(Value::from(file).brief()));
    let wanted: IndexSet<_> = match kind.filter(|_| !all.is_empty()) {
        Some(kind) => [kind.to_owned()].into(),
        None => all
            .iter()
            .filter(|kind| kind.is_resource() && api_version.is_none_or(|version| kind.has_version(version)))
            .map(Kind::policy_kind)
            .collect(),
    };
    if let Some(first) = all.iter().find(|kind| wanted.is_empty() && kind.is_resource()) {
        return Err(which_version(first.name, all.iter().filter(|kind| kind.name == first.name)));
    }
    let chosen = wanted.iter().map(|kind| choose(&all, kind, api_version)).collect::<Result<Vec<_>, _>>();
    match chosen {
        Ok(chosen) if !chosen.is_empty() && chosen.iter().all(|kind| !kind.schema.has_broken_reference) => {
            Ok(chosen.into_iter().map(Kind::import).collect())
        }
        _ if documents.iter().any(|document| document.get("swagger").is_some()) => Err(ImportError::Swagger),
        _ if documents.iter().any(is_cloud_formation) => Err(ImportError::CloudFormation),
        Ok(_) => Err(elsewhere().unwrap_or(if is_template() { ImportError::Template } else { ImportError::NoSchemas })),
        Err(error) => Err(error),
    }
}

fn is_cloud_formation(document: &Value) -> bool {
    schema::text(document, "typeName").contains("::") && document.get("properties").is_some()
}

fn reference_out_of_file(value: &Value) -> Option<&str> {
    let own = value.get("$ref").and_then(Value::as_str).filter(|reference| !reference.starts_with('#'));
    let inner = || schema::members(Some(value)).map(|(_, member)| member).chain(schema::items(Some(value)));
    own.or_else(|| inner().find_map(reference_out_of_file))
}

fn unknown_kind(known: BTreeSet<&str>, wanted: &str) -> ImportError {
    let first = |names: Vec<&str>| names[..names.len().min(MOST_NAMED)].join(", ");
    let advice = match nearest(wanted, known.iter().copied()) {
        near if !near.is_empty() => format!("did you mean {}?", first(near)),
        _ if known.len() <= MOST_NAMED => format!("it has {}", first(Vec::from_iter(known))),
        _ => format!("it has {} kinds, such as {}", known.len(), first(Vec::from_iter(known))),
    };
    ImportError::UnknownKind { wanted: wanted.into(), advice }
}

fn which_version<'k, 'd: 'k>(kind: &str, named: impl Iterator<Item = &'k Kind<'d>>) -> ImportError {
    ImportError::WhichVersion { kind: kind.into(), versions: named.map(Kind::api_version).collect() }
}

fn choose<'k, 'd>(all: &'k [Kind<'d>], wanted: &str, version: Option<&str>) -> Result<&'k Kind<'d>, ImportError> {
    let named: Vec<_> = all.iter().filter(|kind| kind.name == wanted || kind.policy_kind() == wanted).collect();
    let first = named.first().ok_or_else(|| unknown_kind(all.iter().map(|kind| kind.name).collect(), wanted))?;
    let is_one_group = named.iter().all(|kind| kind.group == first.group);
    let is_meant = |kind: &&&Kind| match version {
        Some(version) => kind.has_version(version),
        None => named.len() == 1 || (is_one_group && kind.is_stored),
    };
    match named.iter().filter(is_meant).collect::<Vec<_>>().as_slice() {
        [only, others @ ..] if others.iter().all(|other| other.api_version() == only.api_version()) => Ok(only),
        _ => Err(which_version(wanted, named.iter().copied())),
    }
}

impl Kind<'_> {
    pub fn import(&self) -> Imported {
        let mut draft = Draft::new(self.policy_kind());
        if self.is_kubernetes() {
            kubernetes::add_conventions(self, &mut draft);
        }
        walk::describe(self, &mut draft);
        Imported { kind: self.policy_kind(), text: draft.text(), notes: draft.notes() }
    }
}
