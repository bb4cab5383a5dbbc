//! What one caller may do. Each check must be met by one grant alone: grants add up, but do not mix.

use std::sync::Arc;
use std::time::SystemTime;

use uuid::Uuid;

use super::{Identity, Rules};
use crate::broker::{Actor, BrokerError};
use crate::document::Text;
use crate::engine::ResourceKey;
use crate::grpc::methods::Needs;
use crate::grpc::request::Checked;
use crate::policy::names_manager;
use crate::store::{Area, Names, Reach};
use crate::telemetry;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    Propose,
    Force,
    Read,
    Hold,
    Pause,
    Policies,
    Admin,
    Observe,
}

impl Permission {
    pub(super) const NAMED: [(&str, Self); 8] = [
        ("propose", Self::Propose),
        ("force", Self::Force),
        ("read", Self::Read),
        ("hold", Self::Hold),
        ("pause", Self::Pause),
        ("policies", Self::Policies),
        ("admin", Self::Admin),
        ("observe", Self::Observe),
    ];

    fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    pub(super) fn is_as_manager(self) -> bool {
        matches!(self, Self::Propose | Self::Force | Self::Hold)
    }
}

pub(super) struct Grant {
    pub callers: Names,
    pub allow: Vec<Permission>,
    pub managers: Names,
    pub area: Area,
}

impl Grant {
    /// `None`, or no name, stands for all. The name may end in `*`.
    fn covers(&self, kind: Option<&str>, scope: Option<&str>, name: &str) -> bool {
        let Area { kinds, scopes, names } = &self.area;
        kinds.covers(kind) && scopes.covers(scope) && names.covers(Some(name).filter(|name| !name.is_empty()))
    }

    fn has_manager(&self, manager: &str) -> bool {
        self.managers.has(manager) || self.managers.0.iter().any(|name| names_manager(name, manager))
    }
}

#[derive(Clone)]
pub struct Caller {
    /// Empty if there is no access file.
    pub name: Text,
    /// The revision of the rules, and when the credentials expire.
    pub(super) valid: (Uuid, Option<SystemTime>),
    /// `None` allows everything.
    grants: Option<Vec<Arc<Grant>>>,
}

impl Caller {
    pub(super) fn anyone() -> Self {
        Self { name: Text::default(), valid: Default::default(), grants: None }
    }

    pub(super) fn granted(Identity { name, until }: Identity, rules: &Rules) -> Self {
        let grants = rules.grants.iter().filter(|grant| grant.callers.has(&name)).cloned().collect();
        Self { name, valid: (rules.revision, until), grants: Some(grants) }
    }

    /// The caller that the gate has identified, and the message.
    pub fn of<T>(request: tonic::Request<T>) -> Checked<(Self, T)> {
        let (_, mut extensions, message) = request.into_parts();
        Ok((extensions.remove().ok_or(BrokerError::Internal)?, message))
    }

    pub fn actor(&self) -> Actor {
        Actor {
            caller: self.name.clone(),
            trace_id: telemetry::trace_id().unwrap_or_default().into(),
            reads: self.reads(),
        }
    }

    pub fn reads(&self) -> Reach {
        self.reach(|grant| grant.allow.contains(&Permission::Read))
    }

    /// The resources whose policies and exceptions it may change.
    pub fn governs(&self) -> Reach {
        self.reach(|grant| grant.allow.contains(&Permission::Policies))
    }

    /// What it may read or observe, unless that is nothing in `scope`.
    pub fn watches_in(&self, scope: &str) -> Checked<Reach> {
        let reach =
            self.reach(|grant| grant.allow.contains(&Permission::Read) || grant.allow.contains(&Permission::Observe));
        let denied = || {
            BrokerError::Denied(
                self.name.clone(),
                format!("`read` or `observe`{}", describe(None, Some(scope), "", "any")),
            )
        };
        reach.touches(None, Some(scope), "").then_some(reach).ok_or_else(denied)
    }

    /// What it may propose for as some manager, unless that is nothing in `scope`.
    pub fn proposes_in(&self, scope: &str) -> Checked<Reach> {
        self.check(
            Permission::Propose,
            |grant| grant.area.scopes.has(scope),
            || describe(None, Some(scope), "", "any"),
        )?;
        Ok(self.reach(|grant| grant.allow.contains(&Permission::Propose)))
    }

    pub fn may_govern_in(&self, scope: &str) -> Checked<()> {
        self.check(
            Permission::Policies,
            |grant| grant.area.scopes.has(scope),
            || describe(None, Some(scope), "", "any"),
        )
    }

    /// A kind's policy rules every scope.
    pub fn may_govern(&self, key: &ResourceKey) -> Checked<()> {
        if key.name.is_empty() {
            self.may_on_all(Permission::Policies, &key.kind, None)
        } else {
            self.may_on(Permission::Policies, key)
        }
    }

    pub fn observes(&self) -> Reach {
        self.reach(|grant| grant.allow.contains(&Permission::Observe))
    }

    fn reach(&self, counts: impl Fn(&Grant) -> bool) -> Reach {
        let Some(grants) = &self.grants else { return Reach::Everything };
        let counted = grants.iter().filter(|grant| counts(grant));
        match counted.clone().any(|grant| grant.covers(None, None, "")) {
            true => Reach::Everything,
            false => Reach::Only(counted.map(|grant| grant.area.clone()).collect()),
        }
    }

    fn check(
        &self,
        permission: Permission,
        fits: impl Fn(&Grant) -> bool,
        asked: impl FnOnce() -> String,
    ) -> Checked<()> {
        let allows = |grant: &Arc<Grant>| grant.allow.contains(&permission) && fits(grant);
        match self.grants.as_ref().is_none_or(|grants| grants.iter().any(allows)) {
            true => Ok(()),
            false => Err(BrokerError::Denied(self.name.clone(), format!("`{}`{}", permission.name(), asked()))),
        }
    }

    pub(in crate::grpc) fn may_call(&self, needs: Needs) -> Checked<()> {
        match needs {
            Needs::Grant(permission) => self.check(permission, |_| true, String::new),
            Needs::AnyGrant if self.grants.as_ref().is_some_and(Vec::is_empty) => {
                Err(BrokerError::Denied(self.name.clone(), "any kind".to_owned()))
            }
            Needs::AnyGrant | Needs::Nothing => Ok(()),
        }
    }

    /// Whether it may propose or observe anything in `scope`.
    pub fn may_work_in(&self, scope: &str) -> Checked<()> {
        let may = |permission| {
            self.check(
                permission,
                |grant| grant.area.scopes.has(scope),
                || format!(" or `observe` in the scope '{scope}'"),
            )
        };
        may(Permission::Observe).or_else(|_| may(Permission::Propose))
    }

    /// On something of each of `kinds` in `scope`.
    pub fn may_observe_in(&self, scope: &str, kinds: &[String]) -> Checked<()> {
        let may = |kind: Option<&String>| {
            let fits =
                |grant: &Grant| grant.area.scopes.has(scope) && kind.is_none_or(|kind| grant.area.kinds.has(kind));
            self.check(Permission::Observe, fits, || describe(kind.map(String::as_str), Some(scope), "", "any"))
        };
        may(None).and_then(|()| kinds.iter().map(Some).try_for_each(may))
    }

    pub fn may_as(&self, permission: Permission, manager: &str, key: &ResourceKey) -> Checked<()> {
        let fits =
            |grant: &Grant| grant.has_manager(manager) && grant.covers(Some(&key.kind), Some(&key.scope), &key.name);
        self.check(permission, fits, || format!(" as {manager} on {key}"))
    }

    /// On some resource of the scope.
    pub fn may_propose_in(&self, scope: &str, manager: &str) -> Checked<()> {
        let fits = |grant: &Grant| grant.has_manager(manager) && grant.area.scopes.has(scope);
        self.check(Permission::Propose, fits, || format!(" as {manager}{}", describe(None, Some(scope), "", "any")))
    }

    pub fn may_on(&self, permission: Permission, key: &ResourceKey) -> Checked<()> {
        self.may_on_named(permission, &key.kind, Some(&key.scope), &key.name)
    }

    /// On every resource of this kind in this scope. An empty kind, or no scope, stands for all.
    pub fn may_on_all(&self, permission: Permission, kind: &str, scope: Option<&str>) -> Checked<()> {
        self.may_on_named(permission, kind, scope, "")
    }

    /// On those of them that `name` selects.
    pub fn may_on_named(&self, permission: Permission, kind: &str, scope: Option<&str>, name: &str) -> Checked<()> {
        let kind = Some(kind).filter(|kind| !kind.is_empty());
        self.check(permission, |grant| grant.covers(kind, scope, name), || describe(kind, scope, name, "every"))
    }

    pub fn may_everywhere(&self, permissions: &[Permission]) -> Checked<()> {
        permissions.iter().try_for_each(|permission| self.may_on_all(*permission, "", None))
    }

    /// An observer needs the kind's policy to know which version of the target's API to read.
    pub fn reads_policy(&self, key: &ResourceKey) -> Checked<Reach> {
        if !key.name.is_empty() {
            return self.may_on(Permission::Read, key).map(|()| self.reads());
        }
        let observes = self.observes().has_kind(&key.kind);
        if observes { Ok(self.reads()) } else { self.reads_some(&key.kind, None, "") }
    }

    /// What it may read, unless that is nothing of this kind and scope: an empty answer would mislead.
    pub fn reads_some(&self, kind: &str, scope: Option<&str>, name: &str) -> Checked<Reach> {
        let (reads, kind) = (self.reads(), Some(kind).filter(|kind| !kind.is_empty()));
        self.check(Permission::Read, |_| reads.touches(kind, scope, name), || describe(kind, scope, name, "any"))
            .map(|()| reads)
    }
}

fn describe(kind: Option<&str>, scope: Option<&str>, name: &str, all: &str) -> String {
    let name = if name.is_empty() { String::new() } else { format!(", named {name}") };
    let scope = scope.map_or(format!("{all} scope"), |scope| format!("the scope \"{scope}\""));
    format!(" on {} in {scope}{name}", kind.map_or(format!("{all} kind"), str::to_owned))
}
