//! `follows`: any patch that is sent anyway brings the field along.

use super::{adjust, changes_read_by, obstacle_to_adjusting, veto};
use crate::engine::Wish;
use crate::engine::round::Round;
use crate::engine::verdict::{Effect, Why};
use crate::policy::Mode;

pub(super) fn bring_along(round: &mut Round<'_, '_>) {
    let tree = round.tree;
    let is_sent_anyway = round.findings.sends().next().is_some();
    for (id, follows) in tree.ids().filter_map(|id| Some((id, tree[id].shape.follows()?))) {
        let Some(next) = round.next() else { return };
        let current = round.case.before.value(tree, id).or(tree.live_value(id));
        let is_in_next = tree.is_in_existing_unit(id) || round.effect(tree[id].unit).is_some();
        let is_going = tree.upwards(id).any(|site| round.effect(site).is_some_and(Effect::replaces_subtree));
        let is_absent = || round.ruling(id).is_ok_and(|ruling| ruling.mode == Mode::Absent);
        // Setting a field under a value of another form would destroy that value.
        let has_room = tree[id].clash.is_none_or(|clash| tree.subtree(clash).any(|site| round.effect(site).is_some()));
        let is_wanted = tree[id].live.is_some() || (tree[id].is_declared() && has_room);
        if !is_sent_anyway || !is_in_next || is_going || !is_wanted || is_absent() {
            continue;
        }
        let Ok(Some(followed)) = follows.evaluate(&|variable| round.bind(id, next, variable)) else { continue };
        if current.is_some_and(|current| tree[id].shape.same(current, &followed)) {
            continue;
        }
        let is_never_created =
            current.is_none() && round.verdict(id).is_some_and(|verdict| verdict.why == Why::NeverSent);
        let effect = Effect::Set(Wish::Value(followed));
        match obstacle_to_adjusting(round, id, &effect) {
            None => adjust(round, id, Why::AdjustedToFollow, effect),
            Some(_) if is_never_created => {}
            Some(obstacle) => {
                // A new item has no changes to hold back but itself.
                let changes = if tree.is_in_existing_unit(id) {
                    changes_read_by(round, id, follows)
                } else {
                    vec![tree[id].unit]
                };
                veto(round, changes, &obstacle);
            }
        }
    }
}
