//! All that is remembered about one resource. Only declared fields and unfinished writes appear.

use std::sync::Arc;

use uuid::Uuid;

use super::secret::Digest;
use super::{Reason, Time};
use crate::document::{Path, Pattern, Segment, Text, Value};
use crate::policy::Policy;

/// The memory of one resource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub head: Head,
    pub fields: Vec<Arc<Field>>,
}

/// What is remembered about the resource as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Head {
    /// The layout of the policy under which `fields` were named.
    pub layout: Text,
    /// Tells the key under which its digests were made from others.
    pub digest_key_id: u32,
    /// How many recoveries there had been when a manager last wrote this state.
    pub recoveries: i64,
    pub uid: Text,
    pub replaced_uid: Text,
    pub managers: Vec<Manager>,
    pub holds: Vec<Hold>,
    pub patches: Vec<OpenPatch>,
    pub refusals: Vec<Refusal>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manager {
    pub name: Text,
    /// It has proposed for this resource while it existed, or has created it.
    pub has_adopted: bool,
    /// The highest generation sent for each of its latest sources.
    pub generations: Vec<(Text, i64)>,
    pub overrides: Vec<OverrideInForce>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OverrideInForce {
    pub name: Text,
    pub annotation: Text,
    pub path: Option<Path>,
    /// `None` if it is sensitive.
    pub value: Option<Value>,
}

/// Keeps everyone but its holder away from some paths. A pause has no holder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hold {
    pub holder: Option<Text>,
    pub paths: Vec<Pattern>,
    pub because: Text,
    pub since: Time,
    pub until: Time,
}

/// A patch that was handed out, and has writes that may still be confirmed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenPatch {
    pub id: Uuid,
    pub manager: Text,
    /// How many writes it had, which tells the same patch from what is left of it.
    pub writes: usize,
    pub is_accepted: bool,
}

/// A request that left nothing but an event, so that a repeat of it needs no second one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub manager: Text,
    pub is_edit: bool,
    pub summary: Text,
    pub fingerprint: Text,
    pub since: Time,
}

/// What a field is, or should be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wish {
    Value(Value),
    /// A sensitive value, as it is stored.
    Secret(Digest),
    /// The presence of the resource, a list item or an object.
    Exists,
    /// The order of these items of a list.
    Order(Arc<[Segment]>),
    /// No field, but it keeps an emptied list from being removed.
    EmptyList,
}

/// What is remembered about one place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Field {
    pub path: Path,
    /// What live last showed; for a `writeOnly` field, what anyone last wrote.
    pub seen: Option<Wish>,
    /// The target has a `writeOnly` value here, whether or not live shows a mask for it.
    pub is_hidden: bool,
    /// Live's mask, if a manager has echoed it.
    pub mask: Option<Wish>,
    /// Who changed it last, if that is known.
    pub writer: Text,
    pub entries: Vec<Entry>,
    pub writes: Vec<Write>,
}

/// One manager's part in one field.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub manager: Text,
    /// `None` once dropped or released.
    pub declared: Option<Wish>,
    /// The place of a declared item in the manager's own list.
    pub position: usize,
    /// The field was dropped, and its removal has not landed.
    pub is_dropping: bool,
    pub last_applied: Option<Wish>,
    /// The manager's first proposal could not adopt the field, so a later one may.
    pub is_adopting: bool,
    /// What this manager left in live, which clamping or the target may have changed.
    pub left: Option<Wish>,
    /// What live showed before this manager first wrote; `Some(None)` if it showed nothing.
    pub original: Option<Option<Wish>>,
    pub rewrite: Option<Rewrite>,
    pub has_claim: bool,
    /// Who took the claim, while that manager's write may still fail.
    pub lost_to: Option<Text>,
    pub standing: Standing,
    /// When the claim or the standing last changed.
    pub since: Time,
    pub reverts: Vec<Time>,
    pub fight_until: Option<Time>,
}

/// How the manager's latest proposal fared, for those who ask later.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    /// Why it does not get its value, if it does not.
    pub unmet: Option<Reason>,
    pub rule: Text,
    pub rule_owner: Text,
}

/// The target stored a value in another form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    pub sent: Wish,
    pub form: Option<Wish>,
    /// The form is the value from before.
    pub was_ignored: bool,
}

/// One field of a patch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub manager: Text,
    /// The patches that carried it, the latest last.
    pub patches: Vec<Uuid>,
    pub stage: Stage,
    /// `None` for a removal.
    pub value: Option<Wish>,
    pub before: Option<Wish>,
    pub purpose: Purpose,
    pub took_claim: bool,
    /// It is counted among the manager's reverts, at `since`.
    pub is_revert: bool,
    pub since: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Unconfirmed,
    /// In flight until then; after that it may be sent again.
    Accepted {
        until: Time,
    },
    /// An accepted `writeOnly` value: no read will show it, so it counts as landed unless it fails.
    Presumed {
        until: Time,
    },
    /// Until then, a read of the value from before is stale.
    Landed {
        until: Time,
    },
}

/// What a write means to its manager once it lands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// This declared value becomes last-applied.
    Declared(Wish),
    Drop,
    /// An adjustment, a removal by rule, or another manager's value in a creation.
    Incidental,
    Edit,
}

impl Wish {
    pub fn as_value(&self) -> Option<&Value> {
        match self {
            Self::Value(value) => Some(value),
            _ => None,
        }
    }

    /// Whether it stands for all that is at its place, leaving no room for fields below.
    pub fn is_single(&self) -> bool {
        matches!(self, Self::Value(_) | Self::Secret(_))
    }

    /// How it reads in the history and in `blame`.
    pub fn shown(&self) -> Value {
        match self {
            Self::Value(value) => value.clone(),
            Self::Secret(_) => super::secret::REDACTED.into(),
            Self::Exists => Value::empty_object(),
            Self::Order(items) => {
                Value::list(items.iter().map(|item| Path::default().child(item.clone()).to_string().into()))
            }
            Self::EmptyList => Value::list([]),
        }
    }
}

impl Field {
    pub fn entry(&self, manager: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.manager == manager)
    }

    pub fn entry_mut(&mut self, manager: &str) -> Option<&mut Entry> {
        self.entries.iter_mut().find(|entry| entry.manager == manager)
    }

    pub fn is_declared(&self) -> bool {
        self.entries.iter().any(|entry| entry.declared.as_ref().is_some_and(|wish| *wish != Wish::EmptyList))
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.writes.is_empty() && !self.is_hidden
    }

    /// Every value in this record.
    pub(super) fn wishes_mut(&mut self) -> impl Iterator<Item = &mut Wish> {
        let in_entries = self.entries.iter_mut().flat_map(|entry| {
            let (sent, form) = entry.rewrite.as_mut().map(|rewrite| (&mut rewrite.sent, rewrite.form.as_mut())).unzip();
            let original = entry.original.as_mut().and_then(Option::as_mut);
            [entry.declared.as_mut(), entry.last_applied.as_mut(), entry.left.as_mut(), original, sent, form.flatten()]
        });
        let in_writes = self.writes.iter_mut().flat_map(|write| {
            let declared = if let Purpose::Declared(wish) = &mut write.purpose { Some(wish) } else { None };
            [write.value.as_mut(), write.before.as_mut(), declared]
        });
        in_entries.chain(in_writes).chain([self.seen.as_mut()]).flatten()
    }
}

impl Entry {
    pub(super) fn set_claim(&mut self, has_claim: bool, now: Time) {
        if self.has_claim != has_claim {
            (self.has_claim, self.since) = (has_claim, now);
        }
    }
}

impl Write {
    /// Whether it has neither landed nor been presumed to.
    pub fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Unconfirmed | Stage::Accepted { .. })
    }

    /// Whether it carries what `manager` declared or dropped, and has not landed.
    pub fn is_open_wish_of(&self, manager: &str) -> bool {
        self.manager == manager && self.is_open() && matches!(self.purpose, Purpose::Declared(_) | Purpose::Drop)
    }

    /// The same, unless it is in flight: it may or may not have landed.
    pub fn is_unconfirmed_wish_of(&self, manager: &str, now: Time) -> bool {
        self.is_open_wish_of(manager) && self.awaited_until(now).is_none()
    }

    /// When it stops being awaited, if it is accepted and that time has not come.
    pub fn awaited_until(&self, now: Time) -> Option<Time> {
        match self.stage {
            Stage::Accepted { until } if now < until => Some(until),
            _ => None,
        }
    }
}

impl Hold {
    pub fn is_active(&self, now: Time) -> bool {
        now < self.until
    }
}

impl Head {
    pub fn manager(&self, name: &str) -> Option<&Manager> {
        self.managers.iter().find(|manager| manager.name == name)
    }

    pub(super) fn manager_mut(&mut self, name: &Text) -> &mut Manager {
        let at = self.managers.iter().position(|manager| manager.name == *name).unwrap_or_else(|| {
            self.managers.push(Manager { name: name.clone(), ..Manager::default() });
            self.managers.len() - 1
        });
        &mut self.managers[at]
    }
}

impl State {
    /// Frees the spare room of the fields that no other state shares. It can be most of their size.
    pub fn shrink_to_fit(&mut self) {
        for field in self.fields.iter_mut().filter_map(Arc::get_mut) {
            field.entries.shrink_to_fit();
            field.writes.shrink_to_fit();
        }
    }

    /// The fields that differ in `new`, as they are here and as they are there.
    pub fn paired_fields<'a>(&'a self, new: &'a Self) -> Vec<(Option<&'a Field>, Option<&'a Field>)> {
        // Fields keep their order, so most pair up without a search.
        let in_step = self.fields.iter().zip(&new.fields).take_while(|(old, new)| old.path == new.path).count();
        let mut rest: indexmap::IndexMap<_, _> = self.fields[in_step..].iter().map(|old| (&old.path, old)).collect();
        let mut pairs: Vec<_> = self
            .fields
            .iter()
            .zip(&new.fields)
            .take(in_step)
            .filter(|(old, new)| old != new)
            .map(|(old, new)| (Some(old), Some(new)))
            .collect();
        pairs.extend(
            new.fields[in_step..]
                .iter()
                .map(|new| (rest.swap_remove(&new.path), Some(new)))
                .filter(|(old, new)| old != new),
        );
        pairs.extend(rest.into_values().map(|old| (Some(old), None)));
        pairs.into_iter().map(|(old, new)| (old.map(Arc::as_ref), new.map(Arc::as_ref))).collect()
    }

    /// The next moment at which time alone could change a decision.
    pub fn next_deadline(&self, now: Time, policy: &Policy) -> Option<Time> {
        let of_writes = self.fields.iter().flat_map(|field| &field.writes).map(|write| match write.stage {
            Stage::Unconfirmed => write.since + policy.read_lag,
            Stage::Accepted { until } | Stage::Presumed { until } | Stage::Landed { until } => until,
        });
        let entries = self.fields.iter().flat_map(|field| &field.entries);
        let of_fights =
            entries.flat_map(|entry| entry.reverts.iter().map(|at| *at + policy.fight.within).chain(entry.fight_until));
        self.head.holds.iter().map(|hold| hold.until).chain(of_writes).chain(of_fights).filter(|at| *at > now).min()
    }
}
