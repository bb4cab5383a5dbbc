//! The decision model: `(state, policy, request, now) -> (decision, state, events)`.
//!
//! It reads no clock and stores nothing. [`propose`] runs the five steps of docs/concepts.md:
//!
//! 1. `catch_up` learns what has landed and what others have changed.
//! 2. `overrides` applies annotations to `desired`.
//! 3. `decide` gives each field a verdict; `decide::table` is the table of results.
//! 4. `complete` adds what `range`, `follows` and `oneOf` need. `settle` repeats 3 and 4 for `next`.
//! 5. `record` says what to store.
//!
//! Then `patch` writes the patch, and `report` and `explain` the reasons.

mod answer;
mod attribution;
pub mod blame;
mod catch_up;
mod complete;
mod confirm;
mod decide;
mod event;
mod explain;
mod facts;
pub mod intervene;
mod landing;
mod overrides;
mod patch;
mod record;
mod report;
mod request;
mod reshape;
mod round;
mod secret;
mod settle;
mod state;
mod tree;
mod verdict;

pub use answer::{Action, Decision, FieldDecision, Outcome, Owner, OwnerBasis, Reason, Warning, WarningCode};
pub use confirm::confirm;
pub use event::{Change, Commit, Event, EventKind};
pub use explain::time as format_time;
pub use request::{Confirmation, EngineError, MAX_MANAGERS, Occasion, Proposal, ResourceKey, Source, WriteResult};
pub use secret::{Digest, DigestKey, REDACTED};
pub use state::{
    Entry, Field, Head, Hold, Manager, OpenPatch, OverrideInForce, Purpose, Refusal, Rewrite, Stage, Standing, State,
    Wish, Write,
};

use crate::policy::Policy;
use crate::policy::expression::within_budget;
use catch_up::Incarnation;
use round::Case;
use tree::Tree;

pub type Time = chrono::DateTime<chrono::Utc>;

/// The end of a pause that has none.
pub const FOREVER: Time = Time::MAX_UTC;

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
    occasion: Occasion<'_>,
) -> Result<Decided, EngineError> {
    check(state, proposal)?;
    let mut decided = within_budget(|| decide(state, policy, proposal, occasion))??;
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
    occasion: Occasion<'_>,
) -> Result<Decided, EngineError> {
    let stored = reshape::for_policy(stored, policy, occasion);
    let uid = proposal.live.as_ref().map(|_| proposal.uid.clone()).unwrap_or_default();
    let (restarted, mut events) = match catch_up::check_uid(&stored, &uid, &proposal.manager) {
        Incarnation::Same => (None, Vec::new()),
        Incarnation::New(state, event) => (Some(state), vec![event]),
        Incarnation::Replaced => {
            return Ok(Decided { decision: report::of_replaced_resource(policy, proposal), commit: None });
        }
    };
    let state = restarted.as_deref().unwrap_or(&stored);
    let mut head = state.head.clone();
    if !uid.is_empty() {
        head.uid = uid;
    }

    let overridden = overrides::apply(policy, occasion, proposal);
    let facts = &overridden.facts;
    let mut tree = Tree::new(policy, occasion, proposal.live.as_ref(), state.fields.len());
    tree.declare(&facts.desired);
    tree.remember(&state.fields);
    tree.mark_removed(&proposal.remove);
    tree.survey();
    tree.mark_derived_secrets();
    tree.mark_holds(&state.head.holds, &proposal.manager);
    catch_up::read_queues(&mut tree, facts);
    events.extend(catch_up::catch_up(&mut tree, &mut head));

    let case = Case::new(&tree, facts, head.manager(&proposal.manager).is_some_and(|manager| manager.has_adopted));
    let findings = settle::settle(&case);
    let outcome = report::outcome(&case, &findings);
    let recorded = record::record(&case, &findings, outcome, head, &overridden.in_force)?;
    let mut decision = report::decision(&case, &findings, outcome, &recorded, &overridden);
    let commit = record::commit(&case, &stored, recorded, &mut decision, events);
    Ok(Decided { decision, commit })
}
