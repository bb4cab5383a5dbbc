//! Dropping a field: what happens when a manager stops declaring it.

use super::decider::Decider;
use super::units;
use super::verdict::{Release, Ruling, Verdict, Why};
use crate::document::{Segment, Text, Value};
use crate::engine::model::{Entry, FieldValue, Original, Purpose, Stance, Write};
use crate::engine::read::Sharing;
use crate::engine::tree::{Effect, ROOT, SiteId};
use crate::policy::{Mode, OnDrop};

/// `None` if the caller has not dropped this field, or its verdict has to wait.
pub fn decide<'a>(decider: &Decider<'a, '_>, id: SiteId) -> Option<Verdict<'a>> {
    let (tree, site) = (decider.tree, &decider.tree[id]);
    let Some(entry) = decider.own_entry(id).filter(|entry| entry.is_active()) else {
        return removal_not_yet_seen(decider, id);
    };
    let forgotten = Verdict::stays(Why::Forgotten, Ruling::DEFAULT);
    // A field that is replaced by ones below it is not dropped, and an order leaves nothing to remove.
    if site.desired.is_some()
        || site.is_version
        || matches!(entry.declared(), Some(FieldValue::Order(_) | FieldValue::EmptyList))
    {
        return Some(forgotten);
    }
    // The drop may be why its item is created again, and must outlast a lost patch.
    if !tree.exists() || (!tree.is_in_existing_unit(id) && decider.effect(site.unit).is_some()) {
        return None;
    }

    if let Some(writing) = tree.write_in_flight(id) {
        return Some(Verdict::stays(Why::InFlight(writing), decider.ruling(id).unwrap_or(Ruling::DEFAULT)));
    }
    // A write of the manager's own that this read may be too old to show could still put the value there.
    let may_be_unseen = |write: &&Write| {
        write.is_unconfirmed_wish_of(&entry.manager, tree.now())
            && write.purpose != Purpose::Drop
            && tree.now() < write.sent_at + tree.policy.read_lag
    };
    if let Some(write) = site.writes().iter().find(may_be_unseen) {
        return Some(Verdict::stays(Why::Unseen(write.sent_at + tree.policy.read_lag), Ruling::DEFAULT));
    }
    if tree.has_queued(id, entry.footprint.left.as_ref()) {
        return Some(Verdict::stays(Why::Queued, Ruling::DEFAULT));
    }
    let is_gone = site.live.is_none() && tree.hidden(id).is_none();
    if is_gone && site.holds.other.is_none() && (entry.is_dropping() || !tree.is_in_existing_unit(id)) {
        return Some(forgotten);
    }
    let (ruling, follows) = match decider.ruling_and_following(id) {
        Ok(decided) => decided,
        // Whatever the rule would say, there is nothing to remove.
        Err(undecided) if is_gone && site.holds.other.is_none() => return undecided.verdict().ok().map(|_| forgotten),
        Err(undecided) => return undecided.verdict().ok(),
    };

    let released = |why| Some(Verdict::stays(Why::Released(why), ruling));
    let on_drop = if follows || decider.reading.proposal.is_partial { OnDrop::Keep } else { on_drop(ruling) };
    if on_drop == OnDrop::Keep {
        return released(Release::Kept);
    }
    if decider.reading.sharing.is_some() && is_spared(decider, id, entry) {
        return released(Release::NotAdded);
    }
    if let Some(hold) = site.holds.other {
        return Some(Verdict::stays(Why::Held(hold), ruling));
    }
    if is_replaced(decider, id) {
        return released(Release::Replaced);
    }
    if let Some(other) = other_declarer(decider, id, on_drop) {
        let required = site.is_unit.then(|| units::required_field(decider, id)).flatten();
        return released(required.map_or(Release::DeclaredBy(other), Release::Required));
    }
    let Some(left) = &entry.footprint.left else { return released(Release::NeverApplied) };
    if !still_shows(decider, id, left) {
        return released(Release::ChangedSince);
    }
    if entry.stance == Stance::DropIgnored {
        return Some(Verdict::stays(Why::DropIgnored, ruling));
    }
    let (why, effect) = match on_drop {
        OnDrop::Restore => match original(decider, id, entry) {
            Some(effect) => (Why::Restored, effect),
            None => return released(Release::NothingToRestore),
        },
        OnDrop::Remove | OnDrop::Keep => (Why::Dropped, Effect::Remove),
    };
    if effect == Effect::Remove
        && let Some(release) = units::reason_to_stay(decider, id, ruling)
    {
        return released(release);
    }
    Some(match ruling.mode {
        _ if effect == Effect::Remove && site.is_cleared && tree.hidden(id).is_none() => forgotten,
        Mode::Immutable => Verdict::stays(Why::NeedsReplacement, ruling),
        Mode::Never => Verdict::stays(Why::Released(Release::Kept), ruling),
        Mode::Enforce | Mode::Initial | Mode::OnChange | Mode::AtLeast | Mode::AtMost | Mode::Absent => {
            Verdict::sends(why, effect, ruling)
        }
    })
}

/// From a resource that stays, a manager takes out only what it alone has added, and nothing if the rest would be invalid.
fn is_spared(decider: &Decider<'_, '_>, id: SiteId, entry: &Entry) -> bool {
    let spares_everything = decider.spares_everything.get_or_init(|| {
        let reading = decider.reading;
        let is_added =
            |required| decider.tree.subtree(required).filter_map(|id| decider.own_entry(id)).any(Entry::has_added);
        reading.sharing.as_ref().is_some_and(|sharing| sharing.spares_everything(reading))
            || units::required_field(decider, ROOT).is_some_and(is_added)
    });
    *spares_everything || !entry.has_added() || Sharing::is_deployed(decider.reading, id)
}

/// A stale read can show a field again after its removal has landed.
fn removal_not_yet_seen<'a>(decider: &Decider<'a, '_>, id: SiteId) -> Option<Verdict<'a>> {
    let site = &decider.tree[id];
    let is_edit = site.writes().iter().any(|write| write.purpose == Purpose::Edit);
    let is_own_removal =
        site.in_flight.as_ref().is_some_and(|write| write.manager == *decider.manager() && write.value.is_none());
    (is_own_removal && !is_edit && decider.reading.declarer.is_some() && site.desired.is_none())
        .then(|| Verdict::stays(Why::InFlight(id), Ruling::DEFAULT))
}

fn on_drop(ruling: Ruling<'_>) -> OnDrop {
    match ruling.rule.and_then(|rule| rule.on_drop) {
        _ if ruling.mode.withholds() && !ruling.mode.removes() => OnDrop::Keep,
        Some(chosen) => chosen,
        None if ruling.is_plain_enforce() => OnDrop::Remove,
        None => OnDrop::Keep,
    }
}

/// Another manager that declares the field or something in it. For `restore` it must be enforced.
fn other_declarer(decider: &Decider<'_, '_>, id: SiteId, on_drop: OnDrop) -> Option<Text> {
    let counts = |site: SiteId, entry: &Entry| {
        let is_enforced = || decider.ruling_for(site, &entry.manager).ok().is_none_or(|ruling| ruling.mode.enforces());
        entry.manager != *decider.manager()
            && entry.declared().is_some()
            && (on_drop != OnDrop::Restore || is_enforced())
    };
    let tree = decider.tree;
    tree.subtree(id)
        .find_map(|site| tree[site].entries().iter().find(|entry| counts(site, entry)))
        .map(|entry| entry.manager.clone())
}

/// An item that only its place tells from others is the caller's while it has what the caller left in it. Drift that
/// the rules keep does not count, unless nothing else is left.
fn is_replaced(decider: &Decider<'_, '_>, id: SiteId) -> bool {
    let tree = decider.tree;
    let is_known_by_place = match &tree[id].segment {
        Segment::Key(_) => false,
        Segment::Index(_) => true,
        Segment::Item { selector, .. } => {
            let second = tree.child(tree[id].parent, &Segment::Item { selector: selector.clone(), nth: 2 });
            second.is_some_and(|second| tree[second].live.is_some())
        }
    };
    if !is_known_by_place || tree[id].live.is_none() {
        return false;
    }
    let is_own = |inner: &SiteId| {
        tree[*inner].is_visible
            && tree[*inner]
                .entries()
                .iter()
                .all(|entry| entry.manager == *decider.manager() || entry.declared().is_none())
    };
    let own = tree
        .subtree(id)
        .skip(1)
        .filter(is_own)
        .filter_map(|inner| Some((inner, decider.own_entry(inner)?.footprint.left.as_ref())));
    let values = own.filter(|(_, left)| left.is_none_or(FieldValue::is_single));
    let (kept, others): (Vec<_>, Vec<_>) =
        values.partition(|(inner, left)| left.is_some() && tree.shows(*inner, *left));
    let may_drift = |inner: SiteId| {
        decider.ruling(inner).is_ok_and(|ruling| !ruling.mode.enforces()) || tree[inner].shape.follows().is_some()
    };
    // A field that the caller never got to write, and that live lacks, says nothing.
    let is_foreign =
        |(inner, left): &(SiteId, Option<_>)| (left.is_some() || tree[*inner].live.is_some()) && !may_drift(*inner);
    others.iter().any(|other| kept.is_empty() || is_foreign(other))
}

/// A unit goes with all that is in it, but a plain object only while it is empty. A value that the
/// target has queued is someone's next word on the field.
pub fn still_shows(decider: &Decider<'_, '_>, id: SiteId, left: &FieldValue) -> bool {
    let site = &decider.tree[id];
    if let Some(field) = decider.tree.hidden(id) {
        return field.seen.as_ref().is_none_or(|written| decider.tree.same(id, written, left));
    }
    let is_alone =
        *left != FieldValue::Exists || site.is_unit || decider.tree.as_read(id).is_some_and(Value::is_empty_container);
    site.live.is_some() && is_alone && site.queued_value().is_none() && decider.tree.shows(id, Some(left))
}

fn original(decider: &Decider<'_, '_>, id: SiteId, entry: &Entry) -> Option<Effect> {
    let Original::Was(original) = &entry.footprint.original else { return None };
    let Some(original) = original else { return Some(Effect::Remove) };
    let value = decider.tree.revealed(id, original).filter(|value| value.as_value().is_some())?;
    (!decider.tree.shows(id, Some(&value))).then_some(Effect::Set(value))
}
