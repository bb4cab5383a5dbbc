//! The table of results: the first row that fits decides a field.

use std::cmp::Ordering;

use super::claims::Displacing;
use super::decider::{Decider, Undecided};
use super::stops::write_in_flight;
use super::verdict::{Fault, Gain, Rival, Ruling, Verdict, Why};
use super::{absent, claims, creation, order};
use crate::engine::model::FieldValue;
use crate::engine::read::{Effect, SiteId};
use crate::policy::Mode;

/// A declared field, or one that an edit removes.
pub struct Asked<'a, 'r, 'f> {
    pub decider: &'f Decider<'a, 'r>,
    pub id: SiteId,
    pub want: Effect,
    pub ruling: Ruling<'a>,
    /// Its value follows another field's.
    follows: bool,
}

/// `None` if the field has to wait for `next`.
pub fn decide<'a>(decider: &Decider<'a, '_>, id: SiteId, want: Effect) -> Option<Verdict<'a>> {
    if let Some(shared) = creation::reason_of_missing_unit(decider, id) {
        return shared;
    }
    let (ruling, follows) = match decider.ruling(id).and_then(|ruling| Ok((ruling, has_value_to_follow(decider, id)?)))
    {
        Ok(decided) => decided,
        Err(undecided) => {
            return Asked { decider, id, want, ruling: Ruling::DEFAULT, follows: false }.without_ruling(undecided);
        }
    };
    let field = Asked { decider, id, want, ruling, follows };
    let rivals = claims::conflicting_claims(decider, id, &field.want, ruling);
    let may_take = claims::may_take(decider, &rivals);
    let mut verdict = table(&field, (!rivals.is_empty()).then_some(may_take))?;
    if let Why::OwnedByOther(holders) = &mut verdict.why {
        holders.clone_from(&rivals);
        return Some(creation::with_holders_value(&field, verdict));
    }
    verdict.is_revert = verdict.is_own_value && field.is_revert();
    verdict.claim = field.claim(&verdict, rivals, may_take);
    if verdict.is_own_value {
        order::respect_other_orders(decider, id, &mut verdict);
        let displacing = Displacing::Asked { is_on_purpose: field.is_on_purpose() };
        if let Some(obstacle) = claims::displacement_obstacle(decider, id, &field.want, displacing) {
            verdict.stop(&obstacle?);
            verdict.settles = matches!(verdict.why, Why::DriftKept | Why::InitialOnly);
        }
    }
    Some(verdict)
}

/// `may_take` is set if another manager claims a different value.
fn table<'a>(field: &Asked<'a, '_, '_>, may_take: Option<bool>) -> Option<Verdict<'a>> {
    let stays = |why| Verdict::stays(why, field.ruling);
    let settled = |why| Verdict::settled(why, field.ruling);
    let sent = |why| Verdict::sends(why, field.want.clone(), field.ruling);
    let mode = field.ruling.mode;

    Some(if let Some(site) = field.write_in_flight() {
        stays(Why::InFlight(site))
    } else if let Some(removal) = absent::removal(field.decider, field.id, field.ruling) {
        removal?
    } else if field.is_queued() {
        stays(Why::Queued)
    } else if field.equals_live() {
        settled(Why::InSync)
    } else if field.is_unverifiable() {
        settled(Why::Unverifiable)
    } else if field.is_echoed_mask() {
        stays(if field.decider.tree.is_in_existing_unit(field.id) {
            Why::EchoedMask
        } else {
            Why::PolicyError(Fault::MaskInCreation)
        })
    } else if let Some(was_ignored) = field.rewrite() {
        stays(Why::Rewritten { was_ignored })
    } else if mode == Mode::Never {
        stays(Why::NeverSent)
    } else if field.follows {
        stays(Why::Follows)
    } else if let Some(error) = field.unreadable_queue() {
        stays(Why::PolicyError(error))
    } else if let Some(may_take) = may_take.filter(|_| mode == Mode::Enforce) {
        if may_take { sent(Why::Taken) } else { stays(Why::OwnedByOther(Vec::new())) }
    } else if creation::is_part_of_creation(field) {
        sent(Why::Created)
    } else {
        match mode {
            Mode::Immutable if field.is_write_only() && field.is_adopted() => settled(Why::Adopted),
            Mode::Immutable => stays(Why::NeedsReplacement),
            Mode::Initial => settled(Why::InitialOnly),
            Mode::OnChange if field.is_adopted() => settled(Why::Adopted),
            Mode::OnChange if field.is_changed() || field.has_no_live_value() => sent(Why::Changed),
            Mode::OnChange => settled(Why::DriftKept),
            Mode::AtLeast | Mode::AtMost => match field.live_is_on_wrong_side() {
                Ok(true) => sent(Why::Changed),
                Ok(false) => settled(Why::Satisfied),
                Err(fault) => stays(Why::PolicyError(fault)),
            },
            _ if field.is_changed() => sent(Why::Changed),
            _ => sent(Why::DriftReverted),
        }
    })
}

pub fn has_value_to_follow<'a>(decider: &Decider<'a, '_>, id: SiteId) -> Result<bool, Undecided<'a>> {
    let Some(follows) = decider.tree[id].shape.follows() else { return Ok(false) };
    let next = decider.view_for(follows).ok_or(Undecided::WantsNext)?;
    let followed = follows.evaluate(&|variable| decider.bind(id, next, variable));
    followed.map(|value| value.is_some()).map_err(|error| Undecided::Failed(error, None))
}

impl<'a> Asked<'a, '_, '_> {
    fn value(&self) -> Option<&FieldValue> {
        self.want.value()
    }

    /// An error blocks a field only if it differs from live. While `next` is unknown, a new
    /// resource or item is taken to have all its fields, so that they can depend on each other.
    fn without_ruling(&self, undecided: Undecided<'a>) -> Option<Verdict<'a>> {
        if let Some(site) = self.write_in_flight() {
            Some(Verdict::stays(Why::InFlight(site), self.ruling))
        } else if self.equals_live() {
            Some(Verdict::settled(Why::InSync, self.ruling))
        } else if matches!(undecided, Undecided::WantsNext) && !self.decider.tree.is_in_existing_unit(self.id) {
            Some(Verdict::sends(Why::Created, self.want.clone(), self.ruling))
        } else {
            undecided.verdict()
        }
    }

    fn write_in_flight(&self) -> Option<SiteId> {
        write_in_flight(self.decider.tree, self.id)
    }

    fn is_queued(&self) -> bool {
        let site = &self.decider.tree[self.id];
        site.queued_value()
            .zip(self.value().and_then(FieldValue::as_value))
            .is_some_and(|(queued, value)| site.shape.same(queued, value))
    }

    fn unreadable_queue(&self) -> Option<Fault> {
        self.decider.tree[self.id].queued.clone()?.err().map(Fault::Expression)
    }

    fn equals_live(&self) -> bool {
        let tree = self.decider.tree;
        match self.value() {
            _ if tree[self.id].queued_value().is_some() => false,
            None => tree[self.id].live.is_none() && !(self.is_write_only() && tree.is_in_existing_unit(self.id)),
            _ if !tree.is_in_existing_unit(self.id) => false,
            Some(wish @ FieldValue::Value(_)) if self.is_write_only() => {
                !self.is_changed()
                    && tree
                        .hidden(self.id)
                        .is_some_and(|field| tree.same_or_both_missing(self.id, field.seen.as_ref(), Some(wish)))
            }
            Some(FieldValue::Exists) if tree[self.id].shape.is_write_only() && !self.is_changed() => true,
            wish => tree.shows(self.id, wish),
        }
    }

    fn is_write_only(&self) -> bool {
        self.decider.tree[self.id].shape.is_write_only()
    }

    fn is_unverifiable(&self) -> bool {
        let tree = self.decider.tree;
        let is_unknown = tree.hidden(self.id).is_none_or(|field| field.seen.is_none());
        self.is_write_only() && tree.is_in_existing_unit(self.id) && is_unknown && !self.is_changed()
    }

    fn is_echoed_mask(&self) -> bool {
        let (tree, site) = (self.decider.tree, &self.decider.tree[self.id]);
        let is_shown = site.live.is_some() && site.live == self.value().and_then(FieldValue::as_value);
        let known_mask = site.field.as_ref().and_then(|field| field.mask.as_ref());
        self.is_write_only()
            && (is_shown || known_mask.zip(self.value()).is_some_and(|(mask, wish)| tree.same(self.id, mask, wish)))
    }

    /// Whether the target ignored this value, if it stored it in a form that live still shows.
    fn rewrite(&self) -> Option<bool> {
        let rewrite = self.decider.own_entry(self.id)?.rewrite.as_ref()?;
        let is_current =
            self.decider.tree.is_in_existing_unit(self.id) && self.decider.tree[self.id].queued_value().is_none();
        let is_same = self.decider.tree.is_same_wish(self.id, Some(&rewrite.sent), self.value())
            && !creation::has_change_inside(self.decider, self.id);
        (is_current && is_same).then_some(rewrite.was_ignored)
    }

    pub fn is_changed(&self) -> bool {
        self.decider.is_changed(self.id)
    }

    fn is_on_purpose(&self) -> bool {
        self.is_changed() && !self.may_adopt()
    }

    fn may_adopt(&self) -> bool {
        let is_same_wish = |declared| self.decider.tree.same_or_both_missing(self.id, declared, self.value());
        match self.decider.own_entry(self.id) {
            Some(entry) if entry.last_applied.is_some() => false,
            Some(entry) if entry.is_adopting => is_same_wish(entry.declared.as_ref()),
            Some(_) if !self.decider.tree[self.id].writes().is_empty() => false,
            _ => self.decider.reading.is_adopting,
        }
    }

    fn is_adopted(&self) -> bool {
        self.may_adopt() && !self.has_no_live_value() && !creation::is_missing_unit(self.decider.tree, self.id)
    }

    /// A unit that is missing here has been deleted by someone else, and stays deleted.
    fn has_no_live_value(&self) -> bool {
        let site = &self.decider.tree[self.id];
        self.decider.tree.live_value(self.id).is_none() && !site.is_unit && !site.shape.is_write_only()
    }

    fn live_is_on_wrong_side(&self) -> Result<bool, Fault> {
        let site = &self.decider.tree[self.id];
        let live =
            site.queued_value().or(self.decider.tree.live_value(self.id)).filter(|_| !site.shape.is_write_only());
        let Some((live, wanted)) = live.zip(self.value().and_then(FieldValue::as_value)) else { return Ok(true) };
        let wrong_side = if self.ruling.mode == Mode::AtLeast { Ordering::Less } else { Ordering::Greater };
        site.shape
            .order(live, wanted)
            .map(|order| order == wrong_side)
            .ok_or_else(|| Fault::Unordered(live.clone(), wanted.clone()))
    }

    fn is_revert(&self) -> bool {
        self.decider.tree.is_in_existing_unit(self.id)
            && !self.is_changed()
            && !creation::has_change_inside(self.decider, self.id)
    }

    fn claim(&self, verdict: &Verdict<'a>, rivals: Vec<Rival>, may_take: bool) -> Gain {
        let site = &self.decider.tree[self.id];
        let is_enforced =
            self.ruling.is_plain_enforce() && !self.follows && site.holds.other.is_none() && site.holds.own.is_none();
        match verdict.why {
            Why::Rewritten { was_ignored: true } | Why::PolicyError(_) | Why::EchoedMask => Gain::None,
            _ if self.decider.is_edit() => Gain::None,
            _ if rivals.is_empty() => {
                if is_enforced {
                    Gain::Take
                } else {
                    Gain::None
                }
            }
            _ if is_enforced && may_take && !verdict.is_stuck() => Gain::Seize(rivals),
            _ => Gain::None,
        }
    }
}
