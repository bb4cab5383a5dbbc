//! `follows`: any patch that is sent anyway brings the field along.

use super::adjusting::{adjust, changes_read_by, obstacle_to_adjusting, veto};
use crate::engine::decide::decider::Decider;
use crate::engine::decide::groups::group_of;
use crate::engine::decide::verdict::Why;
use crate::engine::model::FieldValue;
use crate::engine::tree::Effect;

pub fn bring_along(decider: &mut Decider<'_, '_>) {
    let tree = decider.tree;
    let is_sent_anyway = decider.verdicts.sends().next().is_some();
    for (id, follows) in tree.ids().filter_map(|id| Some((id, tree[id].shape.follows()?))) {
        let Some(next) = decider.next() else { return };
        let current = decider.reading.before.value(tree, id).or(tree.live_value(id).cloned());
        let is_in_next = tree.is_in_existing_unit(id) || decider.effect(tree[id].unit).is_some();
        let is_going = tree.upwards(id).any(|site| decider.effect(site).is_some_and(Effect::replaces_subtree));
        let is_absent = || decider.ruling(id).is_ok_and(|ruling| ruling.mode.removes());
        // Setting a field under a value of another form would destroy that value.
        let has_room =
            tree[id].clash.is_none_or(|clash| tree.subtree(clash).any(|site| decider.effect(site).is_some()));
        let is_wanted = tree[id].live.is_some() || (tree[id].is_declared() && has_room);
        if !is_sent_anyway || !is_in_next || is_going || !is_wanted || is_absent() {
            continue;
        }
        let is_other_call = decider.turn.is_some_and(|turn| turn.group != group_of(tree, id));
        if is_other_call && changes_read_by(decider, id, follows).is_empty() {
            continue;
        }
        let Ok(Some(followed)) = follows.evaluate(&|variable| decider.bind(id, next, variable)) else { continue };
        if current.as_ref().is_some_and(|current| tree[id].shape.same(current, &followed)) {
            continue;
        }
        let is_never_created =
            current.is_none() && decider.verdict(id).is_some_and(|verdict| verdict.why == Why::NeverSent);
        let effect = Effect::Set(FieldValue::Value(followed));
        match obstacle_to_adjusting(decider, id, &effect) {
            None => adjust(decider, id, Why::AdjustedToFollow, effect),
            Some(_) if is_never_created => {}
            Some(obstacle) => {
                // A new item has no changes to hold back but itself.
                let changes = if tree.is_in_existing_unit(id) {
                    changes_read_by(decider, id, follows)
                } else {
                    vec![tree[id].unit]
                };
                veto(decider, changes, &obstacle);
            }
        }
    }
}
