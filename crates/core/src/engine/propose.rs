//! What may this manager write?

use super::learn::Incarnation;
use super::learn::rewound;
use super::model::VERSION_OF_THE_DELETED;
use crate::engine::decide::{outcome_of, settle};
use crate::engine::model::{Commit, Decision, EngineError, Environment, Intent, Outcome, Proposal, State};
use crate::engine::read::{Inputs, Reading};
use crate::engine::{Unread, answer, explain, record};
use crate::policy::Policy;
use crate::policy::expression::within_budget;

/// A decision, and what must be stored before it is handed out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decided {
    pub decision: Decision,
    /// `None` if nothing has changed, or the proposal only validates.
    pub commit: Option<Commit>,
    /// What could change in live without changing any of this.
    pub unread: Unread,
}

/// Decides a proposal. The caller must store the commit before it hands out the decision, and must decide again if
/// the state has changed meanwhile.
pub fn propose(
    state: &State,
    policy: &Policy,
    proposal: &Proposal,
    environment: Environment<'_>,
) -> Result<Decided, EngineError> {
    check(state, proposal)?;
    let version = proposal.live.as_ref().and_then(|live| policy.version_in(live));
    let rewinding = proposal.went_back.then(|| rewound(state, version.unwrap_or_default()));
    let from = rewinding.as_ref().map_or(state, |(rewound, _)| rewound);
    let mut decided = within_budget(|| {
        decide(&Inputs::new(from, policy, proposal, environment).noticing_deletion().starting_from_previous()?, version)
    })??;
    if let Some((state, event)) = rewinding {
        decided.commit.get_or_insert(Commit { state, events: Vec::new() }).events.insert(0, event);
    }
    if proposal.validate_only {
        (decided.decision.id, decided.commit) = (None, None);
    }
    Ok(decided)
}

fn check(state: &State, proposal: &Proposal) -> Result<(), EngineError> {
    if proposal.intent != Intent::Edit && !proposal.remove.is_empty() {
        return Err(EngineError::RemoveWithoutEdit);
    }
    let generations =
        state.head.manager(&proposal.manager).map(|manager| manager.generations.as_slice()).unwrap_or_default();
    let Some(source) = proposal.source.as_ref().filter(|source| source.generation != 0) else { return Ok(()) };
    match generations.iter().find(|(identity, _)| identity == source.identity()) {
        Some(&(_, known)) if source.generation < known => {
            Err(EngineError::OldGeneration { sent: source.generation, known })
        }
        _ => Ok(()),
    }
}

fn decide(inputs: &Inputs<'_>, version: Option<i64>) -> Result<Decided, EngineError> {
    let Environment { now, fresh_id, .. } = inputs.environment;
    let known = match inputs.incarnation {
        Incarnation::Replaced => VERSION_OF_THE_DELETED,
        Incarnation::New(..) => 0,
        Incarnation::Same => inputs.state().head.newest_version(&inputs.proposal.uid, now),
    };
    if known == VERSION_OF_THE_DELETED || (known != 0 && version.is_some_and(|version| version < known)) {
        let decision = answer::of_outdated_read(inputs.policy, inputs.proposal, known);
        return Ok(Decided { decision, commit: None, unread: Unread::default() });
    }
    let reading = &Reading::new(inputs)?;
    let verdicts = &settle(reading);
    let outcome = outcome_of(reading, verdicts);
    let next = &reading.after(&if outcome.has_patch() { verdicts.effects(&reading.tree) } else { Vec::new() });
    let recorded = &record::state(reading, verdicts, outcome, next)?;
    let is_fighting = |id| recorded.is_fighting(&reading.tree, id, &inputs.proposal.manager);
    let account = explain::account(reading, verdicts, outcome, &is_fighting, &recorded.flipping);
    let commit = record::commit(reading, outcome, recorded, &account, next);
    let id = recorded.patch_id.or(commit.as_ref().map(|_| fresh_id));
    let decision = Decision { id, ..answer::decision(reading, verdicts, outcome, account, recorded, next) };
    let is_at_rest = outcome == Outcome::NoChange && commit.is_none();
    Ok(Decided {
        decision,
        commit,
        unread: if is_at_rest { Unread::of(reading, verdicts, known) } else { Unread::default() },
    })
}
