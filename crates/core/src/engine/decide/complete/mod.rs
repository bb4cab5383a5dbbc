//! Completes the patch so that the target will take it.

mod adjusting;
mod follows;
mod keys;
mod one_of;
mod range;

pub use range::requested_values;

use super::decider::Decider;

pub fn the_patch(decider: &mut Decider<'_, '_>) {
    if !decider.tree.policy.fields.is_empty() {
        follows::bring_along(decider);
        range::live_values(decider);
        one_of::remove_other_members(decider);
        keys::keep_names(decider);
    }
}
