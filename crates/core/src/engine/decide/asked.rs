//! The questions that the table of results asks about a field.

use super::decider::Decider;
use super::verdict::{Fault, Ruling};
use crate::engine::model::{FieldValue, Purpose, Stage, Write};
use crate::engine::tree::{Effect, Likeness, SiteId, Tree};
use crate::policy::Limit;

/// A declared field, or one that an edit removes.
pub struct Asked<'a, 'r, 'f> {
    pub decider: &'f Decider<'a, 'r>,
    pub tree: &'a Tree<'a>,
    pub id: SiteId,
    pub want: Effect,
    pub ruling: Ruling<'a>,
    /// Its value follows another field's.
    pub follows: bool,
}

impl Asked<'_, '_, '_> {
    pub fn is_changed(&self) -> bool {
        self.decider.is_changed(self.id)
    }

    pub fn is_queued(&self) -> bool {
        self.tree.has_queued(self.id, self.want.value())
    }

    pub fn unreadable_queue(&self) -> Option<Fault> {
        self.tree[self.id].queued.clone()?.err().map(Fault::Expression)
    }

    /// What live says of the wish. For a `writeOnly` field, what is known to have been written says it.
    pub fn likeness(&self) -> Likeness {
        let (tree, id) = (self.tree, self.id);
        if tree[id].queued_value().is_some() {
            return Likeness::Differs;
        }
        if let Some(likeness) = tree.likeness_of_hidden(id, self.want.value(), || self.is_changed()) {
            return likeness;
        }
        let is_equal = match self.want.value() {
            None => tree[id].is_gone(),
            wish => tree.is_in_existing_unit(id) && tree.shows(id, wish),
        };
        if is_equal { Likeness::Equal } else { Likeness::Differs }
    }

    /// Whether the target ignored this value, if it stored it in a form that live still shows.
    pub fn rewrite(&self) -> Option<bool> {
        let rewrite = self.decider.own_entry(self.id)?.footprint.rewrite.as_ref()?;
        let is_current = self.tree.is_in_existing_unit(self.id)
            && (rewrite.was_ignored || self.tree[self.id].queued_value().is_none());
        let is_same = self.tree.is_same_wish(self.id, Some(&rewrite.sent), self.want.value())
            && !self.decider.has_new_wish_inside(self.id);
        (is_current && is_same).then_some(rewrite.was_ignored)
    }

    pub fn is_adopted(&self) -> bool {
        self.decider.may_adopt(self.id)
            && !self.has_no_live_value()
            && (!self.tree.is_missing_unit(self.id) || self.decider.is_switched_off(self.id))
    }

    /// A unit that is missing has been deleted by someone else, and a `oneOf` member may have been replaced. Both stay so.
    pub fn has_no_live_value(&self) -> bool {
        self.tree.live_value(self.id).is_none()
            && !self.tree[self.id].is_unit
            && self.tree[self.id].is_visible
            && !self.decider.is_switched_off(self.id)
    }

    /// The write of this value that may have landed, if live now has one that is neither it nor the one from before.
    pub fn overtaken_write(&self) -> Option<&Write> {
        let (tree, id) = (self.tree, self.id);
        let may_have_landed = |write: &Write| match write.stage {
            Stage::Accepted { .. } => true,
            Stage::Unconfirmed => write.has_expired(tree.now(), tree.policy.in_flight_for),
            Stage::Presumed { .. } | Stage::Failed { .. } | Stage::Landed { .. } => false,
        };
        let is_overtaken = |write: &&Write| {
            let Purpose::Declared(declared) = &write.purpose else { return false };
            may_have_landed(write)
                && tree.is_same_wish(id, Some(declared), self.want.value())
                && Some(&write.manager) == self.decider.reading.declarer
                && !write.replaced().any(|before| tree.shows(id, before))
        };
        tree[id].live.and(tree[id].writes().iter().find(is_overtaken))
    }

    /// Whether live is missing, or on the wrong side of the declared value.
    pub fn falls_short(&self, limit: Limit) -> Result<bool, Fault> {
        let site = &self.tree[self.id];
        let live = site.queued_value().or(self.tree.live_value(self.id)).filter(|_| site.is_visible);
        let Some((live, wanted)) = live.zip(self.want.value().and_then(FieldValue::as_value)) else { return Ok(true) };
        let order = site.shape.order(live, wanted).ok_or_else(|| Fault::Unordered(live.clone(), wanted.clone()))?;
        Ok(order == limit.good_side().reverse())
    }

    pub fn is_revert(&self) -> bool {
        self.tree.is_in_existing_unit(self.id) && !self.is_changed() && !self.decider.has_change_inside(self.id)
    }
}
