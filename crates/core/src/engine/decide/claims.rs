//! Claims, and all else that stands in the way of replacing or removing a subtree.

use super::decider::{Decider, WantsNext};
use super::verdict::{Fault, Rival, Ruling, Verdict, Via, Why};
use crate::engine::model::{Entry, FieldValue, Takeover};
use crate::engine::tree::{Effect, ROOT, SiteId, Tree};
use crate::policy::{Form, Mode};

/// Why a subtree is to go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Displacing {
    /// The caller wants something else there.
    Asked { is_on_purpose: bool },
    /// The patch would not be valid with it.
    Adjusting,
}

/// The other managers' claims that `want` at `id` goes against: on the field, above it or inside it.
pub fn conflicting_claims(decider: &Decider<'_, '_>, id: SiteId, want: &Effect, ruling: Ruling<'_>) -> Vec<Rival> {
    let tree = decider.tree;
    // A claim that the caller took is as good as given back if it drops the field before its write has landed.
    let holds = |site: SiteId, entry: &Entry| {
        let is_lent = |lent: &Takeover| lent.taker == *decider.manager() && lent.at.is_none();
        entry.has_claim() || (entry.claim().takeover().is_some_and(is_lent) && tree[site].wish.is_none())
    };
    let mut rivals = Vec::new();
    let mut add = |site: SiteId, ruling: Ruling<'_>, differs: &dyn Fn(&FieldValue) -> bool| {
        let counts = |entry: &&Entry| match ruling.is_plain_enforce() {
            true => holds(site, entry),
            false => ruling.is_owner_with(&entry.manager) && was_first(decider, site, entry),
        };
        let holders = tree[site].entries().iter().filter(|entry| entry.manager != *decider.manager()).filter(counts);
        let against = holders.filter(|entry| entry.declared().is_some_and(differs));
        rivals.extend(against.map(|entry| Rival { site, manager: entry.manager.clone() }));
    };
    if tree[id].holds.own.is_none() {
        add(id, ruling, &|declared| want.value().is_none_or(|wish| !tree.same(id, declared, wish)));
    }
    for site in displaced(tree, id, want).into_iter().filter(|site| *site != id && tree[*site].holds.own.is_none()) {
        if tree[site].entries().iter().any(|entry| entry.manager != *decider.manager()) {
            let wanted_list =
                tree[site].desired.filter(|_| tree[site].clash.is_some()).map(|desired| desired.as_list().is_some());
            add(site, decider.ruling(site).unwrap_or(Ruling::DEFAULT), &|declared| {
                wanted_list.is_none_or(|is_list| !tree.fits(declared, is_list))
            });
        }
    }
    rivals
}

/// Whether `other` has got its value before the caller. If both have had theirs, the one that live shows stays.
fn was_first(decider: &Decider<'_, '_>, id: SiteId, other: &Entry) -> bool {
    let tree = decider.tree;
    let has_applied =
        |entry: &Entry| entry.declared().is_some() && tree.is_same_wish(id, entry.last_applied(), entry.declared());
    let own_applied = tree[id].entry(decider.manager()).and_then(Entry::last_applied);
    let has_own = own_applied.is_some() && tree.is_same_wish(id, own_applied, tree[id].wish.as_ref());
    has_applied(other) && (!has_own || tree.shows(id, other.footprint.left.as_ref().or(other.declared())))
}

/// Whether `force` or `precedence` lets the caller take all of these claims.
pub fn may_take(decider: &Decider<'_, '_>, rivals: &[Rival]) -> bool {
    let outranks = |rival: &Rival| {
        let rule = decider.ruling(rival.site).ok().and_then(|ruling| ruling.rule);
        rule.is_some_and(|rule| rule.outranks(decider.manager(), &rival.manager))
    };
    decider.reading.proposal.force || rivals.iter().all(outranks)
}

/// The sites whose values a write at `id` would destroy.
fn displaced(tree: &Tree<'_>, id: SiteId, want: &Effect) -> Vec<SiteId> {
    let mut sites = Vec::new();
    if want.replaces_subtree() && !tree[id].children.is_empty() {
        sites.extend(tree.subtree(id).skip(1));
    }
    // The caller's object or list would take the place of something of another form.
    let above = tree.upwards(id).take_while(|site| tree[*site].clash.is_some() && *want != Effect::Remove);
    for site in above.filter(|site| !tree[*site].wish.as_ref().is_some_and(FieldValue::is_single)) {
        let is_list = tree[site].desired.is_some_and(|desired| desired.as_list().is_some());
        let other_form = tree[site].children.iter().filter(|child| tree[**child].segment.is_item() != is_list);
        sites.push(site);
        sites.extend(other_form.flat_map(|child| tree.subtree(*child)));
    }
    sites
}

/// A subtree is replaced or removed only if every field in it could be. This gives the reason of
/// one that could not.
pub fn displacement_obstacle<'a>(
    decider: &Decider<'a, '_>,
    id: SiteId,
    want: &Effect,
    displacing: Displacing,
) -> Result<Option<Verdict<'a>>, WantsNext> {
    let tree = decider.tree;
    let sites = displaced(tree, id, want);
    if sites.is_empty() {
        return Ok(None);
    }
    let at = |site, verdict: Verdict<'a>| Ok(Some(verdict.via(Via::Displaces, site)));
    // A new item has dealt with what it replaces and with the claims above it, for all that is in it.
    let is_in_new_item = !tree.is_in_existing_unit(id) && tree[id].unit != ROOT;
    let mut disregarded = None;
    for site in sites.into_iter().filter(|site| *site != id) {
        if let Some(writing) = tree.write_in_flight(site) {
            return at(site, Verdict::stays(Why::InFlight(writing), Ruling::DEFAULT));
        }
        // An item that is asked to go takes its fields along, as a dropped one does. Their rules are about writing them.
        let goes_with_item = *want == Effect::Remove
            && displacing != Displacing::Adjusting
            && tree.upwards(tree[site].unit).any(|above| above == id);
        // What the target sets by itself goes with what is around it.
        if is_in_new_item || goes_with_item || tree[site].shape.is_read_only() || !holds_a_field(tree, site) {
            continue;
        }
        let ruling = match decider.ruling(site) {
            Ok(ruling) => ruling,

            Err(failed) => return at(site, failed.verdict()?),
        };
        let mode = if tree[site].is_version { Mode::Never } else { ruling.mode };
        let is_adjusting = displacing == Displacing::Adjusting;
        let why = match mode {
            Mode::Immutable => return at(site, Verdict::stays(Why::NeedsReplacement, ruling)),
            Mode::Never if is_adjusting => {
                return at(site, Verdict::stays(Why::PolicyError(Fault::NeverAdjusted), ruling));
            }
            Mode::Never => Why::NeverSent,
            Mode::Initial if !is_adjusting => Why::InitialOnly,
            Mode::OnChange | Mode::AtLeast | Mode::AtMost
                if displacing == (Displacing::Asked { is_on_purpose: false }) =>
            {
                Why::DriftKept
            }
            Mode::Initial | Mode::OnChange | Mode::AtLeast | Mode::AtMost | Mode::Enforce | Mode::Absent => continue,
        };
        disregarded.get_or_insert((site, Verdict::stays(why, ruling)));
    }
    if let Some((site, verdict)) = disregarded {
        return at(site, verdict);
    }
    // Claims on what is displaced count even if the rule of this field itself has none.
    let mut rivals = conflicting_claims(decider, id, want, Ruling::DEFAULT);
    rivals.retain(|rival| {
        rival.site != id && (!is_in_new_item || tree.upwards(rival.site).any(|site| site == tree[id].unit))
    });
    let is_plain = decider.ruling(id).is_ok_and(|ruling| ruling.mode.enforces());
    let is_free = rivals.is_empty() || (is_plain && may_take(decider, &rivals));
    Ok((!is_free).then(|| Verdict::stays(Why::OwnedByOther(rivals), Ruling::DEFAULT)))
}

/// Whether live has a field here that a write would destroy, as opposed to only fields below.
fn holds_a_field(tree: &Tree<'_>, id: SiteId) -> bool {
    let site = &tree[id];
    let is_kept =
        site.desired.is_some() && tree.is_present(id) && !site.wish.as_ref().is_some_and(FieldValue::is_single);
    !is_kept
        && site
            .live
            .is_some_and(|live| site.live_form == Some(Form::Single) || site.is_unit || live.is_empty_container())
}
