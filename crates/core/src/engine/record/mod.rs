//! Step 5: works out the new state and its events. Nothing is stored unless something changed.

mod entries;
mod history;
mod writes;

use std::sync::Arc;

use foldhash::HashSet;
use uuid::Uuid;

pub use history::commit;

use crate::document::Text;
use crate::engine::decide::Verdicts;
use crate::engine::model::{
    EngineError, Entry, Field, Head, MAX_MANAGERS, Outcome, OverrideInForce, Purpose, Stage, State, Time, Write,
};
use crate::engine::read::{Reading, SiteId, Tree};
use crate::policy::Policy;

/// A manager that serves one resource from more sources than this forgets the oldest.
const MOST_SOURCES: usize = 8;

/// The state after a decision.
pub struct Recorded {
    pub head: Head,
    /// The record of each site.
    pub fields: Vec<Option<Arc<Field>>>,
    /// The id of the patch, if there is one.
    pub patch_id: Option<Uuid>,
    /// The patch was handed out before, and never confirmed.
    pub is_resend: bool,
    /// The sites where what the caller declares, or how that fares, has changed.
    pub news: Vec<SiteId>,
    pub has_new_overrides: bool,
}

impl Recorded {
    pub fn entry(&self, id: SiteId, manager: &str) -> Option<&Entry> {
        self.fields[id].as_ref()?.entry(manager)
    }

    fn field_mut(&mut self, tree: &Tree<'_>, id: SiteId) -> &mut Field {
        let new = || Arc::new(Field { path: tree.path(id), ..Field::default() });
        Arc::make_mut(self.fields[id].get_or_insert_with(new))
    }
}

pub fn record(
    reading: &Reading<'_>,
    verdicts: &Verdicts<'_>,
    outcome: Outcome,
    head: Head,
    in_force: &[OverrideInForce],
) -> Result<Recorded, EngineError> {
    let (tree, proposal) = (reading.tree, reading.proposal);
    let fields = tree.ids().map(|id| tree[id].field.clone()).collect();
    let mut recorded =
        Recorded { head, fields, patch_id: None, is_resend: false, news: Vec::new(), has_new_overrides: false };
    if outcome == Outcome::Rejected {
        entries::record_lost_claims(reading, verdicts, &mut recorded);
        return Ok(recorded);
    }
    if !proposal.is_edit {
        entries::record(reading, verdicts, &mut recorded);
    }
    writes::record(reading, verdicts, &mut recorded);
    if outcome == Outcome::Create {
        recorded.head.uid = Text::default();
    }

    let source = proposal.source.as_ref().filter(|source| source.generation != 0);
    if proposal.is_edit && source.is_none() {
        return Ok(recorded);
    }
    make_room(&mut recorded, &proposal.manager)?;
    let manager = recorded.head.manager_mut(&proposal.manager);
    if let Some(source) = source {
        match manager.generations.iter_mut().find(|(identity, _)| identity == source.identity()) {
            Some((_, generation)) => *generation = source.generation,
            None => manager.generations.insert(0, (source.identity().clone(), source.generation)),
        }
        manager.generations.truncate(MOST_SOURCES);
    }
    if !proposal.is_edit {
        manager.has_adopted |= tree.exists();
        recorded.has_new_overrides = manager.overrides != in_force;
        manager.overrides = in_force.to_vec();
    }
    Ok(recorded)
}

/// At the limit, a manager that declares nothing is forgotten to make room for a new one.
fn make_room(recorded: &mut Recorded, newcomer: &str) -> Result<(), EngineError> {
    if recorded.head.managers.len() < MAX_MANAGERS || recorded.head.manager(newcomer).is_some() {
        return Ok(());
    }
    let entries = recorded.fields.iter().flatten().flat_map(|field| &field.entries);
    let active: HashSet<_> = entries
        .filter(|entry| entry.declared.is_some() || entry.is_dropping)
        .map(|entry| entry.manager.clone())
        .collect();
    let idle = recorded
        .head
        .managers
        .iter()
        .position(|manager| !active.contains(&manager.name))
        .ok_or(EngineError::TooManyManagers)?;
    let idle = recorded.head.managers.remove(idle).name;
    for field in recorded.fields.iter_mut().flatten().filter(|field| field.entry(&idle).is_some()) {
        Arc::make_mut(field).entries.retain(|entry| entry.manager != idle);
    }
    Ok(())
}

/// Forgets what time has ended. It is done only along with a real change, never for its own sake.
/// The patch that is being `handed_out` stays whole, however long ago it was first.
pub fn tidy(state: &mut State, policy: &Policy, now: Time, handed_out: Option<Uuid>) {
    let is_over = |write: &Write| match write.stage {
        Stage::Landed { until } | Stage::Presumed { until } => until <= now,
        // These wait for their manager's next proposal, however long that takes.
        _ if matches!(write.purpose, Purpose::Declared(_) | Purpose::Drop) => false,
        _ if handed_out.is_some_and(|id| write.patches.contains(&id)) => false,
        Stage::Accepted { until } => until <= now,
        Stage::Unconfirmed => write.since + policy.in_flight_for <= now,
    };
    let is_old = |at: &Time| *at + policy.fight.within <= now;
    let has_old =
        |entry: &Entry| entry.reverts.iter().any(is_old) || entry.fight_until.is_some_and(|until| until <= now);
    for field in
        state.fields.iter_mut().filter(|field| field.writes.iter().any(is_over) || field.entries.iter().any(has_old))
    {
        let field = Arc::make_mut(field);
        field.writes.retain(|write| !is_over(write) || field.path.is_root() && write.stage == Stage::Unconfirmed);
        for entry in &mut field.entries {
            entry.reverts.retain(|at| !is_old(at));
            entry.fight_until.take_if(|until| *until <= now);
        }
    }
    state.fields.retain(|field| !field.is_empty());
    state.head.holds.retain(|hold| hold.is_active(now));
    let open: HashSet<_> =
        state.fields.iter().flat_map(|field| &field.writes).flat_map(|write| &write.patches).collect();
    state.head.patches.retain(|patch| open.contains(&patch.id));
}
