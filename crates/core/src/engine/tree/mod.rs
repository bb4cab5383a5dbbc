//! Lines up `desired`, `live` and the stored state: one site for each place that any step needs.
//!
//! A site comes after its parent, so a pass in order of id goes from the top down.

mod attribution;
mod build;
mod compare;
mod defects;
mod effect;
mod hidden;
mod holds;
mod managed_fields;
mod secrets;
mod size;
mod taint;

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

pub use attribution::{
    all_entries, entries_of, is_applied_by, is_scaled, is_unlisted, manager_of, outside_writer, sole_writer, time_of,
};
pub use compare::is_zero;
pub use defects::Defective;
pub use effect::Effect;
pub use hidden::Likeness;
pub use managed_fields::ManagedFields;
pub use size::Size;

use crate::document::{Path, Segment, Text, Value};
use crate::engine::model::{Entry, Environment, Field, FieldValue, Hold, Time, Write};
use crate::policy::expression::{ExpressionError, Origin, Variable};
use crate::policy::{Form, Policy, Secrecy, Shape};

pub type SiteId = usize;
pub const ROOT: SiteId = 0;

pub struct Tree<'a> {
    pub policy: &'a Policy,
    pub environment: Environment<'a>,
    sites: Vec<Site<'a>>,
    by_identity: HashMap<(SiteId, Segment), SiteId>,
    /// Live as it was read, if it has `null` members.
    pub with_nulls: Option<&'a Value>,
    /// The holds and pauses in force.
    pub holds: Vec<&'a Hold>,
    /// Paths in `remove` that name no field.
    pub unaddressable: Vec<&'a Path>,
    pub defects: Vec<Defective>,
    pub size: Size,
    /// The stored records that have no site, each with its place in the state.
    aside: Vec<(usize, Arc<Field>)>,
    pub managed_fields: ManagedFields,
}

/// One place in the resource.
pub struct Site<'a> {
    pub parent: SiteId,
    /// Its name. An item has the caller's spelling if the caller declares it, and a member has live's.
    pub segment: Segment,
    pub children: SmallVec<[SiteId; 2]>,
    pub shape: Shape<'a>,

    pub desired: Option<&'a Value>,
    /// What the caller declares here. An object or list with things in it may be no field itself.
    pub wish: Option<FieldValue>,
    /// An item's place in the desired list.
    pub position: usize,
    /// An edit names it in `remove`.
    pub is_removed: bool,

    pub live: Option<&'a Value>,
    pub live_form: Option<Form>,
    /// An item's place in the live list.
    pub live_index: usize,
    has_live_children: bool,
    path_weight: usize,

    pub field: Option<Arc<Field>>,
    /// The field's place in the stored state.
    slot: usize,

    /// The resource, a list item or a `whole` object: it comes and goes as one.
    pub is_unit: bool,
    /// The nearest unit above.
    pub unit: SiteId,
    /// The nearest list item, this site included.
    pub item: Option<SiteId>,
    /// The highest list or `text` string above, which a merge patch rewrites whole.
    pub list: Option<SiteId>,
    /// The highest site, this one included, where the caller's object or list would replace
    /// something of another form.
    pub clash: Option<SiteId>,
    /// A place in the tree's `defects`, if there is one here or above.
    pub defect: Option<usize>,
    /// Live has what `clearWith` leaves of a removal.
    pub is_cleared: bool,
    /// No `optional` object above it is missing.
    pub has_default: bool,
    pub is_version: bool,
    /// Live shows what the target has here. It does not for a `writeOnly` value.
    pub is_visible: bool,
    /// That of its value, unless that has fields of its own.
    pub secrecy: Secrecy,

    /// Who wrote live's value, if that is known better than the state and live can tell.
    pub known_writer: Option<Text>,
    pub holds: HoldMarks,
    pub in_flight: Option<Box<InFlight>>,
    /// A value other than live's that the target has queued.
    pub queued: Option<Result<Value, ExpressionError>>,
}

/// The holds at a site, each as a place in the tree's `holds`.
#[derive(Clone, Copy, Default)]
pub struct HoldMarks {
    /// Another manager's hold or a pause that covers it.
    pub other: Option<usize>,
    /// One that names something inside it.
    pub inside: Option<usize>,
    /// The caller's own hold that covers it.
    pub own: Option<usize>,
}

/// A write that live does not show yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InFlight {
    pub manager: Text,
    pub value: Option<FieldValue>,
    pub until: Time,
    /// When a new item was sent, and its place in the list.
    pub place: Option<(Time, usize)>,
    /// It has landed, and this read is older than it.
    pub is_stale_read: bool,
    /// The reads and confirmations so far leave it open what the target has.
    pub is_in_doubt: bool,
}

impl<'a> std::ops::Index<SiteId> for Tree<'a> {
    type Output = Site<'a>;

    fn index(&self, id: SiteId) -> &Site<'a> {
        &self.sites[id]
    }
}

impl std::ops::IndexMut<SiteId> for Tree<'_> {
    fn index_mut(&mut self, id: SiteId) -> &mut Self::Output {
        &mut self.sites[id]
    }
}

impl Site<'_> {
    pub fn entries(&self) -> &[Entry] {
        self.field.as_ref().map_or(&[], |field| &field.entries)
    }

    pub fn entry(&self, manager: &str) -> Option<&Entry> {
        self.field.as_ref()?.entry(manager)
    }

    pub fn writes(&self) -> &[Write] {
        self.field.as_ref().map_or(&[], |field| &field.writes)
    }

    /// Whether a write here has landed a moment ago, or may yet.
    pub fn is_being_written(&self) -> bool {
        self.writes().iter().any(|write| !write.has_failed())
    }

    pub fn queued_value(&self) -> Option<&Value> {
        self.queued.as_ref()?.as_ref().ok()
    }

    /// Whether live has nothing here, or only what a removal leaves.
    pub fn is_gone(&self) -> bool {
        self.live.is_none() || self.is_cleared
    }

    /// Whether the caller declares an object or list here that a rule with `prune` names.
    pub fn may_prune(&self) -> bool {
        self.desired.is_some() && self.shape.pruning_rules().next().is_some()
    }

    /// Whether the caller declares a field here.
    pub fn is_declared(&self) -> bool {
        self.wish.as_ref().is_some_and(|wish| *wish != FieldValue::EmptyList)
    }
}

impl<'a> Tree<'a> {
    pub fn now(&self) -> Time {
        self.environment.now
    }

    pub fn len(&self) -> usize {
        self.sites.len()
    }

    pub fn ids(&self) -> std::ops::Range<SiteId> {
        ROOT..self.sites.len()
    }

    pub fn exists(&self) -> bool {
        self[ROOT].live.is_some()
    }

    /// Live's value of the version field, if that is a whole number.
    pub fn version(&self) -> Option<i64> {
        self.policy.version_in(self[ROOT].live?)
    }

    /// Live's value with its `null` members, which whatever carries it along must keep.
    pub fn as_read(&self, id: SiteId) -> Option<&'a Value> {
        let site = &self[id];
        match (site.live.and(self.with_nulls), site.segment.key()) {
            (None, _) => site.live,
            (document, _) if id == ROOT => document,
            (_, Some(key)) => self.as_read(site.parent)?.get(key),
            (_, None) => self.as_read(site.parent)?.as_list()?.get(site.live_index),
        }
    }

    /// `id`, its parent, and so on up to the root.
    pub fn upwards(&self, id: SiteId) -> impl Iterator<Item = SiteId> + use<'_, 'a> {
        std::iter::successors(Some(id), |&id| (id != ROOT).then(|| self[id].parent))
    }

    /// `id` and all below it, each before its children.
    pub fn subtree(&self, id: SiteId) -> impl Iterator<Item = SiteId> + use<'_, 'a> {
        let mut stack = SmallVec::<[SiteId; 8]>::from_slice(&[id]);
        std::iter::from_fn(move || {
            let id = stack.pop()?;
            stack.extend(self[id].children.iter().rev().copied());
            Some(id)
        })
    }

    pub fn path(&self, id: SiteId) -> Path {
        let above: SmallVec<[SiteId; 8]> = self.upwards(id).filter(|id| *id != ROOT).collect();
        above.into_iter().rev().map(|id| self[id].segment.clone()).collect()
    }

    /// The key fields of an item of a keyed list. They belong to its presence, and have no sites.
    pub fn key_fields(&self, id: SiteId) -> &'a [Text] {
        if self[id].segment.is_item() { self[self[id].parent].shape.key_fields() } else { &[] }
    }

    pub fn child(&self, parent: SiteId, segment: &Segment) -> Option<SiteId> {
        self.by_identity.get(&(parent, self[parent].shape.identity(segment))).copied()
    }

    pub fn find(&self, path: &Path) -> Option<SiteId> {
        path.segments().iter().try_fold(ROOT, |id, segment| self.child(id, segment))
    }

    /// The item around the nearest item.
    pub fn outer_item(&self, id: SiteId) -> Option<SiteId> {
        self[self[self[id].item?].parent].item
    }

    /// The site that `variable` stands for in an expression at `id`, if a patch can change what it reads there.
    pub fn start_in_next(&self, id: SiteId, variable: Variable) -> Option<SiteId> {
        match variable.source() {
            Origin::Next => Some(ROOT),
            Origin::Item => self[id].item,
            Origin::OuterItem => self.outer_item(id),
            Origin::LiveOuterItem | Origin::Document | Origin::Annotations | Origin::Other => None,
        }
    }

    /// The deepest site on the way that `keys` lead from `start`, and whether that is their end.
    pub fn follow(&self, start: SiteId, keys: &[Text]) -> (SiteId, bool) {
        let step = |id, key: &Text| self.child(id, &Segment::Key(key.clone())).ok_or(id);
        keys.iter().try_fold(start, step).map_or_else(|id| (id, false), |id| (id, true))
    }

    /// The record of a site, made if there is none.
    pub fn field_mut(&mut self, id: SiteId) -> &mut Field {
        let path = if self[id].field.is_none() { self.path(id) } else { Path::default() };
        Arc::make_mut(self[id].field.get_or_insert_with(|| Arc::new(Field { path, ..Field::default() })))
    }

    /// The records to store: those that were stored keep their order.
    pub fn fields(&self) -> Vec<Arc<Field>> {
        self.in_stored_order(|id| self[id].field.as_ref())
    }

    /// The same, for records that are kept beside the tree.
    pub fn in_stored_order<'f>(&self, field_at: impl Fn(SiteId) -> Option<&'f Arc<Field>>) -> Vec<Arc<Field>> {
        let stored = |id: SiteId| Some((self[id].slot, Arc::clone(field_at(id).filter(|field| !field.is_empty())?)));
        let mut fields: Vec<_> = self.aside.iter().cloned().chain(self.subtree(ROOT).filter_map(stored)).collect();
        fields.sort_by_key(|(slot, _)| *slot);
        fields.into_iter().map(|(_, field)| field).collect()
    }
}
