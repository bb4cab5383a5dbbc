//! `writeOnly` values. Live says nothing of them, so what was last written stands in for it.

use super::{Site, SiteId, Tree};
use crate::document::Value;
use crate::engine::model::{Field, FieldValue};
use crate::policy::Form;

/// How a wish compares to what the target has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    Equal,
    Differs,
    /// It is unchanged, but nobody here wrote it, so the target may have another value.
    Unverifiable,
    /// It is the mask that live shows, and no real value.
    EchoedMask,
}

impl<'a> Site<'a> {
    /// Live's value, if that is a mask or has one in it.
    pub fn mask(&self) -> Option<&'a Value> {
        self.live.filter(|live| self.live_form == Some(Form::Single) && self.shape.holds_write_only(live))
    }
}

impl Tree<'_> {
    /// The record of a `writeOnly` value that the target is known to have here.
    pub fn hidden(&self, id: SiteId) -> Option<&Field> {
        let field = self[id].field.as_deref().filter(|field| field.is_hidden)?;
        (!self[id].is_visible && self.is_in_existing_unit(id)).then_some(field)
    }

    /// `None` if live can tell. `is_changed` says whether the caller has changed its wish.
    pub fn likeness_of_hidden(
        &self,
        id: SiteId,
        wish: Option<&FieldValue>,
        is_changed: impl Fn() -> bool,
    ) -> Option<Likeness> {
        let site = &self[id];
        if site.is_visible {
            return None;
        }
        let (exists, written) = (self.is_in_existing_unit(id), self.hidden(id).and_then(|field| field.seen.as_ref()));
        let is_unchanged = exists && !is_changed();
        let is_equal = match wish {
            None => !exists && site.live.is_none(),
            Some(FieldValue::Value(_)) => is_unchanged && self.same_or_both_missing(id, written, wish),
            Some(FieldValue::Exists) if is_unchanged => true,
            Some(_) => exists && self.shows(id, wish),
        };
        let known_mask = site.field.as_ref().and_then(|field| field.mask.as_ref());
        let is_mask = (site.live.is_some() && site.live == wish.and_then(FieldValue::as_value))
            || known_mask.zip(wish).is_some_and(|(mask, wish)| self.same(id, mask, wish));
        Some(if is_equal {
            Likeness::Equal
        } else if is_unchanged && written.is_none() {
            Likeness::Unverifiable
        } else if is_mask {
            Likeness::EchoedMask
        } else {
            Likeness::Differs
        })
    }
}
