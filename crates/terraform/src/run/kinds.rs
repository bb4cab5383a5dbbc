//! A resource type with its policy, which it gets on first use, and one resource of that type.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use fieldwarden_core::document::{Path, Value, check_name};
use fieldwarden_core::policy::import::terraform::{self, Type};
use fieldwarden_core::policy::{Policy, TERRAFORM_PREFIX};
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use super::remote::Named;
use super::{Run, Stop};
use crate::plugin::Connection;
use crate::value::{self, Field, Outputs, Raw};

/// Stand for a name in the review of a resource that has none, so that a pause still binds it.
const NEW: &str = "(new)";
const UNNAMED: &str = "(unnamed)";

/// By provider and type, since `google` and `google-beta` have the same types with other schemas.
#[derive(Default)]
pub struct Kinds(Mutex<HashMap<[String; 2], Arc<KindOnFirstUse>>>);

type KindOnFirstUse = OnceCell<Arc<Kind>>;

pub struct Kind {
    pub name: String,
    pub schema: Type,
    name_field: Option<Path>,
    policy: Arc<Policy>,
    exceptions: Vec<Policy>,
}

pub struct Resource<'r> {
    pub kind: &'r Kind,
    pub named: Named,
    pub has_name: bool,
    /// With its exceptions.
    pub policy: Arc<Policy>,
    manager: &'r str,
    salt: String,
}

impl Kind {
    pub fn document(&self, raw: &Raw) -> Value {
        value::document(raw, &self.schema)
    }

    pub fn has_names(&self) -> bool {
        self.name_field.is_some()
    }

    /// Tells a resource from the others of a run by all that it is, since a provider never hears its address.
    pub fn key(&self, document: &Value) -> String {
        hex::encode(&Sha256::new().chain_update(&self.name).chain_update(document.to_string()).finalize()[..16])
    }
}

impl Resource<'_> {
    pub fn may_keep(&self) -> bool {
        let has_rule = self.policy.rules.iter().any(|rule| value::keeps(rule, self.manager));
        self.has_name && (has_rule || self.policy.fields.iter().any(|field| field.range.is_some()))
    }

    /// For a rule to read.
    pub fn whole(&self, document: &Value) -> Value {
        value::shown(document, (&self.kind.schema, &self.policy.root()), Outputs::Included, &self.salt)
    }

    /// For the history and for holds.
    pub fn writable(&self, document: &Value) -> Value {
        value::shown(document, (&self.kind.schema, &self.policy.root()), Outputs::LeftOut, &self.salt)
    }

    pub fn covered(&self, document: &Value) -> HashMap<Path, Field> {
        value::covered_fields(&self.whole(document), &self.policy.root(), self.manager)
    }

    pub fn place<'v>(&self, raw: &'v mut Raw, identity: &Path) -> Option<&'v mut Raw> {
        value::place(raw, (&self.kind.schema, &self.policy.root()), identity.segments())
    }
}

impl Run {
    pub(super) async fn kind(&self, provider: &Connection, type_name: &str) -> Result<Arc<Kind>, Stop> {
        let key = [provider.address(), type_name].map(str::to_owned);
        let cell = Arc::clone(self.kinds.0.lock().expect("no holder panics").entry(key).or_default());
        let find = async || {
            let (name, schema) = (format!("{TERRAFORM_PREFIX}{type_name}"), provider.schemas().await?.of(type_name)?);
            let planned_with = self.state().ledger.policies.get(&name).cloned();
            let texts = match planned_with {
                Some(texts) => texts,
                None => self.remote.policy_or_draft(&name, type_name, &schema).await?,
            };
            let (policy, exceptions) = texts.load(&name)?;
            self.state().ledger.policies.insert(name.clone(), texts);
            let by_schema = || terraform::name_attribute(type_name, &schema)?.parse().ok();
            let name_field = policy.name_field.clone().or_else(by_schema);
            Ok::<_, Stop>(Arc::new(Kind { name, schema, name_field, policy: Arc::new(policy), exceptions }))
        };
        cell.get_or_try_init(find).await.cloned()
    }

    pub(super) fn resource<'r>(&'r self, kind: &'r Kind, document: &Value) -> Resource<'r> {
        let found = kind.name_field.as_ref().and_then(|path| document.at(path));
        let name = found.filter(|name| !name.is_container() && !value::is_unknown(name));
        let name = name.map(|name| name.as_str().map_or_else(|| name.to_string(), str::to_owned));
        let name = name.filter(|name| check_name(name).is_ok());
        let is_for_it = |exception: &&Policy| {
            exception
                .target
                .as_ref()
                .zip(name.as_ref())
                .is_some_and(|(target, name)| target.covers(&self.remote.scope, name))
        };
        let mut exceptions = Vec::from_iter(kind.exceptions.iter().filter(is_for_it));
        exceptions.sort_by_key(|exception| exception.target.as_ref().map(|target| target.breadth()));
        let stand_in = if found.is_some_and(value::is_unknown) { NEW } else { UNNAMED };
        Resource {
            kind,
            has_name: name.is_some(),
            named: Named { kind: kind.name.clone(), name: name.unwrap_or_else(|| stand_in.to_owned()) },
            policy: match exceptions[..] {
                [] => Arc::clone(&kind.policy),
                _ => Arc::new(kind.policy.with_exceptions(&exceptions)),
            },
            manager: &self.remote.manager,
            salt: self.state().ledger.salt.clone(),
        }
    }
}
