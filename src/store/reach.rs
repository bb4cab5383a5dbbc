//! The resources that a caller may see or change.

use std::sync::Arc;

use sqlx::{Postgres, QueryBuilder};

use crate::document::Text;
use crate::engine::ResourceKey;

/// Whole names, and starts of names followed by `*`.
#[derive(Clone, Debug, Default)]
pub struct Names(pub Vec<Text>);

impl Names {
    pub fn all() -> Self {
        Self(vec!["*".into()])
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|given| given.strip_suffix('*').map_or(given == name, |start| name.starts_with(start)))
    }

    /// `None` stands for every name.
    pub fn covers(&self, name: Option<&str>) -> bool {
        name.map_or_else(|| self.0.iter().any(|given| given == "*"), |name| self.has(name))
    }

    /// Whether it shares a name with `other`, which may end in `*` too. The empty one is every name.
    pub fn meets(&self, other: &str) -> bool {
        let start = other.strip_suffix('*').or(other.is_empty().then_some(""));
        self.has(other) || start.is_some_and(|start| self.0.iter().any(|given| given.starts_with(start)))
    }

    fn push_condition(&self, column: &str, sql: &mut QueryBuilder<Postgres>) {
        let starts: Vec<_> = self.0.iter().filter_map(|given| given.strip_suffix('*')).collect();
        sql.push(format!("({column} = ANY(")).push_bind(self.0.iter().map(Text::as_str).collect::<Vec<_>>());
        sql.push(format!(") OR {column} ^@ ANY(")).push_bind(starts).push("))");
    }
}

/// These names of these kinds in these scopes.
#[derive(Clone, Debug)]
pub struct Area {
    pub kinds: Names,
    pub scopes: Names,
    pub names: Names,
}

#[derive(Clone, Debug, Default)]
pub enum Reach {
    #[default]
    Everything,
    Only(Arc<[Area]>),
}

impl Reach {
    /// Whether any resource of this kind in this scope, with a name that `name` selects, is within it. `None` stands for any.
    pub fn touches(&self, kind: Option<&str>, scope: Option<&str>, name: &str) -> bool {
        let Self::Only(areas) = self else { return true };
        areas.iter().any(|area| {
            kind.is_none_or(|kind| area.kinds.has(kind))
                && scope.is_none_or(|scope| area.scopes.has(scope))
                && area.names.meets(name)
        })
    }

    pub fn has_kind(&self, kind: &str) -> bool {
        self.touches(Some(kind), None, "")
    }

    /// The kinds that it has in every scope and under every name.
    pub fn whole_kinds(&self) -> Self {
        let Self::Only(areas) = self else { return Self::Everything };
        Self::Only(areas.iter().filter(|area| area.scopes.covers(None) && area.names.covers(None)).cloned().collect())
    }

    /// Whether it has all that the policy `key` is for.
    pub fn has_all_of(&self, key: &ResourceKey) -> bool {
        if key.name.is_empty() { self.whole_kinds().has_kind(&key.kind) } else { self.has(key) }
    }

    pub fn has(&self, key: &ResourceKey) -> bool {
        let Self::Only(areas) = self else { return true };
        areas.iter().any(|area| area.kinds.has(&key.kind) && area.scopes.has(&key.scope) && area.names.has(&key.name))
    }

    /// Rows are left out by the database, since a page token shows the last one that was read.
    pub(super) fn push_condition(&self, is_of_resources: bool, sql: &mut QueryBuilder<Postgres>) {
        let Self::Only(areas) = self else { return };
        sql.push(" AND (false");
        for area in areas.iter() {
            area.kinds.push_condition("kind", sql.push(" OR "));
            if is_of_resources {
                area.scopes.push_condition("scope", sql.push(" AND "));
                area.names.push_condition("name", sql.push(" AND "));
            }
        }
        sql.push(")");
    }
}
