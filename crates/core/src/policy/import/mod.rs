//! Drafts a policy from a CustomResourceDefinition or an OpenAPI v3 document.

mod catalog;
mod draft;
mod kubernetes;
mod schema;
mod walk;

pub use catalog::{Kind, kinds};

use crate::document::{Value, nearest};
use draft::Draft;

/// A policy's text, and what the schema says that it does not.
pub struct Imported {
    pub text: String,
    pub notes: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("it has no CustomResourceDefinition (apiextensions.k8s.io/v1) and no OpenAPI v3 `components.schemas`")]
    NoSchemas,
    #[error("it has no kind {wanted}{}; it has {}", near.as_ref().map(|near| format!(" (did you mean {near}?)")).unwrap_or_default(), known.join(", "))]
    UnknownKind { wanted: String, near: Option<String>, known: Vec<String> },
    #[error("it has {kind} in {}; choose one with --api-version", versions.join(" and "))]
    WhichVersion { kind: String, versions: Vec<String> },
}

/// `kind` is the object's own `kind`, or the name that its policy gets.
pub fn import(documents: &[Value], kind: &str, api_version: Option<&str>) -> Result<Imported, ImportError> {
    let all = kinds(documents);
    Ok(choose(&all, kind, api_version)?.import())
}

fn choose<'k, 'd>(all: &'k [Kind<'d>], wanted: &str, version: Option<&str>) -> Result<&'k Kind<'d>, ImportError> {
    let named: Vec<_> = all.iter().filter(|kind| kind.name == wanted || kind.policy_kind() == wanted).collect();
    let Some(first) = named.first() else {
        let known: std::collections::BTreeSet<_> = all.iter().map(|kind| kind.name).collect();
        return Err(if known.is_empty() {
            ImportError::NoSchemas
        } else {
            let near = nearest(wanted, known.iter().copied()).first().map(ToString::to_string);
            ImportError::UnknownKind { wanted: wanted.into(), near, known: known.into_iter().map(Into::into).collect() }
        });
    };
    let is_one_group = named.iter().all(|kind| kind.group == first.group);
    let is_meant = |kind: &&&Kind| match version {
        Some(version) => kind.api_version() == version || kind.version == version,
        None => named.len() == 1 || (is_one_group && kind.is_stored),
    };
    match named.iter().filter(is_meant).collect::<Vec<_>>().as_slice() {
        [only, others @ ..] if others.iter().all(|other| other.api_version() == only.api_version()) => Ok(only),
        _ => Err(ImportError::WhichVersion {
            kind: wanted.into(),
            versions: named.iter().map(|kind| kind.api_version()).collect(),
        }),
    }
}

impl Kind<'_> {
    pub fn import(&self) -> Imported {
        let mut draft = Draft::new(self.policy_kind());
        if self.is_kubernetes() {
            kubernetes::add_conventions(self, &mut draft);
        }
        walk::describe(self, &mut draft);
        Imported { text: draft.text(), notes: draft.notes() }
    }
}
