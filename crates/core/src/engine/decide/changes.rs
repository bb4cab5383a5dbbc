//! Whether the caller has changed something, as opposed to live having drifted.

use foldhash::HashSet;

use super::decider::Decider;
use crate::engine::model::{Applied, Entry, FieldValue, UNKNOWN_SECRET};
use crate::engine::tree::SiteId;
use crate::policy::Mode;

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
        let last_applied = self.reading.last_applied(id);
        let is_applied = match (&entry.applied, wish) {
            (Applied::Rounded(FieldValue::Value(rounded)), FieldValue::Value(value))
                if self.tree[id].shape.same(rounded, &value.rounded()) =>
            {
                true
            }
            _ => is_wish(last_applied) && !self.orders_a_new_item(id, last_applied),
        };
        !is_applied || (has_unconfirmed && !is_wish(entry.declared()))
    }

    /// Whether the caller's order names one of live's items for the first time, and live has that item elsewhere.
    fn orders_a_new_item(&self, id: SiteId, last_applied: Option<&FieldValue>) -> bool {
        let (tree, wish) = (self.tree, self.tree[id].wish.as_ref());
        let (Some(FieldValue::Order(wanted)), Some(FieldValue::Order(applied))) = (wish, last_applied) else {
            return false;
        };
        let known: HashSet<_> = applied.iter().filter_map(|item| tree.child(id, item)).collect();
        let items: Vec<_> =
            wanted.iter().filter_map(|item| tree.child(id, item)).filter(|item| tree[*item].live.is_some()).collect();
        // An item is in its place if all that are declared before it are before it in live, and no others.
        let mut in_live: Vec<_> = items.iter().map(|item| tree[*item].live_index).collect();
        in_live.sort_unstable();
        let mut furthest = 0;
        items.iter().zip(in_live).any(|(item, place)| {
            furthest = furthest.max(tree[*item].live_index);
            !known.contains(item) && (tree[*item].live_index != place || furthest != place)
        })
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

    /// Whether anything in a missing item is declared otherwise than in the caller's last proposal.
    pub fn has_new_wish_inside(&self, id: SiteId) -> bool {
        let is_new = |inner| {
            !self.tree.is_same_wish(
                inner,
                self.own_entry(inner).and_then(Entry::declared),
                self.tree[inner].wish.as_ref(),
            )
        };
        self.tree.is_missing_unit(id) && self.tree.subtree(id).skip(1).any(is_new)
    }

    /// Whether what live has would be adopted, since nothing is known of what the caller applied.
    pub fn may_adopt(&self, id: SiteId) -> bool {
        let Some(entry) = self.own_entry(id) else {
            let is_undivided = |above| {
                self.own_entry(above).is_some_and(|entry| {
                    matches!(entry.applied, Applied::Undivided(_)) || entry.declared() == Some(&UNKNOWN_SECRET)
                })
            };
            return self.reading.is_adopting
                || (self.tree.upwards(id).any(is_undivided) && !self.is_in_unchanged_secret(id));
        };
        match entry.applied {
            _ if self.reading.last_applied(id).is_some() => false,
            Applied::Value(_) | Applied::Undivided(_) | Applied::Rounded(_) => false,
            Applied::Unknown => true,
            Applied::Adoptable => self.tree.same_or_both_missing(id, entry.declared(), self.tree[id].wish.as_ref()),
            Applied::Nothing => self.reading.is_adopting && !self.tree[id].is_being_written(),
        }
    }

    /// Whether someone has replaced the `oneOf` member around `id` with another, and the caller leaves it at that.
    pub fn is_switched_off(&self, id: SiteId) -> bool {
        self.tree.replaced_member(id).is_some_and(|member| !self.insists_on(member))
    }

    /// The same, but the caller brings its member back, which it must do whole.
    pub fn is_switching_back(&self, id: SiteId) -> bool {
        self.tree.replaced_member(id).is_some_and(|member| self.insists_on(member))
    }

    /// Whether any field in a missing member would be sent by itself.
    fn insists_on(&self, member: SiteId) -> bool {
        self.tree.subtree(member).filter(|id| self.tree[*id].is_declared()).any(|id| {
            self.ruling(id).is_ok_and(|ruling| match ruling.mode {
                Mode::Enforce | Mode::AtLeast | Mode::AtMost => true,
                Mode::OnChange => self.is_changed_on_purpose(id),
                Mode::Initial | Mode::Immutable | Mode::Never | Mode::Absent => false,
            })
        })
    }

    pub fn is_changed_on_purpose(&self, id: SiteId) -> bool {
        self.is_changed(id) && !self.may_adopt(id)
    }
}
