//! Keys by expression are worked out from ordinary fields, so a write to one of those could turn an item into another.

use crate::document::Segment;
use crate::engine::decide::decider::Decider;
use crate::engine::decide::verdict::{Fault, Release, Ruling, Verdict, Why};
use crate::engine::read::View;
use crate::engine::tree::SiteId;
use crate::policy::{KeyExpression, ListKind};

pub fn keep_names(decider: &mut Decider<'_, '_>) {
    let tree = decider.tree;
    if !tree.policy.uses.unusual_keys {
        return;
    }
    let patched = View::new(tree, decider.verdicts.effects(tree).into_iter(), decider.reading.declarer);
    for item in tree.ids().filter(|id| patched.changed(*id).is_some()) {
        let list = &tree[tree[item].parent].shape;
        let (ListKind::Computed(keys), Segment::Item { nth, .. }) = (list.list_kind(), &tree[item].segment) else {
            continue;
        };
        let Some(selector) = patched.value(tree, item).and_then(|value| list.selector(&value)) else { continue };
        if tree.child(tree[item].parent, &Segment::Item { selector, nth: *nth }) == Some(item) {
            continue;
        }
        let changes = if tree.is_present(item) { changes_to_keys(decider, item, keys) } else { vec![item] };
        for change in changes {
            let is_drop =
                decider.verdict(change).is_some_and(|verdict| matches!(verdict.why, Why::Dropped | Why::Restored));
            let why =
                if is_drop { Why::Released(Release::NamesItem) } else { Why::PolicyError(Fault::ChangesKey(item)) };
            decider.verdicts.new_vetoes.push((change, Verdict::stays(why, Ruling::DEFAULT)));
        }
    }
}

fn changes_to_keys(decider: &Decider<'_, '_>, item: SiteId, keys: &[KeyExpression]) -> Vec<SiteId> {
    let tree = decider.tree;
    let read = keys.iter().flat_map(|key| key.expression.places()).map(|read| tree.follow(item, &read.keys));
    let touching = read.flat_map(|(site, is_exact)| {
        let above = tree.upwards(site).take_while(|above| *above != tree[item].parent);
        above.chain(tree.subtree(site).filter(move |_| is_exact))
    });
    touching.filter(|site| decider.effect(*site).is_some()).collect()
}
