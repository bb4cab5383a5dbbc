//! Who owns each field, since when, and who else wants it. It needs only the stored state, so it
//! answers for a past state just as for the present one.

use uuid::Uuid;

use crate::document::{Path, Text, Value};
use crate::engine::model::{
    Aftermath, Entry, Field, FieldValue, Hold, Holds, OverrideInForce, Owner, Reason, Removal, Stage, State, Time,
    Want, annotation_of, owners,
};

/// All that is known about one field.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldBlame {
    pub path: Path,
    /// What live last showed.
    pub value: Option<Value>,
    pub writer: Text,
    pub user: Text,
    pub written_at: Option<Time>,
    pub owners: Vec<(Owner, Time)>,
    pub wishes: Vec<ManagersWish>,
    pub writes: Vec<UnfinishedWrite>,
}

/// What one manager wants for a field.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ManagersWish {
    pub manager: Text,
    /// `None` if it wants the field dropped.
    pub value: Option<Value>,
    /// Why it could not have it when it last asked.
    pub unmet: Option<Reason>,
    pub rule: Text,
    pub annotation: Text,
    pub fight_until: Option<Time>,
    /// For a writer that does not ask: since when it has been kept from the value.
    pub kept_since: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnfinishedWrite {
    pub manager: Text,
    pub decision_id: Option<Uuid>,
    /// `None` for a removal.
    pub value: Option<Value>,
    pub since: Time,
    /// Set if the target has accepted it: when it stops being awaited.
    pub accepted_until: Option<Time>,
}

/// The declared fields, unfinished writes and observed changes, in the order of their paths.
pub fn fields(state: &State, pauses: &[Hold], now: Time) -> Vec<FieldBlame> {
    let holds = Holds::new(state.head.holds.iter().filter(|hold| hold.is_active(now)));
    let mut fields: Vec<_> = state.fields.iter().map(|field| blame_field(state, field, &holds, now)).collect();
    fields.retain(|field| !field.wishes.is_empty() || !field.writes.is_empty());
    let observed = state.head.observed.fields.iter().filter(|field| !field.path.is_root()).filter_map(|field| {
        let (latest, hold) = (field.values.first()?, holds.over(&field.path).map(|(_, hold)| hold));
        Some(FieldBlame {
            path: field.path.clone(),
            value: latest.shown.clone(),
            writer: latest.writer.clone(),
            user: latest.user.clone(),
            written_at: Some(field.changed_at),
            owners: owners::of_field(&Field::default(), hold),
            wishes: Vec::new(),
            writes: Vec::new(),
        })
    });
    fields.extend(observed);
    let is_kept = |want: &&Want| {
        let obstacles = if want.is_paused { pauses } else { &state.head.holds };
        want.reason != Reason::Held || obstacles.iter().any(|hold| hold.is_active(now) && hold.touches(&want.path))
    };
    fields.extend(state.head.observed.wants.iter().filter(is_kept).map(|want| of_want(want, &holds)));
    fields.sort_by_cached_key(|field| field.path.to_string());
    fields.dedup_by(|later, first| later.path == first.path && first.take_in(later));
    fields
}

impl FieldBlame {
    /// Adds what another record of the same field knows.
    fn take_in(&mut self, other: &mut Self) -> bool {
        if self.written_at.is_none() && other.written_at.is_some() && self.value == other.value {
            (self.writer, self.user, self.written_at) = (other.writer.clone(), other.user.clone(), other.written_at);
        }
        self.wishes.append(&mut other.wishes);
        true
    }
}

fn of_want(want: &Want, holds: &Holds<'_>) -> FieldBlame {
    let [value, wanted] = want.values.clone();
    let wish = ManagersWish {
        manager: want.writer.clone(),
        value: wanted,
        unmet: Some(want.reason),
        rule: want.rule.clone(),
        kept_since: Some(want.since),
        ..ManagersWish::default()
    };
    let owners = owners::of_field(&Field::default(), holds.over(&want.path).map(|(_, hold)| hold));
    FieldBlame { path: want.path.clone(), value, owners, wishes: vec![wish], ..FieldBlame::default() }
}

fn blame_field(state: &State, field: &Field, holds: &Holds<'_>, now: Time) -> FieldBlame {
    let fight_until = |manager: &str| state.head.contests.set_backs(&field.path, manager)?.fight_until(now);
    let wish = |entry: &Entry| ManagersWish {
        manager: entry.manager.clone(),
        value: entry.declared().map(FieldValue::shown),
        unmet: entry.standing.unmet,
        rule: entry.standing.rule.clone(),
        annotation: override_of(state, entry, &field.path)
            .map(|in_force| in_force.annotation.clone())
            .unwrap_or_default(),
        fight_until: fight_until(&entry.manager).filter(|_| entry.standing.unmet.is_none_or(|why| !why.gives_way())),
        kept_since: None,
    };
    let is_wish =
        |entry: &&Entry| entry.is_dropping() || entry.declared().is_some_and(|wish| *wish != FieldValue::EmptyList);
    // A removal by rule is worth showing while it does not stick.
    let is_troubled = |removal: &&Removal| {
        let has_entry = field.entry(&removal.manager).is_some_and(|entry| is_wish(&entry));
        !has_entry && (matches!(removal.aftermath, Aftermath::Ignored(_)) || fight_until(&removal.manager).is_some())
    };
    let removals = field.removals.iter().filter(is_troubled).map(|removal| ManagersWish {
        manager: removal.manager.clone(),
        unmet: Some(Reason::MustBeAbsent),
        fight_until: fight_until(&removal.manager),
        ..ManagersWish::default()
    });
    let unfinished = field.writes.iter().filter(|write| write.is_open()).map(|write| UnfinishedWrite {
        manager: write.manager.clone(),
        decision_id: write.patches.last().copied(),
        value: write.value.as_ref().map(FieldValue::shown),
        since: write.since,
        accepted_until: if let Stage::Accepted { until } = write.stage { Some(until) } else { None },
    });
    FieldBlame {
        path: field.path.clone(),
        value: field.seen.as_ref().map(FieldValue::shown),
        writer: field.writer.clone(),
        user: field.user.clone(),
        written_at: field.written_at,
        owners: owners::of_field(field, holds.over(&field.path).map(|(_, hold)| hold)),
        wishes: field.entries.iter().filter(is_wish).map(wish).chain(removals).collect(),
        writes: unfinished.collect(),
    }
}

fn override_of<'s>(state: &'s State, entry: &Entry, path: &Path) -> Option<&'s OverrideInForce> {
    annotation_of(&state.head.manager(&entry.manager)?.overrides, path)
}
