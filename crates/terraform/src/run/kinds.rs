//! A resource type with its policy, which it gets on first use, and one resource of that type.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::{anyhow, bail};
use fieldwarden_client::proto::{ApplyPoliciesRequest, GetPolicyRequest, GetPolicyResponse, PolicyFile};
use fieldwarden_core::document::{Path, Value, check_name};
use fieldwarden_core::policy::import::terraform::{self, Type};
use fieldwarden_core::policy::{BUILTIN, Bases, Policy, TERRAFORM_PREFIX};
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use tonic::{Code, Status};

use super::remote::{Named, Remote};
use super::{Run, Stop};
use crate::plugin::Connection;
use crate::value::{self, Field, Outputs, Raw};

/// Stand for a name in the review of a resource that has none, so that a pause still binds it.
const NEW: &str = "(new)";
const UNNAMED: &str = "(unnamed)";

/// By provider and type, since `google` and `google-beta` have the same types with other schemas.
#[derive(Default)]
pub struct Kinds(Mutex<HashMap<[String; 2], Arc<OnceCell<Arc<Kind>>>>>);

pub struct Kind {
    pub name: String,
    pub schema: Type,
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
        self.policy.name_field.is_some()
    }

    /// Tells a resource from the others of a run by all that it is, since a provider never hears its address.
    pub fn key(&self, document: &Value) -> String {
        hex::encode(&Sha256::new().chain_update(&self.name).chain_update(document.to_string()).finalize()[..16])
    }

    /// Whether any of its resources has a field that a rule covers.
    pub fn may_keep(&self, manager: &str) -> bool {
        self.exceptions.iter().chain([&*self.policy]).any(|policy| may_keep(policy, manager))
    }
}

fn may_keep(policy: &Policy, manager: &str) -> bool {
    policy.rules.iter().any(|rule| value::keeps(rule, manager))
        || policy.fields.iter().any(|field| field.range.is_some())
}

impl Resource<'_> {
    pub fn may_keep(&self) -> bool {
        self.has_name && may_keep(&self.policy, self.manager)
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
            let (policy, exceptions) = match self.remote.policy(&name).await? {
                Some(found) => found,
                None => {
                    self.remote.draft(&name, type_name, &schema).await?;
                    self.remote.policy(&name).await?.ok_or_else(|| {
                        anyhow!("the policy for {name} was deleted; bring it back with `fieldwarden policy rollback`")
                    })?
                }
            };
            Ok::<_, Stop>(Arc::new(Kind { name, schema, policy: Arc::new(policy), exceptions }))
        };
        cell.get_or_try_init(find).await.cloned()
    }

    pub(super) fn resource<'r>(&'r self, kind: &'r Kind, document: &Value) -> Resource<'r> {
        let found = kind.policy.name_field.as_ref().and_then(|path| document.at(path));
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

impl Remote {
    /// With the exceptions of this scope.
    pub async fn policy(&self, kind: &str) -> anyhow::Result<Option<(Policy, Vec<Policy>)>> {
        let exceptions_scope = Some(self.scope.clone());
        let request =
            GetPolicyRequest { kind: kind.to_owned(), resolved: true, exceptions_scope, ..Default::default() };
        let answer = self.call(request, async |client, request| client.policies().get_policy(request).await).await;
        let GetPolicyResponse { policy, exception_texts } = match answer {
            Err(status) if status.code() == Code::NotFound => return Ok(None),
            answer => answer?,
        };
        let text = policy.unwrap_or_default().text;
        let bases = Bases::default().with([text.as_str()]);
        let exceptions = exception_texts.iter().map(|exception| load(kind, exception, &bases));
        Ok(Some((load(kind, &text, &bases)?, exceptions.collect::<anyhow::Result<_>>()?)))
    }

    /// What the schema says goes into a base, so that the policy itself stays short. One that is there by now stays.
    async fn draft(&self, kind: &str, type_name: &str, schema: &Type) -> anyhow::Result<()> {
        let base = terraform::draft(type_name, schema).text.replacen("kind: ", "kind: schema/", 1);
        for text in [base, format!("kind: {kind}\nextends: schema/{kind}\n")] {
            let file = PolicyFile { text, file_name: format!("the draft for {kind}"), expected_revision: Some(0) };
            let request = ApplyPoliciesRequest { files: vec![file], ..Default::default() };
            let applied =
                self.call(request, async |client, request| client.policies().apply_policies(request).await).await;
            match applied.as_ref().map_err(Status::code) {
                Ok(_) | Err(Code::Aborted) => {}
                Err(Code::PermissionDenied) => bail!(
                    "{kind} has no policy, and this caller may not apply one. Have someone with the `policies` grant run a \
                     wrapped plan, or: tofu providers schema -json | fieldwarden policy import - --kind {type_name} | \
                     fieldwarden policy apply -"
                ),
                Err(_) => drop(applied?),
            }
        }
        Ok(())
    }

    /// The policy that a kind has, or else the rules that it will get.
    pub async fn policy_or_shipped(&self, kind: &str) -> anyhow::Result<Policy> {
        match self.policy(kind).await? {
            Some((policy, _)) => Ok(policy),
            None => {
                load(kind, &format!("{{kind: k, extends: {}}}", Value::from(terraform::shipped_base(kind))), &BUILTIN)
            }
        }
    }
}

fn load(kind: &str, text: &str, bases: &Bases) -> anyhow::Result<Policy> {
    let (policy, findings) = Policy::load_with(text, bases);
    policy.ok_or_else(|| anyhow!("the policy for {kind} cannot be read: {}", findings.errors[0].message))
}
