//! The writes that a read does not show yet: those that the target has accepted, and those that the read is too old for.

use foldhash::HashSet;

use crate::engine::model::{FieldValue, Time, Write};
use crate::engine::tree::{Effect, InFlight, ROOT, SiteId, Tree};

/// The write that this read may be too old for.
pub fn stale_read(tree: &Tree<'_>, id: SiteId) -> Option<InFlight> {
    stale_value(tree, id).or_else(|| stale_below(tree, id))
}

/// The latest write, if this read shows what there was before one that landed a moment ago.
fn stale_value(tree: &Tree<'_>, id: SiteId) -> Option<InFlight> {
    let recent = || tree[id].writes().iter().filter_map(|write| Some((write, write.lags_until(tree.now())?)));
    let (latest, until) = recent().next_back()?;
    // If what is around it has gone and come back, any other value may be from before that.
    let may_be_older = || tree.upwards(id).skip(1).any(|above| has_come_back(tree, above));
    let shows_earlier = !tree.shows(id, latest.value.as_ref())
        && (recent().any(|(write, _)| write.replaced().any(|before| tree.shows(id, before))) || may_be_older());
    let shows_cancelled = recent().any(|(write, _)| tree.has_queued(id, write.cancels.as_ref()))
        && !tree.has_queued(id, latest.value.as_ref());
    // If a later write puts the old value back, the read may as well be fresh.
    let is_next = |write: &&Write| {
        write.awaited_until(tree.now()).is_some()
            || ((write.is_open() || write.has_failed()) && tree.shows(id, write.value.as_ref()))
    };
    let write = tree[id].writes().iter().rev().find(is_next).unwrap_or(latest);
    (will_have_unit(tree, id) && (shows_earlier || shows_cancelled)).then(|| InFlight {
        is_stale_read: true,
        is_in_doubt: write.unseen_until(tree.now()).is_none() || write.is_contradicted,
        ..in_flight(write, until)
    })
}

/// A read from before a subtree was filled also looks like one from after it was removed or replaced.
fn stale_below(tree: &Tree<'_>, id: SiteId) -> Option<InFlight> {
    let clears = |write: &&Write| write.is_open() && write.value.as_ref().is_none_or(FieldValue::is_single);
    let write = tree[id].writes().iter().rfind(clears)?;
    let below = tree.subtree(id).skip(1).find_map(|inner| stale_value(tree, inner))?;
    tree.shows(id, write.value.as_ref()).then(|| InFlight {
        is_stale_read: true,
        is_in_doubt: true,
        ..in_flight(write, below.until)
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

/// The latest write that a read may not show, where this one shows nothing at all.
pub fn unverifiable_write(tree: &Tree<'_>, id: SiteId) -> Option<InFlight> {
    let write = unseen(tree, id).next_back()?;
    Some(InFlight {
        is_in_doubt: true,
        is_stale_read: write.has_landed(),
        ..in_flight(write, write.unseen_until(tree.now())?)
    })
}

/// Whether the resource and the items around `id` are in live or on their way. If one is neither, someone has
/// deleted it, and no write to what was in it brings it back.
fn will_have_unit(tree: &Tree<'_>, id: SiteId) -> bool {
    let unit = tree[id].unit;
    let is_object = unit != ROOT && !tree[unit].segment.is_item();
    let is_coming = || is_object || tree[unit].in_flight.as_ref().is_some_and(|write| write.value.is_some());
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
    (will_have_unit(tree, id) && !tree.is_unreadable(id)).then(|| match &write.value {
        Some(secret @ FieldValue::Secret(_)) => {
            let known =
                site.wish.clone().filter(|wish| tree.same(id, wish, secret)).or_else(|| tree.revealed(id, secret));
            known.map_or(Awaited::Secret, |value| Awaited::Effect(Effect::Set(value)))
        }
        value => Awaited::Effect(value.clone().into()),
    })
}

/// Whether a read that misses the write at `id` leaves it open what the target has. The broker does not store what
/// nobody declares, so it cannot tell what was lost when an item or object went and came back.
pub fn is_in_doubt(tree: &Tree<'_>, id: SiteId) -> bool {
    tree[id]
        .in_flight
        .as_ref()
        .is_some_and(|write| write.is_in_doubt || tree.upwards(id).any(|above| has_come_back(tree, above)))
}

/// The same for a list with a write in flight: an item has come and gone, or several patches have had a say in its order.
pub fn has_lost_track(tree: &Tree<'_>, list: SiteId) -> bool {
    let items = || tree[list].children.iter().copied().filter(|item| tree[*item].segment.is_item());
    let patches: HashSet<_> =
        items().chain([list]).flat_map(|id| unseen(tree, id)).map(|write| write.patches.last()).collect();
    (tree[list].shape.is_ordered() && patches.len() > 1) || items().any(|item| has_come_back(tree, item))
}

/// Whether the read has an item or object that has just been removed and made again, and so may have the old one.
fn has_come_back(tree: &Tree<'_>, id: SiteId) -> bool {
    let is_there = |value: Option<&FieldValue>| value == Some(&FieldValue::Exists);
    tree[id].live.is_some()
        && unseen(tree, id).any(|write| is_there(write.before.as_ref()))
        && unseen(tree, id).next_back().is_some_and(|write| is_there(write.value.as_ref()))
}

/// The writes at `id` that a read may not show.
pub fn unseen<'t>(tree: &'t Tree<'_>, id: SiteId) -> impl DoubleEndedIterator<Item = &'t Write> {
    let now = tree.now();
    tree[id].writes().iter().filter(move |write| write.unseen_until(now).is_some())
}
