//! What a tool that deploys whole objects tells the engine, so that it deletes only what is its own.

use super::Time;
use crate::document::{Pattern, Text, Value};

/// No `Debug`: `previous` may hold secrets.
#[derive(Clone, Default)]
pub struct Custody {
    /// What does not count when it is asked whether the manager has declared all of the resource.
    pub no_content: Vec<Pattern>,
    /// What a former deployer keeps for itself, and nobody need be told of.
    pub bookkeeping: Vec<Pattern>,
    /// The field managers of the tools that deploy whole objects.
    pub deployers: Vec<Text>,
    /// A deployer that has the resource, and when it last ran, even if it then changed nothing in this one.
    pub last_run: Option<(Text, Time)>,
    /// Which of the manager's sets of manifests this is, if it has any.
    pub set: Text,
    /// What another tool applied last, before any manager came.
    pub previous: Option<Value>,
    /// The resource names this manager's source as its controller.
    pub is_controller: bool,
    /// Only another manager's declarations keep the resource from being deleted.
    pub deletes_shared: bool,
    /// Others may keep their data in it, so it stays for their content even if this manager created it.
    pub is_shareable: bool,
    /// Something of somebody else's that would go along with the resource.
    pub contains: Text,
}
