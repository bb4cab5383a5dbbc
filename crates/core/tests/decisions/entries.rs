//! The transitions of one manager's part in one field.

use chrono::TimeDelta;
use fieldwarden_core::document::Value;
use fieldwarden_core::engine::{Applied, Claim, Entry, FieldValue, Original, Reason, Rewrite, Stance, Standing, Time};

fn value(number: i64) -> FieldValue {
    FieldValue::Value(Value::Int(number))
}

fn minute(minutes: i64) -> Time {
    Time::default() + TimeDelta::minutes(minutes)
}

/// It has claimed 1 since minute 1, and wrote it over 0.
fn holder() -> Entry {
    let mut entry = Entry::new(&"a".into(), minute(0));
    entry.declare(value(1), 0);
    entry.set_claim(Claim::Held, minute(1));
    entry.land(value(1), Some(value(0)), Some(value(1)), None);
    entry
}

#[test]
fn a_claim_dates_from_when_it_was_gained_or_lost() {
    let mut entry = holder();
    entry.declare(value(2), 0);
    entry.set_claim(Claim::Disputed, minute(2));
    assert_eq!((entry.claimed(), entry.since), (Some(&value(2)), minute(1)));
    entry.lose_claim(minute(3));
    entry.lose_claim(minute(4));
    assert_eq!((entry.claimed(), entry.since), (None, minute(3)));
}

#[test]
fn dropping_and_release_end_the_claim_and_keep_what_was_applied() {
    for (end, stance) in [(Entry::start_dropping as fn(&mut _, _), Stance::Drops), (Entry::release, Stance::Released)] {
        let mut entry = holder();
        end(&mut entry, minute(2));
        entry.set_claim(Claim::Held, minute(3));
        assert_eq!((&entry.stance, entry.last_applied(), entry.since), (&stance, Some(&value(1)), minute(2)));
    }
}

#[test]
fn a_drop_stays_ignored_until_the_field_is_declared_again() {
    let mut entry = holder();
    entry.note_ignored_drop();
    assert!(entry.has_claim());
    entry.start_dropping(minute(2));
    entry.note_ignored_drop();
    entry.start_dropping(minute(3));
    assert_eq!(entry.stance, Stance::DropIgnored);
    entry.declare(value(1), 0);
    assert_eq!(entry.stance, Stance::Declares(value(1), Claim::None));
}

#[test]
fn a_failed_write_gives_no_claim_to_a_manager_that_has_lost_it() {
    let mut entry = holder();
    entry.fall_back(Claim::Disputed, minute(2));
    assert_eq!(*entry.claim(), Claim::Disputed);
    entry.lose_claim(minute(3));
    entry.fall_back(Claim::Disputed, minute(4));
    assert_eq!(*entry.claim(), Claim::None);
}

#[test]
fn only_the_first_write_sets_the_original_and_an_ignored_one_leaves_nothing() {
    let mut entry = holder();
    entry.land(value(2), Some(value(1)), Some(value(2)), None);
    let ignored = Rewrite { sent: value(3), form: Some(value(9)), was_ignored: true };
    entry.land(value(3), Some(value(9)), Some(value(9)), Some(ignored));
    assert_eq!(entry.last_applied(), Some(&value(3)));
    assert_eq!((entry.footprint.original, entry.footprint.left), (Original::Was(Some(value(0))), Some(value(2))));
}

#[test]
fn a_change_of_mind_forgets_last_applied_only_over_an_open_write() {
    let mut entry = holder();
    entry.change_mind(false);
    entry.set_adoptable(true);
    assert_eq!(entry.applied, Applied::Value(value(1)));
    entry.change_mind(true);
    assert_eq!((&entry.applied, entry.has_claim()), (&Applied::Nothing, true));
}

#[test]
fn only_a_manager_that_owns_nothing_dates_from_its_latest_refusal() {
    let (mut entry, unmet) = (holder(), |reason| Standing { unmet: Some(reason), ..Standing::default() });
    entry.set_standing(unmet(Reason::Held), minute(2));
    assert_eq!(entry.since, minute(1));
    entry.lose_claim(minute(3));
    entry.set_standing(unmet(Reason::OwnedByOther), minute(4));
    entry.set_standing(unmet(Reason::OwnedByOther), minute(5));
    assert_eq!(entry.since, minute(4));
}
