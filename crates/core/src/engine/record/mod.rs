//! Works out the new state and its events. Nothing is stored unless something changed.

mod entries;
mod flips;
mod history;
mod leaving;
mod recorded;
mod tidy;
mod writes;

use std::sync::Arc;

use foldhash::HashSet;

pub use history::commit;
pub use recorded::Recorded;
pub use tidy::tidy;

use super::read::{Sharing, latest_deployment};
use crate::document::Text;
use crate::engine::decide::Verdicts;
use crate::engine::model::{EngineError, Field, MAX_MANAGERS, Outcome, Purpose, Stage};
use crate::engine::read::{Reading, View};

/// A manager that serves one resource from more sources than this forgets the oldest.
const MOST_SOURCES: usize = 8;

pub fn state(
    reading: &Reading<'_>,
    verdicts: &Verdicts<'_>,
    outcome: Outcome,
    next: &View,
) -> Result<Recorded, EngineError> {
    let (tree, proposal) = (&reading.tree, reading.proposal);
    let head = reading.head.clone();
    let fields = tree.ids().map(|id| tree[id].field.clone()).collect();
    let mut recorded = Recorded {
        head,
        fields,
        patch_id: None,
        is_resend: false,
        retried: HashSet::default(),
        news: Vec::new(),
        flipping: Vec::new(),
        has_new_overrides: false,
    };
    if outcome == Outcome::Rejected {
        entries::record_lost_claims(reading, verdicts, &mut recorded);
        return Ok(recorded);
    }
    let is_declaring = reading.declarer.is_some() && !verdicts.is_about_resource;
    if is_declaring {
        entries::record(reading, verdicts, &mut recorded);
        leaving::take_back_deletion(reading, &mut recorded);
    }
    writes::record(reading, verdicts, next, &mut recorded);
    keep_hidden_values(reading, verdicts, &mut recorded);
    if outcome == Outcome::Create {
        recorded.head.uid = Text::default();
    }

    note_manager(reading, is_declaring, &mut recorded)?;
    if is_declaring && !proposal.is_leaving() {
        flips::record(reading, &mut recorded);
    }
    if let Some((Sharing::OtherSet(_), custody)) = reading.sharing.as_ref().zip(proposal.custody.as_ref()) {
        recorded.head.manager_mut(&proposal.manager).sets.retain(|set| *set != custody.set);
    } else if proposal.is_leaving() && outcome == Outcome::NoChange {
        leaving::forget_manager(reading, &mut recorded);
    }
    Ok(recorded)
}

fn keep_hidden_values(reading: &Reading<'_>, verdicts: &Verdicts<'_>, recorded: &mut Recorded) {
    let tree = &reading.tree;
    for (id, field) in recorded.fields.iter_mut().enumerate().filter(|_| tree.policy.has_hidden) {
        let sent = verdicts.by_site[id].as_ref().and_then(|verdict| verdict.effect.as_ref()?.value());
        field.iter_mut().for_each(|field| tree.keep_needed_values(id, field, sent));
    }
}

fn note_manager(reading: &Reading<'_>, is_declaring: bool, recorded: &mut Recorded) -> Result<(), EngineError> {
    let (proposal, in_force) = (reading.proposal, reading.inputs.overridden.in_force.as_slice());
    let source = proposal.source.as_ref().filter(|source| source.generation != 0);
    if !is_declaring && source.is_none() {
        return Ok(());
    }
    make_room(recorded, &proposal.manager)?;
    let manager = recorded.head.manager_mut(&proposal.manager);
    if let Some(source) = source {
        match manager.generations.iter_mut().find(|(identity, _)| identity == source.identity()) {
            Some((_, generation)) => *generation = source.generation,
            None => manager.generations.insert(0, (source.identity().clone(), source.generation)),
        }
        manager.generations.truncate(MOST_SOURCES);
    }
    if let Some(custody) = proposal.custody.as_ref().filter(|_| is_declaring && !proposal.is_leaving()) {
        if !manager.has_adopted && !manager.has_created {
            manager.deployed_at = Some(latest_deployment(&reading.tree, custody, &proposal.manager));
        }
        if !custody.set.is_empty() && !manager.sets.contains(&custody.set) {
            manager.sets.push(custody.set.clone());
        }
    }
    if is_declaring {
        manager.has_adopted |= reading.tree.exists();
        recorded.has_new_overrides = manager.overrides != in_force;
        manager.overrides = in_force.to_vec();
    }
    Ok(())
}

/// At the limit, a manager that declares nothing is forgotten to make room for a new one.
fn make_room(recorded: &mut Recorded, newcomer: &str) -> Result<(), EngineError> {
    if recorded.head.managers.len() < MAX_MANAGERS || recorded.head.manager(newcomer).is_some() {
        return Ok(());
    }
    let entries = recorded.fields.iter().flatten().flat_map(|field| &field.entries);
    let active: HashSet<_> = entries.filter(|entry| entry.is_active()).map(|entry| entry.manager.clone()).collect();
    let idle = recorded
        .head
        .managers
        .iter()
        .position(|manager| !active.contains(&manager.name))
        .ok_or(EngineError::TooManyManagers)?;
    let idle = recorded.head.managers.remove(idle).name;
    let is_named = |field: &Field| {
        field.entry(&idle).is_some()
            || field.removal(&idle).is_some()
            || field.writes.iter().any(|write| write.manager == idle)
    };
    for field in recorded.fields.iter_mut().flatten().filter(|field| is_named(field)) {
        let field = Arc::make_mut(field);
        field.entries.retain(|entry| entry.manager != idle);
        field.removals.retain(|removal| removal.manager != idle);
        // Others still have to know of a write that a read may not show, until its time is up.
        field.writes.retain(|write| write.manager != idle || write.stage != Stage::Unconfirmed);
        field
            .writes
            .iter_mut()
            .filter(|write| write.manager == idle)
            .for_each(|write| write.purpose = Purpose::Incidental);
    }
    Ok(())
}
