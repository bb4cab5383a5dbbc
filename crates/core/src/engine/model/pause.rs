//! Pauses: holds with no holder, on all that a selector matches.

use uuid::Uuid;

use super::{Hold, ResourceKey, Time};
use crate::document::Text;
use crate::policy::names_manager;

/// Which resources and managers something applies to. What is empty matches all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector {
    pub kind: Text,
    pub scope: Option<Text>,
    /// A name, or the start of one followed by `*`.
    pub name: Text,
    pub manager: Text,
}

impl Selector {
    pub fn selects_resource(&self, key: &ResourceKey) -> bool {
        let has_name = self
            .name
            .strip_suffix('*')
            .map_or(self.name.is_empty() || self.name == key.name, |start| key.name.starts_with(start));
        has_name
            && (self.kind.is_empty() || self.kind == key.kind)
            && self.scope.as_ref().is_none_or(|scope| *scope == key.scope)
    }

    /// Whether it selects any resource in `scope` whose name starts with `prefix`.
    pub fn selects_within(&self, scope: &str, prefix: &str) -> bool {
        let meets = |start: &str| prefix.starts_with(start) || start.starts_with(prefix);
        self.scope.as_ref().is_none_or(|own| own == scope)
            && self.name.strip_suffix('*').map_or(self.name.is_empty() || self.name.starts_with(prefix), meets)
    }

    /// Whether some resource could be selected by both.
    pub fn meets(&self, other: &Self) -> bool {
        let includes = |wide: &str, narrow: &str| {
            wide.strip_suffix('*').map_or(wide.is_empty() || wide == narrow, |start| narrow.starts_with(start))
        };
        (self.kind.is_empty() || other.kind.is_empty() || self.kind == other.kind)
            && self.scope.as_ref().zip(other.scope.as_ref()).is_none_or(|(own, others)| own == others)
            && (includes(&self.name, &other.name) || includes(&other.name, &self.name))
    }

    pub fn selects_manager(&self, manager: &str) -> bool {
        self.manager.is_empty() || names_manager(&self.manager, manager)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pause {
    pub id: Uuid,
    pub selector: Selector,
    pub hold: Hold,
    /// When it begins, if it was set ahead.
    pub starts: Option<Time>,
    pub exceptions: Vec<Text>,
    /// Empty if that is not known.
    pub set_by: Text,
}

impl Pause {
    /// What it is to a writer that has proved to be `user`, if it binds them. A manager is both.
    pub fn binding(&self, writer: &str, user: &str, now: Time) -> Option<Hold> {
        let binds = self.is_in_force(now)
            && (self.selector.selects_manager(writer) || self.selector.selects_manager(user))
            && !self.exceptions.iter().any(|name| names_manager(name, user));
        binds.then(|| Hold { exceptions: self.exceptions.clone(), ..self.hold.clone() })
    }

    pub fn is_in_force(&self, now: Time) -> bool {
        self.start_after(now).is_none() && self.hold.is_active(now)
    }

    pub fn start_after(&self, now: Time) -> Option<Time> {
        self.starts.filter(|starts| now < *starts)
    }
}
