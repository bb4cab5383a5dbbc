//! Laws 3 to 5: patches come to an end, and no change is lost on the way.

use fieldwarden_core::engine::Intent;
use std::collections::BTreeSet;

use chrono::TimeDelta;
use fieldwarden_core::document::{Path, Segment, Value};
use fieldwarden_core::engine::{
    Action, Blurred, Decision, FieldDecision, Outcome, Proposal, Reason, WarningCode, WriteResult,
};
use fieldwarden_core::policy::Mode;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use super::ensure;
use super::generate::{MANAGERS, vary_member};
use super::oracle::{self, member};
use super::target::{Deafness, differing_members};
use super::world::{Checked, Step, World};

/// The world once its accepted writes are done and its reads have caught up, and the same wish in it.
pub fn calm(world: &World, step: &Step) -> (World, Step) {
    let mut world = world.clone();
    while world.target.is_busy() {
        world.target.finish_one();
        world.wait(TimeDelta::seconds(30));
    }
    let step = world.again(step);
    (world, step)
}

/// The exceptions to law 3: the patch itself changes what applies to a list's items.
fn may_take_two_patches(world: &World, step: &Step, first: &Decision) -> bool {
    let is_kept_item =
        |field: &FieldDecision| field.reason == Reason::DriftKept && field.path.segments().iter().any(Segment::is_item);
    let is_scalar = step.read.live.as_ref().and_then(|live| live.get("items")).is_some_and(Value::is_number);
    let holds = &world.broker.state.head.holds;
    let mut own_holds = holds.iter().filter(|hold| hold.holder.as_ref() == Some(&step.proposal.manager));
    let holds_by_content = own_holds.any(|hold| match hold.paths[0].to_string().as_str() {
        "items[k=1]" => world.recipe.has("items: {list: positional}"),
        path => path == "items[1]" && hold.pins.is_empty(),
    });
    (is_scalar && first.fields.iter().any(is_kept_item)) || holds_by_content
}

pub fn an_applied_patch_leaves_nothing_to_send(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let (mut world, step) = calm(world, step);
    let (before, first) = (world.clone(), world.reconcile(&step));
    let again = world.propose(&world.again(&step));
    // An edit leaves no last-applied, so nothing can tell it that a value is in place although live does not show it.
    let is_unknowable =
        |path: &Path| world.policy().root().at(path).is_write_only() || world.target.deafness.concerns(member(path));
    // The other fields were decided for a `next` that the target did not bring about.
    let misled = |path: &Path| ["a", "size"].contains(&member(path)) && world.target.deafness.concerns(member(path));
    // The first patch can carry a value in flight along, and so end the wait for it.
    let was_waiting = |sent: &FieldDecision| {
        // An adjustment waits with the update group of its cause.
        let may_have_waited = |field: &FieldDecision| {
            field.path == sent.path || (sent.reason == Reason::Adjusted && world.recipe.has("updateGroups"))
        };
        first.fields.iter().any(|field| may_have_waited(field) && field.reason == Reason::Pending)
    };
    let is_excused = first.update_mask.iter().any(misled)
        || again.fields.iter().filter(|field| field.action != Action::None).all(was_waiting)
        || (step.is_edit() && again.update_mask.iter().any(is_unknowable))
        || may_take_two_patches(&before, &step, &first);
    ensure(again.patch.is_none() || is_excused, || {
        format!(
            "{} {}, then {} {}",
            first.summary,
            first.patch.clone().unwrap_or_default(),
            again.summary,
            again.patch.clone().unwrap()
        )
    })?;

    // Only the top-level members are sure to be the same field before and after.
    let is_ignored = |field: &&FieldDecision| {
        let is_asked =
            matches!(field.reason, Reason::Changed | Reason::DriftReverted | Reason::Dropped | Reason::MustBeAbsent);
        let [was, is] = [&before, &world].map(|world| world.target.document.as_ref()?.at(&field.path));
        let is_visible = !world.policy().root().at(&field.path).is_write_only() && field.live != field.next;
        is_asked && field.action != Action::None && field.path.segments().len() == 1 && is_visible && was == is
    };
    for field in first.fields.iter().filter(is_ignored).filter(|_| !step.is_edit()) {
        let is_reported =
            again.warnings.iter().any(|warning| warning.code == WarningCode::NotApplied && warning.path == field.path);
        // After a resend, the value may just as well be what the target made of the first try.
        let was_resent = before
            .broker
            .state
            .fields
            .iter()
            .any(|stored| stored.path == field.path && stored.writes.iter().any(|write| write.is_open()));
        let is_moot =
            again.fields.iter().any(|now| now.path == field.path && (now.rule != field.rule || now.is_blocked));
        let means_missing = world
            .policy()
            .root()
            .at(&field.path)
            .missing_means()
            .is_some_and(|default| field.live.as_ref() == Some(default));
        let has_condition = world.policy().root().at(&field.path).rules().any(|(_, rule)| rule.when.is_some());
        ensure(
            is_reported
                || was_resent
                || is_moot
                || means_missing
                || has_condition
                || again.outcome == Outcome::Rejected,
            || format!("the target ignored {}, but then {}", field.path, again.summary),
        )?;
    }
    Ok(())
}

pub fn fixed_wishes_come_to_rest(world: &World, step: &Step, random: &mut StdRng) -> Checked {
    let ((mut world, _), mut order, mut sent) = (calm(world, step), MANAGERS, Vec::new());
    for _ in 0..6 {
        world.wait(TimeDelta::hours(1));
        order.shuffle(random);
        let decisions = order.map(|manager| world.reconcile(&world.latest_wish(manager)));
        sent = decisions
            .into_iter()
            .filter(|decision| decision.patch.is_some())
            .map(|decision| decision.summary)
            .collect();
        if sent.is_empty() {
            break;
        }
    }
    ensure(sent.is_empty(), || format!("they still send {sent:?}"))
}

fn dropping_all(step: &Step) -> Step {
    let proposal =
        Proposal { manager: step.proposal.manager.clone(), desired: Value::empty_object(), ..Proposal::default() };
    Step { proposal, ..step.clone() }
}

/// Both worlds make `step` with a fresh read, and must then have the same target.
fn end_alike(mishap: &str, harmed: &World, unharmed: &World, step: &Step, except: &[&str]) -> Checked {
    let [mut harmed, mut unharmed] = [harmed.clone(), unharmed.clone()];
    let (retried, _) = (harmed.retry(step), unharmed.retry(step));
    // A mishap may leave one of them a group behind.
    for world in [&mut harmed, &mut unharmed] {
        for _ in 0..world.policy().update_groups.len() {
            world.wait(TimeDelta::minutes(1));
            world.retry(step);
        }
    }
    let (is, should_be) = (harmed.target.document, unharmed.target.document);
    let differing = differing_members(is.as_ref(), should_be.as_ref());
    ensure(differing.iter().all(|name| except.contains(&name.as_str())), || {
        format!(
            "after {mishap}: {} gives {}, not {}",
            retried.summary,
            is.unwrap_or_default(),
            should_be.unwrap_or_default()
        )
    })
}

pub fn a_lost_patch_is_sent_again(world: &World, step: &Step, random: &mut StdRng) -> Checked {
    let (world, step) = calm(world, step);
    let mut harmed = world.clone();
    let lost = harmed.propose(&step);
    if lost.patch.is_none() {
        return Ok(());
    }
    let resent = harmed.decide(&step.proposal);
    // A value that was adopted the first time, or a drop that an adjustment overtook, fares otherwise the second.
    let reasons = |decision: &Decision| Vec::from_iter(decision.fields.iter().map(|field| field.reason));
    let is_news = reasons(&resent.decision) != reasons(&lost) || reasons(&lost).contains(&Reason::Adjusted);
    let events = resent.commit.filter(|_| !is_news).map(|commit| commit.events).unwrap_or_default();
    // The operations of a JSON Patch may come in another order.
    let parts = |decision: &Decision| {
        let patch = decision.patch.clone().unwrap_or_default();
        let operations = patch.as_list().map(|operations| BTreeSet::from_iter(operations.iter().map(Value::to_string)));
        (operations.ok_or(patch), world.target.patched(world.target.document.as_ref(), decision))
    };
    ensure((parts(&resent.decision), resent.decision.id, events.len()) == (parts(&lost), lost.id, 0), || {
        format!("resent as {} {:?}, with the events {events:?}", resent.decision.summary, resent.decision.id)
    })?;

    // If the resend comes after an outside change, it is that change which a drop restores.
    let (mut disturbed, mut unharmed) = (harmed.clone(), world.clone());
    disturbed.disturb_what_is_sent(&lost, random);
    unharmed.target = disturbed.target.clone();
    let resent = disturbed.retry(&step);
    // Otherwise the change has made a write look landed, or has undone what the first try found in sync.
    let sent = |decision: &Decision| {
        Vec::from_iter(
            decision.fields.iter().filter(|field| field.action != Action::None).map(|field| field.path.clone()),
        )
    };
    // A write that was reported failed counts as landed only if a read shows all of it before the change.
    let has_failed = world.broker.state.fields.iter().flat_map(|field| &field.writes).any(|write| write.has_failed());
    let is_same_write =
        !has_failed && sent(&resent) == sent(&lost) && lost.fields.iter().all(|field| field.reason != Reason::InSync);
    if resent.patch == unharmed.retry(&step).patch && is_same_write {
        end_alike("a resend and a drop", &disturbed, &unharmed, &dropping_all(&step), &[])?;
    }

    // A failed write gives back what an earlier `force` took, so only a new `force` can bring that change.

    harmed.confirm(&step, &lost, WriteResult::Failed);
    let others = |world: &World| {
        oracle::claims(&world.broker.state).iter().filter(|(holder, ..)| **holder != step.proposal.manager).count()
    };
    let rests_on_force = !step.proposal.force && others(&harmed) > others(&world);
    if rests_on_force { Ok(()) } else { end_alike("a failed write", &harmed, &world, &step, &[]) }
}

/// The write lands, and nobody says so, or the manager's other replica says that it failed.
pub fn a_write_that_lands_unconfirmed_is_not_lost(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let (mut world, step) = calm(world, step);
    // After a change of layout, lists may wait until the writes in flight have expired.
    let head = &world.broker.state.head;
    if head.layout != world.policy().layout || head.blurred != Blurred::default() {
        world.wait(world.policy().in_flight_for);
    }
    let mut unharmed = world.clone();
    let first = unharmed.reconcile(&step);
    if first.patch.is_none() || may_take_two_patches(&world, &step, &first) {
        return Ok(());
    }
    for mishap in ["a lost confirmation", "a twin's failure"] {
        let mut harmed = world.clone();
        harmed.propose(&step);
        if mishap == "a twin's failure" {
            harmed.confirm(&step, &first, WriteResult::Failed);
        }
        harmed.target.write(&first, &step.read, false);
        // Only a confirmation can show that a write was ignored, or that a write-only value landed.
        let except = if world.recipe.has("writeOnly") { vec!["secret"] } else { Vec::new() };
        if !matches!(world.target.deafness, Deafness::None) {
            continue;
        }
        end_alike(mishap, &harmed, &unharmed, &step, &[])?;
        // What is still declared is removed in either case, and a write that may not show yet is waited for.
        [&mut harmed, &mut unharmed].into_iter().for_each(|world| world.wait(TimeDelta::minutes(1)));

        // Only a confirmation shows what came back with a write, so without one an item may stay for that.
        let warnings = harmed.decide(&harmed.again(&dropping_all(&step)).proposal).decision.warnings;
        let filled = |world: &World| world.broker.state.fields.iter().map(|field| field.filled_in.len()).sum::<usize>();
        if warnings.iter().any(|warning| warning.code == WarningCode::LeftBehind) && filled(&unharmed) > filled(&harmed)
        {
            continue;
        }
        end_alike(&format!("{mishap} and a drop"), &harmed, &unharmed, &dropping_all(&step), &except)?;
    }
    Ok(())
}

/// A `force` whose write fails, or is lost and then dropped, leaves the others' claims as they were.
pub fn a_force_that_never_lands_takes_nothing(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let (mut world, mut step) = calm(world, step);
    let manager = step.proposal.manager.clone();
    // A bystander's call brings the stored names up to date.
    world.propose(&world.again(&dropping_all(&Step {
        proposal: Proposal { manager: "bystander".into(), ..Proposal::default() },
        ..step.clone()
    })));
    step.proposal.force = true;
    let mut failed = world.clone();
    let forced = failed.propose(&step);
    if forced.patch.is_none() {
        return Ok(());
    }
    let mut dropped = failed.clone();
    failed.confirm(&step, &forced, WriteResult::Failed);
    dropped.wait(TimeDelta::minutes(1));
    dropped.propose(&dropped.again(&dropping_all(&step)));
    // Where live has the caller's value already, a force needs no write.
    let needed_no_write = |path: &Path| {
        forced.fields.iter().any(|field| {
            member(&field.path) == member(path)
                && (field.action == Action::None || field.reason == Reason::Adjusted)
                && !field.is_blocked
        })
    };
    for (mishap, after) in [("failed", failed), ("was dropped", dropped)] {
        let kept = oracle::claims(&after.broker.state);
        let is_lost =
            |claim: &(&_, &Path, _)| *claim.0 != manager && !kept.contains(claim) && !needed_no_write(claim.1);
        let lost = oracle::claims(&world.broker.state).into_iter().find(is_lost);
        ensure(lost.is_none(), || {
            format!("the force {mishap}, yet {} lost its claim on {}", lost.unwrap().0, lost.unwrap().1)
        })?;
    }
    Ok(())
}

fn is_on_change(world: &World, step: &Step, name: &str) -> bool {
    let rule = oracle::rule(world.policy(), step, &Value::Null, &name.parse().unwrap());
    rule.is_ok_and(|rule| rule.is_some_and(|rule| rule.mode_for(&step.proposal.manager) == Mode::OnChange))
}

/// `onChange` leaves what someone else sets after the write, even if no read ever showed that write.
pub fn on_change_keeps_drift(world: &World, step: &Step, random: &mut StdRng) -> Checked {
    let (world, step) = calm(world, step);
    for name in ["a", "probe"].into_iter().filter(|name| !step.is_edit() && is_on_change(&world, &step, name)) {
        let mut world = world.clone();
        let first = world.propose(&step);
        let is_settled = |field: &FieldDecision| {
            member(&field.path) != name || !(field.is_blocked || field.reason == Reason::Pending)
        };
        if first.patch.is_none()
            || !first.fields.iter().all(is_settled)
            || !world.target.write(&first, &step.read, true)
        {
            continue;
        }
        world.confirm(&step, &first, if name == "a" { WriteResult::Accepted } else { WriteResult::Applied });
        let written = world.target.document.clone().unwrap();
        let mut drifted = vary_member(random, &written, name);
        if name == "a" {
            drifted.set(&"a".parse().unwrap(), Value::Int(9)).unwrap();
        }
        world.target.change(Some(drifted.clone()));
        world.wait(TimeDelta::hours(1));
        let again = world.retry(&step);
        let is_kept = drifted.get(name).is_none_or(|value| {
            oracle::has_at(world.target.document.as_ref().unwrap(), &[Segment::Key(name.into())], value)
        });
        ensure(is_kept, || format!("after {drifted}: {}", again.summary))?;
        let was_sent =
            name == "a" && first.fields.iter().any(|field| member(&field.path) == name && field.action == Action::Set);
        let is_reported = again.warnings.iter().any(|warning| warning.code == WarningCode::Disregarded);
        ensure(!was_sent || is_reported || again.outcome == Outcome::Rejected, || {
            format!("after {drifted}, no warning: {}", again.summary)
        })?;
    }
    Ok(())
}

/// `onChange` sends an order in which the manager has put one of live's items before another for the first time.
pub fn on_change_sends_a_new_order(world: &World, step: &Step, random: &mut StdRng) -> Checked {
    if step.proposal.intent != Intent::Declare
        || !world.recipe.has("tags: {list: set, ordered")
        || !is_on_change(world, step, "tags")
    {
        return Ok(());
    }
    let (mut world, mut step) = calm(world, step);
    world.wait(TimeDelta::hours(1));
    world.target.deafness = Deafness::None;
    let mut tags: Vec<_> = ["t5", "t6", "t7"].map(Value::from).into();
    let with_tags = |document: &Value, tags: &[Value]| {
        let mut document = document.clone();
        document.set(&"tags".parse().unwrap(), Value::list(tags.to_vec())).unwrap();
        document
    };
    world.target.change(Some(with_tags(&Value::empty_object(), &tags)));
    tags.shuffle(random);
    for declared in [&tags[..1], &tags] {
        step.proposal.desired = with_tags(&Value::empty_object(), declared);
        world.retry(&step);
        world.wait(TimeDelta::hours(1));
    }
    let (live, last) = (world.target.document.clone().unwrap(), world.retry(&step));
    ensure(live.get("tags") == Some(&Value::list(tags.clone())) || last.outcome != Outcome::NoChange, || {
        format!("{tags:?} is not sent to {live}")
    })
}
