//! What a target's calls demand: one update group at a time, its own spelling, no missing member where that means "no change", and a
//! deletion only of what is nobody else's.

use fieldwarden_core::engine::{Intent, Outcome, Proposal, Reason};
use rand::rngs::StdRng;

use super::ensure;
use super::generate::pick;
use super::oracle::{self, Impact};
use super::progress::calm;
use super::world::{Checked, Step, World};

pub fn a_patch_is_for_one_group(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let (policy, decision) = (world.policy(), world.decide(&step.proposal).decision);
    let sent =
        oracle::sent(&decision).filter(|field| field.reason != Reason::Adjusted && decision.outcome == Outcome::Update);
    for field in sent {
        let group = policy
            .update_groups
            .iter()
            .find(|group| group.paths.iter().any(|path| path.covers(&oracle::identity(policy, &field.path))));
        // What is in something new goes with it.
        let is_carried = oracle::member(&field.path) == "obj"
            && world.recipe.has("whole")
            && step.read.live.as_ref().and_then(|live| live.get("obj")).is_none_or(|obj| !obj.is_container());
        ensure(group.map_or("", |group| &group.name) == decision.update_group || is_carried, || {
            format!("{} is sent in the group {:?}", field.path, decision.update_group)
        })?;
    }
    Ok(())
}

pub fn what_must_be_cleared_never_goes_missing(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let Some(Impact { before, after, changed }) = Impact::of(world, step, &world.decide(&step.proposal).decision)
    else {
        return Ok(());
    };
    for path in world
        .policy()
        .fields
        .iter()
        .filter(|field| field.clear_with.is_some())
        .filter_map(|field| field.pattern.as_path())
    {
        let member = oracle::member(&path);
        let is_replaced = after.get(member).is_some_and(|value| value.is_number());
        let is_lost = before.at(&path).is_some_and(|value| !value.is_null()) && after.at(&path).is_none();
        ensure(!is_lost || is_replaced || changed.iter().all(|changed| oracle::member(changed) != member), || {
            format!("{path} goes missing")
        })?;
    }
    Ok(())
}

pub fn a_member_keeps_the_spelling_of_live(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let patch = world.decide(&step.proposal).decision.patch.unwrap_or_default().to_string();
    let is_in_live = step.read.live.as_ref().and_then(|live| live.get("obj")?.get("x")).is_some_and(|x| !x.is_null());
    ensure(!is_in_live || !patch.contains('X'), || "x is sent as X".to_owned())
}

pub fn only_what_is_nobody_elses_is_deleted(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let (state, manager) = (&world.broker.state, &step.proposal.manager);
    let outcome = |proposal: Proposal| world.decide(&proposal).decision.outcome;
    let [leaving, deleting] = [Intent::Leave, Intent::Delete]
        .map(|intent| outcome(Proposal { intent, remove: Vec::new(), ..step.proposal.clone() }));
    let updating = outcome(Proposal { update_only: true, ..step.proposal.clone() });
    ensure(![leaving, deleting, updating].contains(&Outcome::Create) && leaving != Outcome::Delete, || {
        format!("leaving gives {leaving}, deleting {deleting}, and only updating {updating}")
    })?;
    let mut declarers = state.fields.iter().flat_map(|field| &field.entries).filter(|entry| entry.declared().is_some());
    let mut holds = state.head.holds.iter().filter(|hold| hold.is_active(world.broker.now));
    let is_shared =
        declarers.any(|entry| entry.manager != *manager) || holds.any(|hold| hold.holder.as_ref() != Some(manager));
    ensure(deleting != Outcome::Delete || !is_shared, || {
        "it is deleted although another manager has a part in it".to_owned()
    })
}

/// A finalizer that repeats its call is done or blocked in the end, and once it is done the manager has nothing left.
pub fn leaving_comes_to_an_end(world: &World, step: &Step, random: &mut StdRng) -> Checked {
    let ((mut world, mut step), mut summaries) = (calm(world, step), Vec::new());
    (step.proposal.intent, step.proposal.remove) = (pick(random, &[Intent::Leave, Intent::Delete]), Vec::new());
    for _ in 0..6 {
        let decision = world.retry(&step);
        let mut entries = world.broker.state.fields.iter().flat_map(|field| &field.entries);
        if decision.is_done {
            return ensure(entries.all(|entry| entry.manager != step.proposal.manager), || {
                "it is done, and has entries".to_owned()
            });
        }
        if decision.fields.iter().any(|field| field.is_blocked) && decision.patch.is_none()
            || decision.fields.iter().any(|field| field.message.contains("queued"))
        {
            return Ok(());
        }
        summaries.push(decision.summary);
        world.wait(world.policy().in_flight_for);
    }
    Err(format!("it is never done: {summaries:?}"))
}
