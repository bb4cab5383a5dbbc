//! The writes that a read does not show yet: those that the target has accepted, and those that the read is too old for.

use foldhash::HashSet;

use super::effect::Effect;
use super::tree::{InFlight, SiteId, Tree};
use crate::engine::model::{FieldValue, Stage, Time, Write};

/// The latest write, if this read shows the value from before one that landed a moment ago.
pub fn stale_read(tree: &Tree<'_>, id: SiteId) -> Option<InFlight> {
    let recent = || tree[id].writes().iter().filter_map(|write| Some((write, write.lags_until(tree.now())?)));
    let (latest, until) = recent().next_back()?;
    let shows_earlier = recent().any(|(write, _)| write.replaced().any(|before| tree.shows(id, before)));
    // If a later write puts the old value back, the read may as well be fresh.
    let is_next = |write: &&Write| {
        write.awaited_until(tree.now()).is_some() || (write.is_open() && tree.shows(id, write.value.as_ref()))
    };
    let write = tree[id].writes().iter().rev().find(is_next).unwrap_or(latest);
    (will_have_unit(tree, id) && shows_earlier && !tree.shows(id, latest.value.as_ref())).then(|| InFlight {
        is_stale_read: true,
        is_in_doubt: write.stage == Stage::Unconfirmed,
        ..in_flight(write, until)
    })
}

fn in_flight(write: &Write, until: Time) -> InFlight {
    let place = write.place.map(|place| (write.sent_at, place));
    InFlight {
        manager: write.manager.clone(),
        value: write.value.clone(),
        until,
        place,
        is_stale_read: false,
        is_in_doubt: false,
    }
}

pub fn accepted_write(tree: &Tree<'_>, id: SiteId) -> Option<InFlight> {
    let (write, until) =
        tree[id].writes().iter().rev().find_map(|write| Some((write, write.awaited_until(tree.now())?)))?;
    Some(in_flight(write, until))
}

/// Whether the resource, item or `whole` object around `id` is in live or on its way. If it is neither, someone has
/// deleted it, and no write to what was in it brings it back.
fn will_have_unit(tree: &Tree<'_>, id: SiteId) -> bool {
    let unit = tree[id].unit;
    let is_coming = || tree[unit].in_flight.as_ref().is_some_and(|write| write.value.is_some());
    tree.is_in_existing_unit(id) || (is_coming() && will_have_unit(tree, unit))
}

/// What the target is about to do to one place.
pub enum Awaited {
    Effect(Effect),
    /// It writes a sensitive value that the caller does not know, and of which only a digest is stored.
    Secret,
}

pub fn awaited(tree: &Tree<'_>, id: SiteId) -> Option<Awaited> {
    let site = &tree[id];
    let Some(write) = &site.in_flight else {
        return site.queued_value().map(|value| Awaited::Effect(Effect::Set(FieldValue::Value(value.clone()))));
    };
    will_have_unit(tree, id).then(|| match &write.value {
        Some(secret @ FieldValue::Secret(_)) => {
            let known = site.wish.clone().filter(|wish| tree.same(id, wish, secret));
            known.map_or(Awaited::Secret, |value| Awaited::Effect(Effect::Set(value)))
        }
        value => Awaited::Effect(value.clone().into()),
    })
}

/// Whether a read of `list` that misses several patches leaves it open what they made of it: an item has come and
/// gone, or more than one patch has had a say in its order.
pub fn has_lost_track(tree: &Tree<'_>, list: SiteId) -> bool {
    let unseen = |id: SiteId| tree[id].writes().iter().filter(|write| write.unseen_until(tree.now()).is_some());
    let items = || tree[list].children.iter().copied().filter(|item| tree[*item].segment.is_item());
    let patches: HashSet<_> = items().chain([list]).flat_map(unseen).map(|write| write.patches.last()).collect();
    let is_back = |item: SiteId| {
        unseen(item).count() > 1
            && unseen(item).next_back().is_some_and(|write| write.value.is_some())
            && tree[item].live.is_some()
    };
    (tree[list].shape.is_ordered() && patches.len() > 1) || items().any(is_back)
}
