//! The objects that an operator wants for an owner.

use std::collections::HashSet;

use fieldwarden_core::document::Value;
use serde::Serialize;

use super::located::Located;
use super::{Error, Reconciler, to_value};
use crate::object::{Identity, kind_name, text_at};

/// How one child is asked for.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(super) is_all_or_nothing: bool,
    pub(super) is_update_only: bool,
    pub(super) is_forced: bool,
    pub(super) context: serde_json::Map<String, serde_json::Value>,
}

impl Options {
    /// Sends none of it while a field is blocked.
    pub fn all_or_nothing(self) -> Self {
        Self { is_all_or_nothing: true, ..self }
    }

    /// Never creates it, for an object that the operator only adds to.
    pub fn update_only(self) -> Self {
        Self { is_update_only: true, ..self }
    }

    /// Takes fields that other managers claim. It needs the grant `force`.
    pub fn force(self) -> Self {
        Self { is_forced: true, ..self }
    }

    /// A fact for the policy's expressions, as `context.NAME`. It may overrule `hasAutoscaler`.
    pub fn context(mut self, name: impl Into<String>, value: impl Into<serde_json::Value>) -> Self {
        self.context.insert(name.into(), value.into());
        self
    }
}

/// All that an owner should have, of any types.
#[derive(Default)]
#[must_use]
pub struct Children(Vec<(Result<Value, Error>, Options)>);

impl Children {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// One more, unless it is `None`.
    pub fn with(self, child: &impl Serialize) -> Self {
        self.with_options(child, Options::default())
    }

    /// The same, with options.
    pub fn with_options(mut self, child: &impl Serialize, options: Options) -> Self {
        let child = to_value(child);
        if !child.as_ref().is_ok_and(Value::is_null) {
            self.0.push((child, options));
        }
        self
    }
}

/// One object of an owner.
pub struct Wanted {
    /// As much as is known of it, if it cannot be located.
    pub identity: Identity,
    pub located: Result<Located, Error>,
    pub options: Options,
    pub set: &'static str,
    /// It is a Service whose pods cannot get their new labels.
    pub keeps_selector: bool,
}

impl Reconciler {
    pub(super) async fn prepare(&self, owner: &Located, set: &'static str, children: Children) -> Vec<Wanted> {
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for (child, options) in children.0 {
            let mut wanted = self.prepare_one(owner, set, child, options).await;
            // A list for `finalize` may repeat itself.
            if !seen.insert(wanted.identity.to_string()) && !set.is_empty() {
                wanted.located = Err(Error::Object("it is among the children twice".to_owned()));
            }
            all.push(wanted);
        }
        all
    }

    pub(super) async fn prepare_one(
        &self,
        owner: &Located,
        set: &'static str,
        child: Result<Value, Error>,
        options: Options,
    ) -> Wanted {
        let named = as_named(child.as_ref().unwrap_or(&Value::Null));
        let located = match child {
            Ok(object) => self.shared.kinds.locate(&self.cluster, object, Some(owner)).await,
            Err(error) => Err(error),
        };
        let identity = located.as_ref().map_or(named, |located| located.identity.clone());
        Wanted { identity, located, options, set, keeps_selector: false }
    }

    /// One that the broker knows of the owner, and that the operator no longer passes.
    pub(super) async fn leftover(&self, set: &'static str, identity: Identity) -> Wanted {
        let located = self.shared.kinds.locate_known(&self.cluster, identity.clone()).await;
        Wanted { identity, located, options: Options::default(), set, keeps_selector: false }
    }
}

fn as_named(object: &Value) -> Identity {
    let group = text_at(object, "apiVersion").rsplit_once('/').map_or("", |(group, _)| group);
    Identity {
        kind: kind_name(group, text_at(object, "kind")),
        namespace: Some(text_at(object, "metadata.namespace").to_owned()).filter(|namespace| !namespace.is_empty()),
        name: text_at(object, "metadata.name").to_owned(),
    }
}
