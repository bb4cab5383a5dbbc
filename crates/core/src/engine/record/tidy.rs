//! Forgets what time has ended.

use std::sync::Arc;

use foldhash::HashSet;
use uuid::Uuid;

use crate::engine::model::{Entry, Field, Stage, State, Time, Write};
use crate::policy::Policy;

/// It is done only along with a real change, never for its own sake.
/// The patch that is being `handed_out` stays whole, however long ago it was first.
pub fn tidy(state: &mut State, policy: &Policy, now: Time, handed_out: Option<Uuid>) {
    let is_over = |field: &Field, write: &Write| match write.stage {
        Stage::Landed { until } | Stage::Presumed { until } | Stage::Failed { until } => until <= now,
        // These wait for their manager's next proposal, however long that takes, unless it has been released.
        _ if write.purpose.is_wish() && field.entry(&write.manager).is_none_or(Entry::is_active) => false,
        _ if handed_out.is_some_and(|id| write.patches.contains(&id)) => false,
        Stage::Accepted { until } => until <= now,
        Stage::Unconfirmed => write.since + policy.in_flight_for <= now,
    };
    let has_old = |field: &Field| field.removal_deadlines(policy.fight).any(|deadline| deadline <= now);
    let has_over = |field: &Field| field.writes.iter().any(|write| is_over(field, write));
    for field in state.fields.iter_mut().filter(|field| has_over(field) || has_old(field)) {
        let is_creation =
            |write: &Write| field.path.is_root() && write.value.is_some() && write.stage == Stage::Unconfirmed;
        let writes =
            field.writes.iter().filter(|write| !is_over(field, write) || is_creation(write)).cloned().collect();
        let field = Arc::make_mut(field);
        field.writes = writes;
        field.removals.retain(|removal| removal.remains().is_some() || now < removal.is_repeated_until(policy.fight));
    }
    state.forget_broken_failures();
    state.resolve_takeovers(now);
    state.fields.retain(|field| !field.is_empty());
    for field in state.fields.iter_mut().filter(|field| !field.kept.is_empty()) {
        let needed = Vec::from_iter(
            field.needed_values(policy.root().at(&field.path).may_be_restored()).map(|digest| digest.exact),
        );
        if field.kept.iter().any(|kept| !needed.contains(&kept.of)) {
            Arc::make_mut(field).kept.retain(|kept| needed.contains(&kept.of));
        }
    }
    state.head.blurred.forget_old(now);
    state.head.holds.retain(|hold| hold.is_active(now));
    state.forget_freed_wants();
    state.forget_old_contests(now, policy.fight);
    let open: HashSet<_> = state
        .fields
        .iter()
        .flat_map(|field| &field.writes)
        .filter(|write| !write.has_landed())
        .flat_map(|write| &write.patches)
        .collect();
    state.head.patches.retain(|patch| open.contains(&patch.id));
}
