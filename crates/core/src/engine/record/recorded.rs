//! The state after a decision, as it is being made.

use std::sync::Arc;

use uuid::Uuid;

use crate::engine::model::{Field, Head};
use crate::engine::tree::{SiteId, Tree};

/// The state after a decision.
pub struct Recorded {
    pub head: Head,
    /// The record of each site.
    pub fields: Vec<Option<Arc<Field>>>,
    /// The id of the patch, if there is one.
    pub patch_id: Option<Uuid>,
    /// The patch was handed out before, and never confirmed.
    pub is_resend: bool,
    /// The sites whose write has been handed out before.
    pub retried: foldhash::HashSet<SiteId>,
    /// The sites where what the caller declares, or how that fares, has changed, in order.
    pub news: Vec<SiteId>,
    /// Those of them where it keeps going back and forth.
    pub flipping: Vec<SiteId>,
    pub has_new_overrides: bool,
}

impl Recorded {
    /// Whether `manager` is in a fight over the field.
    pub fn is_fighting(&self, tree: &Tree<'_>, id: SiteId, manager: &str) -> bool {
        let set_backs = self.head.contests.set_backs(&tree.path(id), manager);
        set_backs.is_some_and(|set_backs| set_backs.is_fight(tree[id].shape.fight_terms()))
    }

    pub(super) fn field_mut(&mut self, tree: &Tree<'_>, id: SiteId) -> &mut Field {
        let new = || Arc::new(Field { path: tree.path(id), ..Field::default() });
        Arc::make_mut(self.fields[id].get_or_insert_with(new))
    }
}
