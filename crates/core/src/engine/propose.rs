//! What may this manager write?

use crate::engine::decide::{outcome_of, settle};
use crate::engine::model::{Commit, Decision, EngineError, Environment, Proposal, State};
use crate::engine::read::{Incarnation, Reading, Tree, catch_up, check_uid, overrides, read_queues, reshape};
use crate::engine::{answer, record};
use crate::policy::Policy;
use crate::policy::expression::within_budget;

/// A decision, and what must be stored before it is handed out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decided {
    pub decision: Decision,
    /// `None` if nothing has changed, or the proposal only validates.
    pub commit: Option<Commit>,
}

/// Decides a proposal.
pub fn propose(
    state: &State,
    policy: &Policy,
    proposal: &Proposal,
    environment: Environment<'_>,
) -> Result<Decided, EngineError> {
    check(state, proposal)?;
    let mut decided = within_budget(|| decide(state, policy, proposal, environment))??;
    if proposal.validate_only {
        (decided.decision.id, decided.commit) = (None, None);
    }
    Ok(decided)
}

fn check(state: &State, proposal: &Proposal) -> Result<(), EngineError> {
    if !proposal.is_edit && !proposal.remove.is_empty() {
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

fn decide(
    stored: &State,
    policy: &Policy,
    proposal: &Proposal,
    environment: Environment<'_>,
) -> Result<Decided, EngineError> {
    let stored = reshape::for_policy(stored, policy, environment);
    let uid = proposal.live.as_ref().map(|_| proposal.uid.clone()).unwrap_or_default();
    let (restarted, mut events) = match check_uid(&stored, &uid, &proposal.manager) {
        Incarnation::Same => (None, Vec::new()),
        Incarnation::New(state, event) => (Some(state), vec![event]),
        Incarnation::Replaced => {
            return Ok(Decided { decision: answer::of_replaced_resource(policy, proposal), commit: None });
        }
    };
    let state = restarted.as_deref().unwrap_or(&stored);
    let mut head = state.head.clone();
    if !uid.is_empty() {
        head.uid = uid;
    }

    let overridden = overrides::apply(policy, environment, proposal);
    let variables = &overridden.variables;
    let mut tree = Tree::new(policy, environment, proposal.live.as_ref(), state.fields.len());
    tree.declare(&variables.desired);
    tree.remember(&state.fields);
    tree.mark_removed(&proposal.remove);
    tree.survey();
    tree.mark_derived_secrets();
    tree.mark_holds(&state.head.holds, &proposal.manager);
    read_queues(&mut tree, variables);
    events.extend(catch_up(&mut tree, &mut head));

    let reading =
        Reading::new(&tree, variables, head.manager(&proposal.manager).is_some_and(|manager| manager.has_adopted));
    let verdicts = settle(&reading);
    let outcome = outcome_of(&reading, &verdicts);
    let recorded = record::record(&reading, &verdicts, outcome, head, &overridden.in_force)?;
    let mut decision = answer::decision(&reading, &verdicts, outcome, &recorded, &overridden);
    let commit = record::commit(&reading, &stored, recorded, &mut decision, events);
    Ok(Decided { decision, commit })
}
