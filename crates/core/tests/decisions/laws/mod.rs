//! The laws of ARCHITECTURE.md, over random policies, documents and histories.

mod admitting;
mod calls;
mod causes;
mod formats;
mod generate;
mod observing;
mod oracle;
mod parity;
mod policy_changes;
mod progress;
mod recording;
mod safety;
mod spelling;
mod storage;
mod target;
mod unread;
mod world;

use admitting::{Gate, PassesAll, Real, RefusesAll};
use fieldwarden_core::engine::{Reason, WarningCode};
use generate::Variety;
use world::{Checked, STEPS_PER_HISTORY, check};

/// Each law is checked for this many steps, or for `FIELDWARDEN_LAW_STEPS`.
const QUICK_STEPS: u64 = 4_000;

/// `FIELDWARDEN_LAW_SEED` chooses other histories.
fn seeds() -> std::ops::Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |number| number.parse().unwrap());
    let first = setting("FIELDWARDEN_LAW_SEED", 0) << 32;
    first..first + setting("FIELDWARDEN_LAW_STEPS", QUICK_STEPS) / STEPS_PER_HISTORY
}

fn ensure(holds: bool, broken: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(broken()) }
}

macro_rules! laws {
    ($($name:ident: $law:path, $variety:ident;)+) => {$(
        #[test]
        fn $name() {
            check($law, Variety::$variety, seeds());
        }
    )+};
}

laws! {
    hiding_changes_no_decision: policy_changes::hiding_changes_no_decision, Everything;
    law_1_holds_are_respected: safety::holds_are_respected, Everything;
    law_1_claims_are_respected: safety::claims_are_respected, Everything;
    law_1_a_force_that_never_lands_takes_nothing: progress::a_force_that_never_lands_takes_nothing, Everything;
    law_2_only_what_was_declared_is_touched: safety::only_what_was_declared_is_touched, Everything;
    law_3_an_applied_patch_leaves_nothing_to_send: progress::an_applied_patch_leaves_nothing_to_send, Everything;
    law_4_fixed_wishes_come_to_rest: progress::fixed_wishes_come_to_rest, OnlyClaims;
    law_5_a_lost_patch_is_sent_again: progress::a_lost_patch_is_sent_again, Everything;
    law_5_a_write_that_lands_unconfirmed_is_not_lost: progress::a_write_that_lands_unconfirmed_is_not_lost, Everything;
    law_5_on_change_keeps_drift: progress::on_change_keeps_drift, PlainRules;
    law_5_on_change_sends_a_new_order: progress::on_change_sends_a_new_order, PlainRules;
    law_6_every_format_gives_the_same_document: formats::every_format_gives_the_same_document, Everything;
    law_7_the_same_input_gives_the_same_decision: storage::the_same_input_gives_the_same_decision, Everything;
    law_8_nothing_counts_as_changed_or_dropped: policy_changes::nothing_counts_as_changed_or_dropped, PlainRules;
    law_8_other_fields_are_decided_as_before: policy_changes::other_fields_are_decided_as_before, PlainRules;
    law_1_only_what_is_nobody_elses_is_deleted: calls::only_what_is_nobody_elses_is_deleted, Everything;
    law_3_leaving_comes_to_an_end: calls::leaving_comes_to_an_end, Everything;
    a_patch_is_for_one_group: calls::a_patch_is_for_one_group, Everything;
    what_must_be_cleared_never_goes_missing: calls::what_must_be_cleared_never_goes_missing, Everything;
    a_member_keeps_the_spelling_of_live: calls::a_member_keeps_the_spelling_of_live, Everything;
    an_observation_only_records: observing::an_observation_only_records, Everything;
    law_9_the_gate_keeps_what_is_held: admitting::held_fields_stay::<Real>, Everything;
    law_11_an_amendment_is_exact_and_valid: admitting::an_amendment_is_exact_and_valid::<Real>, Everything;
    law_12_an_unobstructed_field_gets_its_value: causes::an_unobstructed_field_gets_its_value, Everything;
    law_14_each_overriding_reason_has_its_cause: causes::each_overriding_reason_has_its_cause, Everything;
    the_gate_never_stops_a_patch_from_the_broker: admitting::a_patch_from_the_broker_is_never_stopped, Everything;
    what_is_unread_changes_nothing: unread::a_read_with_the_same_digest_gets_the_same_decision, Everything;
    stored_states_are_sound: storage::the_stored_state_is_sound, Everything;
}

#[test]
fn law_10_a_restrained_writer_fares_as_a_manager_would() {
    seeds().try_for_each(parity::play::<Real>).unwrap_or_else(|broken| panic!("{broken}"));
}

#[test]
fn law_13_the_recorded_changes_are_the_real_ones() {
    seeds().try_for_each(recording::play).unwrap_or_else(|broken| panic!("{broken}"));
}

#[test]
fn a_gate_that_passes_or_refuses_everything_breaks_the_laws() {
    fn broken<G: Gate>() -> [bool; 2] {
        let keeps_holds = |seed| world::holds_for(admitting::held_fields_stay::<G>, seed);
        [!(0..100).all(keeps_holds), (0..100).try_for_each(parity::play::<G>).is_err()]
    }
    assert_eq!([broken::<PassesAll>(), broken::<RefusesAll>()], [[true; 2]; 2]);
}

#[test]
fn the_histories_reach_every_reason_and_warning() {
    let reached = check(|_, _, _| Ok(()), Variety::Everything, seeds());
    // No history has annotations, custody or a read without its version, or is long enough for a wish to keep flipping.
    let is_out_of_reach =
        |name: &str| name.starts_with("OVERRIDE_") || ["FLIPPING", "UNDECLARED", "VERSION_MISSING"].contains(&name);
    let warnings = WarningCode::NAMED.iter().map(|(name, _)| name).filter(|name| !is_out_of_reach(name));
    let all = Reason::NAMED.iter().map(|(name, _)| name).chain(warnings);
    assert_eq!(Vec::from_iter(all.filter(|name| !reached.contains(*name))), [&""; 0]);
}
