//! The eight laws of docs/concepts.md, over random policies, documents and histories.

mod generate;
mod oracle;
mod world;

use chrono::TimeDelta;
use fieldwarden_core::document::{Path, Segment, Value};
use fieldwarden_core::engine::{Action, Decision, FieldDecision, Outcome, Proposal, Reason, Wish, WriteResult, blame};
use fieldwarden_core::format;
use fieldwarden_core::policy::PatchFormat;
use fieldwarden_core::scenario::{formats_agree, merged};
use generate::{MANAGERS, Variety};
use rand::rngs::StdRng;
use world::{Law, STEPS_PER_HISTORY, World, check};

/// Each law is checked for this many steps, or for `FIELDWARDEN_LAW_STEPS`.
const QUICK_STEPS: u64 = 4_000;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("FIELDWARDEN_LAW_STEPS").map_or(QUICK_STEPS, |steps| steps.parse().unwrap()) / STEPS_PER_HISTORY
}

type Checked = Result<(), String>;

fn ensure(holds: bool, broken: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(broken()) }
}

/// The fields whose values the patch changes.
fn changed_fields(world: &World, decision: &Decision) -> Vec<Path> {
    let Some(patch) = &decision.patch else { return Vec::new() };
    oracle::differences(world.policy(), world.target.as_ref(), &merged(world.target.as_ref(), patch))
}

/// The answers for `path` and for what is above it.
fn answers_over<'d>(world: &World, decision: &'d Decision, path: &Path) -> Vec<&'d FieldDecision> {
    decision.fields.iter().filter(|field| path.starts_with(&oracle::identity(world.policy(), &field.path))).collect()
}

fn holds_and_claims_are_respected(world: &World, proposal: &Proposal, _: &mut StdRng) -> Checked {
    let (decision, state, policy) = (world.decide(proposal).decision, &world.broker.state, world.policy());
    let holds = || state.head.holds.iter().filter(|hold| hold.is_active(world.broker.now));
    let after = oracle::fields(
        policy,
        Some(&merged(world.target.as_ref(), &decision.patch.clone().unwrap_or(Value::empty_object()))),
    );
    for path in changed_fields(world, &decision) {
        let holder =
            holds().find(|hold| hold.paths.iter().any(|held| held.covers(&path))).and_then(|hold| hold.holder.as_ref());
        ensure(holder.is_none_or(|holder| *holder == proposal.manager), || {
            format!("{path} is changed under the hold of {holder:?}")
        })?;

        let stored = state
            .fields
            .iter()
            .filter(|field| state.head.layout == policy.layout && oracle::identity(policy, &field.path) == path);
        let rivals = stored
            .flat_map(|field| &field.entries)
            .filter(|entry| entry.has_claim && entry.manager != proposal.manager);
        let is_against = |wish: &Wish| match (wish, after.get(&path)) {
            (Wish::Value(wanted), Some(value)) => !policy.root().at(&path).same(wanted, value),
            (Wish::Value(wanted), None) => policy.root().at(&path).missing_means() != Some(wanted),
            (Wish::Exists, value) => value.is_none() && !after.keys().any(|inner| inner.starts_with(&path)),
            _ => false,
        };
        let is_excused = |field: &&FieldDecision| {
            matches!(field.reason, Reason::Taken | Reason::Clamped | Reason::Adjusted | Reason::MustBeAbsent)
        };
        let is_taken_below =
            decision.fields.iter().any(|field| field.reason == Reason::Taken && field.path.starts_with(&path));
        let documents = world.target.iter().chain([&proposal.desired]);
        let holds_by_key = documents.filter_map(|document| oracle::named_by_key(document, &path)).any(|path| {
            let own = holds().filter(|hold| hold.holder.as_ref() == Some(&proposal.manager));
            own.flat_map(|hold| &hold.paths).any(|held| held.covers(&path))
        });
        let may_be_exempt = holder.is_some()
            || holds_by_key
            || policy.root().at(&path).rules().any(|(_, rule)| !rule.is_plain_enforce());
        for rival in rivals.filter(|entry| entry.declared.as_ref().is_some_and(is_against)) {
            let is_allowed =
                may_be_exempt || is_taken_below || answers_over(world, &decision, &path).iter().any(is_excused);
            ensure(is_allowed, || format!("{path} is changed against the claim of {}", rival.manager))?;
        }
    }
    Ok(())
}

fn only_what_was_declared_is_touched(world: &World, proposal: &Proposal, _: &mut StdRng) -> Checked {
    let decision = world.decide(proposal).decision;
    let documents = world.declared.get(proposal.manager.as_str()).into_iter().flatten().chain([&proposal.desired]);
    let mut named: Vec<Path> =
        documents.flat_map(|document| oracle::fields(world.policy(), Some(document)).into_keys()).collect();
    named.extend(proposal.remove.iter().cloned());
    for path in changed_fields(world, &decision) {
        let answers = answers_over(world, &decision, &path);
        let is_by_policy = answers.iter().any(|field| matches!(field.reason, Reason::Adjusted | Reason::MustBeAbsent));
        // A dropped item or a replaced subtree takes all that is in it, and a new member replaces a scalar above it.
        let is_displaced = answers.iter().any(|field| {
            let is_whole =
                field.action == Action::Remove || field.next.as_ref().is_some_and(|next| !next.is_container());
            field.action != Action::None && is_whole && field.path.segments().len() < path.segments().len()
        });
        let is_named = named.iter().any(|declared| declared.starts_with(&path));
        let is_emptied = decision
            .fields
            .iter()
            .any(|field| field.action == Action::Remove && field.path.starts_with(&path) && field.path != path);
        let is_under_older_names = !world.log.iter().skip(1).all(|line| !line.starts_with("kind:"))
            && answers.iter().any(|field| field.action == Action::Remove);
        ensure(is_named || is_by_policy || is_displaced || is_emptied || is_under_older_names, || {
            format!("{path} is changed, but was never declared")
        })?;
    }
    Ok(())
}

/// The exceptions to law 3: the patch itself changes what applies to a list's items.
fn may_take_two_patches(world: &World, proposal: &Proposal, first: &Decision) -> bool {
    let is_kept_item =
        |field: &FieldDecision| field.reason == Reason::DriftKept && field.path.segments().iter().any(Segment::is_item);
    let replaces_scalar = has_scalar_at(world, "items") && first.fields.iter().any(is_kept_item);
    let own_holds = world.broker.state.head.holds.iter().filter(|hold| hold.holder.as_ref() == Some(&proposal.manager));
    let holds_by_content = world.recipe.text().contains("items: {list: positional}")
        && own_holds.flat_map(|hold| &hold.paths).any(|path| path.to_string() == "items[k=1]");
    replaces_scalar || holds_by_content
}

fn has_scalar_at(world: &World, member: &str) -> bool {
    world.target.as_ref().and_then(|target| target.get(member)).is_some_and(|value| !value.is_container())
}

fn an_applied_patch_leaves_nothing_to_send(world: &World, proposal: &Proposal, _: &mut StdRng) -> Checked {
    let (before, mut world) = (world, world.clone());
    let first = world.reconcile(proposal);
    let again = world.propose(proposal);
    // An edit leaves no last-applied, so nothing can tell it that a write-only value is in place.
    let is_unknowable = proposal.is_edit && world.policy().root().holds_write_only(&proposal.desired);
    ensure(again.patch.is_none() || is_unknowable || may_take_two_patches(before, proposal, &first), || {
        format!("then {} {}", again.summary, again.patch.clone().unwrap_or_default())
    })
}

fn fixed_wishes_come_to_rest(world: &World, _: &Proposal, random: &mut StdRng) -> Checked {
    let mut world = world.clone();
    world.wait(TimeDelta::hours(1));
    let mut order = MANAGERS;
    let mut sent = Vec::new();
    for _ in 0..6 {
        rand::seq::SliceRandom::shuffle(&mut order[..], random);
        let decisions = order.map(|manager| world.reconcile(&world.latest_wish(manager)));
        sent = decisions
            .into_iter()
            .filter(|decision| decision.patch.is_some())
            .map(|decision| decision.summary)
            .collect();
        if sent.is_empty() {
            break;
        }
        world.wait(TimeDelta::hours(1));
    }
    ensure(sent.is_empty(), || format!("they still send {sent:?}"))
}

fn a_lost_patch_or_confirmation_loses_no_change(world: &World, proposal: &Proposal, _: &mut StdRng) -> Checked {
    let mut unharmed = world.clone();
    let first = unharmed.reconcile(proposal);
    // A failed write gives back what an earlier `force` took, so only a new `force` can bring that change.
    let mut entries = world.broker.state.fields.iter().flat_map(|field| &field.entries);
    let rests_on_force = !proposal.force && entries.any(|entry| entry.lost_to.as_ref() == Some(&proposal.manager));
    let losses = ["patch", "write", "confirmation"].into_iter().filter(|loss| *loss != "write" || !rests_on_force);
    for loss in losses.filter(|loss| {
        first.patch.is_some() && (*loss != "confirmation" || !may_take_two_patches(world, proposal, &first))
    }) {
        let mut world = world.clone();
        let lost = world.propose(proposal);
        match loss {
            "write" => world.confirm(&proposal.manager, &lost, WriteResult::Failed),
            "confirmation" => world.take(&lost),
            _ => {
                let resent = world.decide(proposal);
                // A value that was adopted the first time, or a drop that an adjustment overtook, fares otherwise the second.
                let reasons = |decision: &Decision| Vec::from_iter(decision.fields.iter().map(|field| field.reason));
                let is_news = reasons(&resent.decision) != reasons(&lost) || reasons(&lost).contains(&Reason::Adjusted);
                let events = resent.commit.filter(|_| !is_news).map(|commit| commit.events).unwrap_or_default();
                ensure(
                    (&resent.decision.patch, resent.decision.id, events.len()) == (&lost.patch, lost.id, 0),
                    || {
                        format!(
                            "resent as {} {:?}, with the events {events:?}",
                            resent.decision.summary, resent.decision.id
                        )
                    },
                )?;
            }
        }
        let retried = world.reconcile(proposal);
        ensure(world.target == unharmed.target, || {
            format!("after a lost {loss}: {} gives {}", retried.summary, world.target.clone().unwrap_or_default())
        })?;
    }
    Ok(())
}

fn every_format_gives_the_same_document(world: &World, proposal: &Proposal, _: &mut StdRng) -> Checked {
    let [merge, json] = [PatchFormat::Merge, PatchFormat::JsonPatch]
        .map(|format| world.decide(&Proposal { format: Some(format), ..proposal.clone() }).decision);
    let has_writes = world
        .broker
        .state
        .fields
        .iter()
        .flat_map(|field| &field.writes)
        .any(|write| write.stage != fieldwarden_core::engine::Stage::Unconfirmed);
    let has_queue = world.target.as_ref().is_some_and(|target| target.get("queued").is_some());
    formats_agree(world.policy(), world.target.as_ref(), &merge, &json, has_writes || has_queue)
}

/// The state comes once from memory and once from its stored text.
fn the_same_input_gives_the_same_decision(world: &World, proposal: &Proposal, _: &mut StdRng) -> Checked {
    let mut reloaded = world.clone();
    reloaded.broker.state =
        format::decode_state(&format::encode_state(&world.broker.state)).map_err(|error| error.to_string())?;
    reloaded.set_policy(world.recipe.clone());
    ensure(reloaded.decide(proposal) == world.decide(proposal), || "the decisions differ".to_owned())
}

fn a_change_of_policy_changes_and_drops_nothing(world: &World, proposal: &Proposal, random: &mut StdRng) -> Checked {
    let mut world = world.clone();
    world.wait(TimeDelta::hours(1));
    world.reconcile(proposal);
    let at_rest = world.propose(proposal);
    let is_applied =
        |field: &FieldDecision| matches!(field.reason, Reason::InSync | Reason::DriftKept | Reason::InitialOnly);
    if proposal.is_edit || at_rest.outcome != Outcome::NoChange {
        return Ok(());
    }
    world.set_policy(world.recipe.with_another_layout(random));
    let member = |field: &FieldDecision| field.path.segments().first().cloned();
    for field in world.propose(proposal).fields {
        let was_applied = at_rest.fields.iter().filter(|before| member(before) == member(&field)).all(is_applied);
        // These modes also say CHANGED for a value that live lacks or falls short of.
        let is_misshapen =
            ["obj", "items"].into_iter().any(|name| field.path.to_string() == name && has_scalar_at(&world, name));
        let is_by_live = is_misshapen
            || field.live.is_none()
            || field.message.contains("floor")
            || field.message.contains("ceiling");
        let counts = matches!(field.reason, Reason::Dropped | Reason::Restored)
            || (field.reason == Reason::Changed && !is_by_live);
        ensure(!(was_applied && counts), || {
            format!("under\n{}\n{} is {}: {}", world.recipe.text(), field.path, field.reason, field.message)
        })?;
    }
    Ok(())
}

/// Not one of the eight, but what `blame --at`, the claims and the secrets rest on.
fn the_stored_state_is_sound(world: &World, proposal: &Proposal, _: &mut StdRng) -> Checked {
    let decided = world.decide(proposal);
    let Some(commit) = &decided.commit else { return Ok(()) };
    let (old, now) = (&world.broker.state, world.broker.now);
    let undone = format::undo(commit.state.clone(), [format::encode_undo(old, &commit.state).as_str()].into_iter())
        .map_err(|error| error.to_string())?;
    ensure(blame::fields(&undone, now) == blame::fields(old, now) && undone.head == old.head, || {
        "undoing the commit gives another past".to_owned()
    })?;
    for field in &commit.state.fields {
        let claimed: Vec<_> =
            field.entries.iter().filter(|entry| entry.has_claim).map(|entry| entry.declared.as_ref()).collect();
        let agree =
            |pair: &[Option<&Wish>]| matches!(pair, [Some(Wish::Order(_)), Some(Wish::Order(_))]) || pair[0] == pair[1];
        ensure(claimed.iter().all(Option::is_some) && claimed.windows(2).all(agree), || {
            format!("the holders of {} disagree: {claimed:?}", field.path)
        })?;
    }
    let shown = format!("{commit:?} {:?} {:?}", decided.decision.fields, decided.decision.warnings);
    ensure(!world.policy().has_secrets || !shown.contains("hunter"), || format!("a secret shows in {shown}"))
}

const LAWS: [(Law, Variety); 9] = [
    (holds_and_claims_are_respected, Variety::Everything),
    (only_what_was_declared_is_touched, Variety::Everything),
    (an_applied_patch_leaves_nothing_to_send, Variety::Everything),
    (fixed_wishes_come_to_rest, Variety::OnlyClaims),
    (a_lost_patch_or_confirmation_loses_no_change, Variety::Everything),
    (every_format_gives_the_same_document, Variety::Everything),
    (the_same_input_gives_the_same_decision, Variety::Everything),
    (a_change_of_policy_changes_and_drops_nothing, Variety::AnyLayout),
    (the_stored_state_is_sound, Variety::Everything),
];

macro_rules! quick_tests {
    ($($name:ident: $place:literal,)+) => {$(
        #[test]
        fn $name() {
            let (law, variety) = LAWS[$place];
            check(&[law], variety, seeds());
        }
    )+};
}

quick_tests! {
    law_1_holds_and_claims_are_respected: 0,
    law_2_only_what_was_declared_is_touched: 1,
    law_3_an_applied_patch_leaves_nothing_to_send: 2,
    law_4_fixed_wishes_come_to_rest: 3,
    law_5_a_lost_patch_or_confirmation_loses_no_change: 4,
    law_6_every_format_gives_the_same_document: 5,
    law_7_the_same_input_gives_the_same_decision: 6,
    law_8_a_change_of_policy_changes_and_drops_nothing: 7,
    stored_states_are_sound: 8,
}

#[test]
fn the_histories_reach_every_reason() {
    let reached = check(&[], Variety::Everything, seeds());
    let missed: Vec<_> = Reason::NAMED.iter().filter(|(_, reason)| !reached.contains(reason)).collect();
    assert!(missed.is_empty(), "{missed:?}");
}
