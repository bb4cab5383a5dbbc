//! Whether the caller has changed something, as opposed to live having drifted.

use super::decider::Decider;
use crate::engine::model::{Applied, Entry, FieldValue};
use crate::engine::read::SiteId;

impl Decider<'_, '_> {
    /// Whether the caller's wish differs from its last-applied, or takes back an unconfirmed write:
    /// that write may have landed, so even the value from before counts as a change.
    pub fn is_changed(&self, id: SiteId) -> bool {
        let (Some(entry), Some(wish)) = (self.own_entry(id), &self.tree[id].wish) else {
            return !self.is_in_unchanged_secret(id);
        };
        let is_wish = |other: Option<&FieldValue>| other.is_some_and(|other| self.tree.same(id, other, wish));
        let has_unconfirmed =
            self.tree[id].writes().iter().any(|write| write.is_unconfirmed_wish_of(&entry.manager, self.tree.now()));
        !is_wish(entry.last_applied()) || (has_unconfirmed && !is_wish(entry.declared()))
    }

    /// A digest cannot be split when a policy divides its value, but it can tell that nothing in it has changed.
    fn is_in_unchanged_secret(&self, id: SiteId) -> bool {
        let is_unchanged = |above: SiteId| match (
            self.own_entry(above).and_then(|entry| entry.last_applied()),
            self.tree[above].desired,
        ) {
            (Some(digest @ FieldValue::Secret(_)), Some(desired)) => {
                self.tree.same(above, digest, &FieldValue::Value(desired.clone()))
            }
            _ => false,
        };
        self.tree.upwards(id).skip(1).any(is_unchanged)
    }

    /// Whether the caller has changed or dropped something in a missing item.
    pub fn has_change_inside(&self, id: SiteId) -> bool {
        let is_changed = |inner: SiteId| {
            if !self.tree[inner].is_declared() {
                let was_field = |entry: &Entry| entry.is_active() && entry.declared() != Some(&FieldValue::EmptyList);
                return self.own_entry(inner).is_some_and(was_field);
            }
            self.is_changed(inner)
                && !self.ruling(inner).is_ok_and(|ruling| ruling.mode.withholds())
                && self.tree[inner].shape.follows().is_none()
        };
        self.tree.is_missing_unit(id) && self.tree.subtree(id).skip(1).any(is_changed)
    }

    /// Whether what live has would be adopted, since nothing is known of what the caller applied.
    pub fn may_adopt(&self, id: SiteId) -> bool {
        let Some(entry) = self.own_entry(id) else { return self.reading.is_adopting };
        match entry.applied {
            Applied::Value(_) => false,
            Applied::Adoptable => self.tree.same_or_both_missing(id, entry.declared(), self.tree[id].wish.as_ref()),
            Applied::Nothing => self.reading.is_adopting && self.tree[id].writes().is_empty(),
        }
    }

    pub fn is_changed_on_purpose(&self, id: SiteId) -> bool {
        self.is_changed(id) && !self.may_adopt(id)
    }
}
