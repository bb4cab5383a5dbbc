//! Finds the places where a document cannot be divided into fields as the policy says.

use super::{SiteId, Tree};
use crate::document::Segment;
use crate::engine::model::FieldValue;
use crate::policy::{Defect, Form};

pub struct Defective {
    pub site: SiteId,
    pub defect: Defect,
    /// The request is at fault, and neither live nor the policy.
    pub is_callers: bool,
}

impl Tree<'_> {
    pub(in crate::engine) fn mark_defects(&mut self) {
        let uses = &self.policy.uses;
        let has_list_for_object = |id: SiteId| {
            [self[id].desired, self[id].live]
                .into_iter()
                .flatten()
                .any(|value| self[id].shape.list_for_object(value).is_some())
        };
        if !(uses.text || uses.caseless || uses.unusual_keys || self.ids().any(has_list_for_object)) {
            return;
        }
        for id in self.ids() {
            self[id].defect = self[id].defect.or(self[self[id].parent].defect);
            // A mistake of the caller's counts even inside what is defective anyway.
            if let Some(found) = self.defect_at(id).filter(|found| found.is_callers || self[id].defect.is_none()) {
                self[found.site].defect = Some(self.defects.len());
                self.defects.push(found);
            }
        }
    }

    fn defect_at(&self, id: SiteId) -> Option<Defective> {
        let site = &self[id];
        let is_one_field = site.wish.as_ref().is_some_and(FieldValue::is_single);
        let Some(defect) = site.desired.and_then(|desired| site.shape.defect_in_desired(desired, is_one_field)) else {
            let defect = site.shape.defect_in_live(site.live?, site.live_form == Some(Form::Single))?;
            return Some(Defective { site: id, defect, is_callers: false });
        };
        let (site, is_callers) = match &defect {
            Defect::SameName(name, _) => {
                (self.child(id, &Segment::Key(name.clone())).filter(|_| !is_one_field).unwrap_or(id), true)
            }
            Defect::Unreadable(_) => (id, true),
            Defect::DottedKey(_) | Defect::Unnamed(_) | Defect::ListForObject => (id, false),
        };
        Some(Defective { site, defect, is_callers })
    }

    pub fn defect(&self, id: SiteId) -> Option<&Defective> {
        self[id].defect.map(|place| &self.defects[place])
    }

    /// Whether this read says nothing of what the target has at `id`.
    pub fn is_unreadable(&self, id: SiteId) -> bool {
        self.defect(id).is_some_and(|found| !found.is_callers && matches!(found.defect, Defect::Unreadable(_)))
    }
}
