//! Lists resources, and finds the names near one.

use std::collections::BTreeSet;

use sqlx::postgres::PgRow;
use sqlx::{Postgres, QueryBuilder, Row};
use uuid::Uuid;

use super::tags::ROWS_TRIED_IN_ORDER;
use super::{Reach, ResourceId, Store, StoreError, tags};
use crate::document::Text;
use crate::engine::{FOREVER, Fight, Reason, ResourceKey, Selector, Stage, State, Time};

/// Enough to order any sensible names, and short enough for an index.
const SORT_KEY_CHARS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Blocked,
    Fighting,
    /// It has a fight that is held off, or that was going on at that time or since.
    Fought(Time),
    Held,
    Overridden,
    InFlight,
}

/// The columns that lists show and filter by.
pub(super) struct Summary {
    pub sort_key: String,
    /// One to a line.
    /// A line for each manager, and one with a tab for each of its sets. No name has a control character.
    pub managers: String,
    pub tags: Vec<i64>,
    pub is_forgotten: bool,
    pub is_blocked: bool,
    pub is_overridden: bool,
    pub held_until: Option<Time>,
    pub fighting_until: Option<Time>,
    pub due_at: Option<Time>,
    pub in_flight_since: Option<Time>,
}

fn sort_key(parts: &[&str]) -> String {
    parts.join("\u{1}").chars().take(SORT_KEY_CHARS).collect()
}

impl Summary {
    pub fn new(key: &ResourceKey, state: &State) -> Self {
        let entries = || state.fields.iter().flat_map(|field| &field.entries);
        let writes = || state.fields.iter().flat_map(|field| &field.writes).filter(|write| write.is_open());
        let declaring = entries().filter(|entry| entry.is_active()).map(|entry| &entry.manager);
        let holders = state.head.holds.iter().filter_map(|hold| hold.holder.as_ref());
        let refused = state.head.refusals.iter().filter(|refusal| !refusal.is_edit).map(|refusal| &refusal.manager);
        let kept = state.head.observed.wants.iter().filter(|want| want.reason.is_blocked()).map(|want| &want.writer);
        let refused = refused.chain(kept);
        let names = declaring.chain(holders).chain(writes().map(|write| &write.manager)).chain(refused.clone());
        let managers: BTreeSet<_> = names.map(Text::as_str).collect();
        let with_sets = state.head.managers.iter().filter(|manager| managers.contains(manager.name.as_str()));
        let sets = with_sets.flat_map(|manager| manager.sets.iter().map(|set| format!("{}\t{set}", manager.name)));
        let lines = Vec::from_iter(managers.iter().map(|name| (*name).to_owned()).chain(sets));
        let mut tags: Vec<_> = managers.iter().flat_map(|name| tags::of_manager(name)).collect();
        tags.extend([tags::tag("scope", &key.scope), tags::tag("name", &key.name)]);
        let fights = state.fights();
        let end_of = |fight: &Fight| match state.head.contests.0.get(&fight.path) {
            Some(contest) if contest.is_announced => Some(fight.until),
            _ => (!fight.kept.is_empty()).then_some(FOREVER),
        };
        Self {
            sort_key: sort_key(&[&key.kind, &key.name, &key.scope]),
            managers: lines.join("\n"),
            tags,
            is_forgotten: state.is_vacant(),
            is_blocked: refused.count() > 0
                || entries().any(|entry| entry.standing.unmet.is_some_and(Reason::is_blocked)),
            is_overridden: state.head.managers.iter().any(|manager| !manager.overrides.is_empty()),
            held_until: state.head.holds.iter().map(|hold| hold.until).max(),
            fighting_until: fights.iter().map(|fight| fight.until).max(),
            due_at: fights.iter().filter_map(end_of).chain(state.head.holds.iter().map(|hold| hold.until)).min(),
            in_flight_since: writes()
                .filter(|write| matches!(write.stage, Stage::Accepted { .. }))
                .map(|write| write.since)
                .min(),
        }
    }
}

#[derive(Default)]
pub struct Search {
    /// Each is in the kind, the name or the scope, in any case.
    pub words: Vec<String>,
    /// Also what was deleted or forgotten.
    pub has_gone: bool,
}

pub struct ListQuery {
    pub search: Search,
    pub reach: Reach,
    pub selector: Selector,
    pub condition: Option<Condition>,
    pub now: Time,
    /// With [`Condition::InFlight`], the latest time at which the write was first handed out.
    pub in_flight_before: Time,
    pub after: Option<(String, Uuid)>,
    pub limit: usize,
}

pub struct ListedResource {
    pub key: ResourceKey,
    pub position: (String, Uuid),
    pub managers: Vec<String>,
    /// Each with its manager.
    pub sets: Vec<(String, String)>,
    pub conditions: Vec<Condition>,
    pub updated_at: Time,
    pub is_gone: bool,
}

const COLUMNS: &str = "scope, kind, name, sort_key, id, managers, updated_at, is_forgotten, is_blocked, is_overridden, held_until, fighting_until, in_flight_since";

impl ListQuery {
    fn tags(&self) -> Vec<i64> {
        let Selector { kind, scope, name, manager } = &self.selector;
        let is_name_alone = kind.is_empty() && !name.is_empty() && !name.ends_with('*');
        let manager = (!manager.is_empty()).then(|| tags::tag("manager", manager));
        [scope.as_ref().map(|scope| tags::tag("scope", scope)), manager, is_name_alone.then(|| tags::tag("name", name))]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The conditions that an index in the order of the list can serve.
    fn push_ordered_conditions(&self, sql: &mut QueryBuilder<Postgres>) {
        let Selector { kind, name, .. } = &self.selector;
        match self.condition {
            None if self.search.has_gone => sql.push("true"),
            None => sql.push("NOT is_forgotten"),
            Some(Condition::Blocked) => sql.push("is_blocked"),
            Some(Condition::Overridden) => sql.push("is_overridden"),
            Some(Condition::Held) => sql.push("held_until > ").push_bind(self.now),
            Some(Condition::Fighting) => sql.push("fighting_until > ").push_bind(self.now),
            Some(Condition::Fought(since)) => {
                sql.push("fighting_until IS NOT NULL AND (due_at IS NOT NULL OR fighting_until > ");
                sql.push_bind(since.min(self.now)).push(")")
            }
            Some(Condition::InFlight) => sql.push("in_flight_since <= ").push_bind(self.in_flight_before),
        };
        self.reach.push_condition(true, sql);
        for word in &self.search.words {
            sql.push(" AND strpos(lower(kind || ' ' || name || ' ' || scope), lower(")
                .push_bind(word.clone())
                .push(")) > 0");
        }
        let start_of_name = name.trim_end_matches('*');
        if !kind.is_empty() {
            let start = sort_key(&[kind, start_of_name]);
            sql.push(" AND sort_key >= ")
                .push_bind(start.clone())
                .push(" AND sort_key <= ")
                .push_bind(format!("{start}{}", char::MAX));
        } else if !start_of_name.is_empty() && name.ends_with('*') {
            sql.push(" AND starts_with(name, ").push_bind(start_of_name.to_owned()).push(")");
        }
        if let Some((sort_key, id)) = &self.after {
            sql.push(" AND (sort_key, id) > (").push_bind(sort_key.clone()).push(", ").push_bind(*id).push(")");
        }
    }
}

impl Store {
    pub async fn managers_of(
        &self,
        ids: impl Iterator<Item = ResourceId>,
    ) -> Result<Vec<(ResourceId, Vec<String>)>, StoreError> {
        let query = sqlx::query("SELECT id, managers FROM fieldwarden.resources WHERE id = ANY($1)");
        let rows = self.fetch(query.bind(Vec::from_iter(ids.map(|id| id.0)))).await?;
        let managers = |lines: &str| lines.lines().filter(|line| !line.contains('\t')).map(str::to_owned).collect();
        rows.iter().map(|row| Ok((ResourceId(row.try_get(0)?), managers(row.try_get(1)?)))).collect()
    }

    /// Resources that may match, in order; fewer than `limit` only if there are no more.
    ///
    /// The planner cannot know how rare a tag is, and either wrong guess reads the whole table.
    /// So some rows are tried in order, which finds a common tag, and then the index, for a rare one.
    pub async fn list_candidates(&self, query: &ListQuery) -> Result<Vec<ListedResource>, StoreError> {
        let (tags, limit) = (query.tags(), query.limit as i64);
        let mut in_order = QueryBuilder::new(format!(
            "SELECT {COLUMNS} FROM (SELECT {COLUMNS}, tags FROM fieldwarden.resources WHERE "
        ));
        query.push_ordered_conditions(&mut in_order);
        in_order.push(" ORDER BY sort_key, id LIMIT ").push_bind(if tags.is_empty() {
            limit
        } else {
            ROWS_TRIED_IN_ORDER.max(limit)
        });
        in_order
            .push(") tried WHERE tags @> ")
            .push_bind(tags.clone())
            .push(" ORDER BY sort_key, id LIMIT ")
            .push_bind(limit);
        let mut rows = self.fetch(in_order.build()).await?;
        if rows.len() < query.limit && !tags.is_empty() && self.has_untried_rows(query).await? {
            let mut by_tag =
                QueryBuilder::new(format!("SELECT {COLUMNS} FROM (SELECT * FROM fieldwarden.resources WHERE tags @> "));
            by_tag.push_bind(tags).push(" OFFSET 0) tagged WHERE ");
            query.push_ordered_conditions(&mut by_tag);
            by_tag.push(" ORDER BY sort_key, id LIMIT ").push_bind(limit);
            rows = self.fetch(by_tag.build()).await?;
        }
        Ok(rows.iter().map(|row| listed(row, query.now)).collect::<Result<_, _>>()?)
    }

    async fn has_untried_rows(&self, query: &ListQuery) -> Result<bool, StoreError> {
        let mut beyond = QueryBuilder::new("SELECT FROM fieldwarden.resources WHERE ");
        query.push_ordered_conditions(&mut beyond);
        beyond.push(" ORDER BY sort_key, id LIMIT 1 OFFSET ").push_bind(ROWS_TRIED_IN_ORDER);
        Ok(!self.fetch(beyond.build()).await?.is_empty())
    }

    /// How many resources `selector` matches, whatever its manager, and whether any at all is in its scope.
    pub async fn count_selected(
        &self,
        Selector { kind, scope, name, .. }: &Selector,
    ) -> Result<(i64, bool), StoreError> {
        const COUNT: &str = "
            SELECT count(*) FILTER (WHERE NOT is_forgotten AND $1 IN ('', kind) AND ($2 IN ('', name) OR name ^@ $3)), count(*) > 0
            FROM fieldwarden.resources WHERE scope = coalesce($4, scope)";
        let count = sqlx::query(COUNT)
            .bind(kind.as_str())
            .bind(name.as_str())
            .bind(name.strip_suffix('*'))
            .bind(scope.as_deref());
        let row = self.session().await?.fetch_one(count).await?;
        Ok((row.try_get(0)?, row.try_get(1)?))
    }

    /// Some of the resources of which a hold or a fight has run out, without the history saying so. Rows of earlier
    /// releases have only `held_until`.
    pub async fn with_expiries(&self, now: Time) -> Result<Vec<ResourceKey>, StoreError> {
        let expired = sqlx::query(
            "(SELECT scope, kind, name FROM fieldwarden.resources WHERE held_until <= $1 LIMIT 500)
            UNION (SELECT scope, kind, name FROM fieldwarden.resources WHERE due_at <= $1 LIMIT 500)",
        );
        Ok(self.fetch(expired.bind(now)).await?.iter().map(resource_key).collect::<Result<_, _>>()?)
    }

    /// Resources whose names sort near `key`, or that have its name under another kind.
    pub async fn neighbours(&self, key: &ResourceKey) -> Result<Vec<ResourceKey>, StoreError> {
        const NEAR: &str = "
            (SELECT scope, kind, name FROM fieldwarden.resources WHERE sort_key >= $1 AND NOT is_forgotten ORDER BY sort_key LIMIT 300)
            UNION (SELECT scope, kind, name FROM fieldwarden.resources WHERE sort_key < $1 AND NOT is_forgotten ORDER BY sort_key DESC LIMIT 300)
            UNION (SELECT scope, kind, name FROM (SELECT * FROM fieldwarden.resources WHERE tags @> $2 OFFSET 0) named WHERE NOT is_forgotten LIMIT 20)";
        let query = sqlx::query(NEAR).bind(sort_key(&[&key.kind, &key.name])).bind([tags::tag("name", &key.name)]);
        Ok(self.fetch(query).await?.iter().map(resource_key).collect::<Result<_, _>>()?)
    }
}

pub(super) fn resource_key(row: &PgRow) -> sqlx::Result<ResourceKey> {
    let text = |column| row.try_get::<&str, _>(column).map(Text::from);
    Ok(ResourceKey { scope: text("scope")?, kind: text("kind")?, name: text("name")? })
}

fn listed(row: &PgRow, now: Time) -> sqlx::Result<ListedResource> {
    let time = |column| row.try_get::<Option<Time>, _>(column);
    let conditions = [
        (Condition::Blocked, row.try_get("is_blocked")?),
        (Condition::Fighting, time("fighting_until")?.is_some_and(|until| now < until)),
        (Condition::Held, time("held_until")?.is_some_and(|until| now < until)),
        (Condition::Overridden, row.try_get("is_overridden")?),
        (Condition::InFlight, time("in_flight_since")?.is_some()),
    ];
    Ok(ListedResource {
        key: resource_key(row)?,
        position: (row.try_get("sort_key")?, row.try_get("id")?),
        managers: row
            .try_get::<&str, _>("managers")?
            .lines()
            .filter(|line| !line.contains('\t'))
            .map(str::to_owned)
            .collect(),
        sets: row
            .try_get::<&str, _>("managers")?
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .map(|(manager, set)| (manager.to_owned(), set.to_owned()))
            .collect(),
        conditions: conditions.into_iter().filter(|(_, applies)| *applies).map(|(condition, _)| condition).collect(),
        updated_at: row.try_get("updated_at")?,
        is_gone: row.try_get("is_forgotten")?,
    })
}
