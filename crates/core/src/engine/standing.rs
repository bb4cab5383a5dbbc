//! Is it still so? The state says how each manager's latest proposal fared, but holds, pauses and rules end without one.

use std::sync::Arc;

use foldhash::HashSet;

use super::model::{
    Entry, FOREVER, Field, FieldValue, Hold, Pause, Reason, Refusal, State, Time, Want, name_some, owners,
};
use crate::document::{Path, Text};
use crate::policy::{Mode, Policy, Rule};

/// What keeps a manager or a reconciler from a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub manager: Text,
    pub path: Path,
    pub reason: Option<Reason>,
    pub cause: String,
    pub until: Option<Time>,
}

/// The holds and pauses that bind one resource.
struct Obstacles<'o> {
    holds: Vec<Hold>,
    pauses: &'o [Pause],
    now: Time,
}

impl<'o> Obstacles<'o> {
    fn new(state: &State, pauses: &'o [Pause], now: Time) -> Self {
        Self { holds: state.head.holds.iter().filter(|hold| hold.is_active(now)).cloned().collect(), pauses, now }
    }

    fn against(&self, manager: &str) -> impl Iterator<Item = &Hold> {
        let pauses = self.pauses.iter().filter(move |pause| pause.binding(manager, manager, self.now).is_some());
        let holds = self.holds.iter().filter(move |hold| hold.holder.as_deref() != Some(manager));
        holds.chain(pauses.map(|pause| &pause.hold))
    }

    /// The one that ends last.
    fn at(&self, manager: &str, path: &Path) -> Option<&Hold> {
        self.against(manager).filter(|hold| hold.touches(path)).max_by_key(|hold| hold.until)
    }

    /// The gate binds a user, and a want has only the field manager.
    fn of_want(&self, want: &Want) -> Option<&Hold> {
        let pauses = self.pauses.iter().filter(|pause| pause.is_in_force(self.now)).map(|pause| &pause.hold);
        let own = pauses.chain(&self.holds).filter(|hold| hold.holder.is_none() == want.is_paused);
        own.filter(|hold| hold.touches(&want.path)).max_by_key(|hold| hold.until)
    }
}

fn is_held(refusal: &Refusal) -> bool {
    refusal.summary.contains(&format!("({})", Reason::Held))
}

/// For showing: takes out what rests on a hold, a pause, a claim or, if the policy is known, a rule that has ended.
pub fn bring_up_to_date(state: &mut State, pauses: &[Pause], policy: Option<&Policy>, now: Time) {
    if may_have_ended_holds(state, pauses, now) {
        forget_ended_holds(state, pauses, now);
    }
    if let Some(policy) = policy {
        forget_ended_rules(state, policy);
    }
    forget_settled_blocks(state);
}

/// Takes back each `HELD` whose field nothing holds any more. `pauses` are those that select the resource.
///
/// A field can also wait for a hold on another, as a bound does for its value. So call this only once something has ended:
/// the manager's next proposal says if it is still blocked.
pub fn forget_ended_holds(state: &mut State, pauses: &[Pause], now: Time) {
    let obstacles = Obstacles::new(state, pauses, now);
    let is_freed = |Field { path, .. }: &Field, entry: &Entry| {
        entry.standing.unmet == Some(Reason::Held) && obstacles.at(&entry.manager, path).is_none()
    };
    change_entries(state, is_freed, |entry| entry.standing.unmet = None);
    state.head.refusals.retain(|refusal| !is_held(refusal) || obstacles.against(&refusal.manager).next().is_some());
    keep_wants(state, |want| want.reason != Reason::Held || obstacles.of_want(want).is_some());
}

/// The same, if one of the holds of `old` has ended in `new`.
pub fn note_ended_holds(old: &State, new: &mut State, pauses: impl FnOnce() -> Vec<Pause>, now: Time) {
    if old.head.holds.iter().any(|hold| new.head.holds.iter().all(|staying| staying.paths != hold.paths)) {
        forget_ended_holds(new, &pauses(), now);
    }
}

/// Takes back each block of a manager that has its value after all, or whose rivals have all gone.
fn forget_settled_blocks(state: &mut State) {
    let claimants =
        HashSet::from_iter(state.fields.iter().flat_map(|field| field.holders()).map(|entry| entry.manager.clone()));
    let is_settled = |field: &Field, entry: &Entry| {
        let has_its_value =
            entry.declared().is_some_and(|wish| *wish != FieldValue::Exists && Some(wish) == field.seen.as_ref());
        let has_rival = !entry.standing.rule_owner.is_empty() || claimants.iter().any(|name| *name != entry.manager);
        entry.standing.unmet == Some(Reason::OwnedByOther) && (has_its_value || !has_rival)
            || entry.standing.unmet == Some(Reason::Held) && has_its_value
    };
    change_entries(state, is_settled, |entry| entry.standing.unmet = None);
}

/// Whether `state` may still have a `HELD` from something that has ended.
fn may_have_ended_holds(state: &State, pauses: &[Pause], now: Time) -> bool {
    let holds = &state.head.holds;
    holds.iter().any(|hold| !hold.is_active(now))
        || pauses.iter().any(|pause| !pause.hold.is_active(now))
        || (holds.is_empty() && !pauses.iter().any(|pause| pause.is_in_force(now)))
}

/// Takes back what was decided by a rule that `policy` no longer has.
fn forget_ended_rules(state: &mut State, policy: &Policy) {
    let has_rule =
        |path: &Path, is_it: &dyn Fn(&Rule) -> bool| policy.root().at(path).rules().any(|(_, rule)| is_it(rule));
    let has_ended = |Field { path, .. }: &Field, entry: &Entry| {
        let standing = &entry.standing;
        // A rule without a name is known by its place, which another may have taken.
        let is_it = |rule: &Rule| {
            rule.name == standing.rule
                && rule.owner.as_deref().unwrap_or_default() == standing.rule_owner
                && can_give(rule.mode_for(&entry.manager), standing.unmet)
        };
        !standing.rule.is_empty() && !has_rule(path, &is_it)
    };
    change_entries(state, has_ended, |entry| {
        let standing = std::mem::take(&mut entry.standing);
        let is_by_a_claim = standing.unmet == Some(Reason::OwnedByOther) && standing.rule_owner.is_empty();
        if is_by_a_claim || matches!(standing.unmet, Some(Reason::Held | Reason::BackingOff)) {
            entry.standing.unmet = standing.unmet;
        }
    });
    keep_wants(state, |want| {
        want.rule.is_empty() || has_rule(&want.path, &|rule| rule.name == want.rule && !rule.restrain.is_empty())
    });
}

fn can_give(mode: Mode, reason: Option<Reason>) -> bool {
    match reason {
        Some(Reason::DriftKept) => mode == Mode::OnChange,
        Some(Reason::InitialOnly) => mode == Mode::Initial,
        Some(Reason::Satisfied) => matches!(mode, Mode::AtLeast | Mode::AtMost),
        Some(Reason::NeverSent) => mode == Mode::Never,
        Some(Reason::NeedsReplacement) => mode == Mode::Immutable,
        _ => true,
    }
}

/// Fields are shared between states, so only those that change are copied.
fn change_entries(state: &mut State, is_chosen: impl Fn(&Field, &Entry) -> bool, change: impl Fn(&mut Entry)) {
    for field in &mut state.fields {
        for at in 0..field.entries.len() {
            if is_chosen(field, &field.entries[at]) {
                change(&mut Arc::make_mut(field).entries[at]);
            }
        }
    }
}

fn keep_wants(state: &mut State, stays: impl Fn(&Want) -> bool) {
    if !state.head.observed.wants.iter().all(&stays) {
        Arc::make_mut(&mut state.head.observed).wants.retain(stays);
    }
}

/// The first `most` of them.
pub fn blocks(state: &State, pauses: &[Pause], now: Time, most: usize) -> Vec<Block> {
    let obstacles = &Obstacles::new(state, pauses, now);
    let by_hold = |manager: &Text, path: &Path, hold: Option<&Hold>| {
        let hold = hold.or_else(|| obstacles.against(manager).max_by_key(|hold| hold.until));
        let cause = hold.map(|hold| match &hold.holder {
            Some(holder) => format!("{holder} has a hold: {}", hold.because),
            None => format!("writes are paused: {}", hold.because),
        });
        Block {
            manager: manager.clone(),
            path: path.clone(),
            reason: Some(Reason::Held),
            cause: cause.unwrap_or_else(|| "it was held when it last asked".to_owned()),
            until: hold.map(|hold| hold.until).filter(|until| *until != FOREVER),
        }
    };
    let by_other = |manager: &Text, path: &Path, reason, cause| Block {
        manager: manager.clone(),
        path: path.clone(),
        reason,
        cause,
        until: None,
    };
    let refused = state.head.refusals.iter().filter(|refusal| !refusal.is_edit).map(|refusal| {
        if is_held(refusal) {
            by_hold(&refusal.manager, &Path::default(), None)
        } else {
            let (_, why) = refusal.summary.split_once(": ").unwrap_or(("", &refusal.summary));
            by_other(&refusal.manager, &Path::default(), None, why.to_owned())
        }
    });
    let entries = state.fields.iter().flat_map(|field| field.entries.iter().map(move |entry| (field, entry)));
    let unmet = entries.filter_map(|(field, entry)| {
        let (manager, path, rule) = (&entry.manager, &field.path, &entry.standing.rule);
        let reason = entry.standing.unmet.filter(|reason| reason.is_blocked())?;
        Some(if reason == Reason::Held {
            by_hold(manager, path, obstacles.at(manager, path))
        } else {
            by_other(manager, path, Some(reason), cause(reason, rule, field))
        })
    });
    let kept = state.head.observed.wants.iter().filter(|want| want.reason.is_blocked()).map(|want| {
        if want.reason == Reason::Held {
            by_hold(&want.writer, &want.path, obstacles.of_want(want))
        } else {
            by_other(&want.writer, &want.path, Some(want.reason), cause(want.reason, &want.rule, &Field::default()))
        }
    });
    refused.chain(unmet).chain(kept).take(most).collect()
}

fn cause(reason: Reason, rule: &str, field: &Field) -> String {
    let owners = owners::of_field(field, None);
    let what = if reason == Reason::OwnedByOther && !owners.is_empty() {
        format!("it belongs to {}", name_some(owners.iter().map(|(owner, _)| &owner.name)))
    } else if reason == Reason::OwnedByOther {
        "it belonged to another when it last asked".to_owned()
    } else if reason == Reason::NeedsReplacement {
        "only a replacement of the resource can change it".to_owned()
    } else if reason == Reason::BackingOff {
        "it is backing off from a fight".to_owned()
    } else if reason == Reason::Missing {
        "the resource does not exist".to_owned()
    } else {
        "the policy cannot decide".to_owned()
    };
    if rule.is_empty() { what } else { format!("{what} (rule {rule})") }
}
