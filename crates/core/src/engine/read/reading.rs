//! A request, read.

use foldhash::HashMap;

use super::custody::Sharing;
use super::inputs::Inputs;
use super::variables::Variables;
use super::view::View;
use crate::document::{Segment, Text, Value};
use crate::engine::learn::{
    Awaited, CaughtUp, Incarnation, awaited, catch_up, has_lost_track, is_in_doubt, tell_outside_changes, unseen,
};
use crate::engine::model::{Claim, EngineError, Entry, Event, FieldValue, Head, Proposal, Time, Write};
use crate::engine::tree::{Effect, SiteId, Tree};
use crate::policy::{Form, PatchFormat};

/// One proposal with all that can be learnt from it before any field is decided.
pub struct Reading<'a> {
    pub inputs: &'a Inputs<'a>,
    pub tree: Tree<'a>,
    /// The state's head and the events, after catching up.
    pub head: Head,
    pub events: Vec<Event>,
    pub variables: &'a Variables<'a>,
    pub proposal: &'a Proposal,
    /// The caller, unless this is an edit, of which nothing is remembered.
    pub declarer: Option<&'a Text>,
    pub format: PatchFormat,
    /// This is the caller's first proposal for a resource that exists, or one in which any field may be new.
    pub is_adopting: bool,
    /// Why the resource stays, for a caller that asks to delete only what is its own.
    pub sharing: Option<Sharing>,
    /// The values in flight or queued.
    pub awaited: Vec<(SiteId, Effect)>,
    /// The writes in flight whose result the caller cannot supply, such as another manager's secret.
    pub unknown_results: Vec<SiteId>,
    /// Live, with `awaited`.
    pub before: View,
    /// For each list with a write in flight, a site of such a write.
    pub busy_lists: HashMap<SiteId, SiteId>,
    /// For each positional list in which the caller has disputed claims, their sites.
    pub disputes: HashMap<SiteId, Vec<SiteId>>,
    /// For each object that goes with the removals in flight inside it, a site of one of them.
    pub emptying: HashMap<SiteId, SiteId>,
    /// For a write that nobody asked about: whether a rule may restrain it at each site.
    pub may_restrain: Vec<bool>,
}

impl<'a> Reading<'a> {
    pub fn new(inputs: &'a Inputs<'a>) -> Result<Self, EngineError> {
        let (proposal, mut tree, mut head) = (inputs.proposal, Tree::new(inputs)?, inputs.head());
        if tree.exists() && !proposal.uid.is_empty() {
            head.uid = proposal.uid.clone();
        }
        let mut events =
            if let Incarnation::New(_, event) = &inputs.incarnation { vec![event.clone()] } else { Vec::new() };
        let version = tree.version();
        let is_later =
            |head: &Head, write: &Write| version.zip(head.version_of(write)).is_none_or(|(read, sent)| read >= sent);
        let CaughtUp { landed, outside } = catch_up(&mut tree, &mut head, |_| true, is_later);
        events.extend(landed);
        if !head.is_watched(tree.environment) {
            events.extend(tell_outside_changes(&tree, &mut head, outside));
        }

        let (mut effects, mut unknown_results) = (Vec::new(), Vec::new());
        for id in tree.ids() {
            match awaited(&tree, id) {
                Some(Awaited::Effect(effect)) => effects.push((id, effect)),
                Some(Awaited::Secret) => unknown_results.push(id),
                None => {}
            }
        }
        let in_flight = tree.ids().filter(|id| tree[*id].in_flight.is_some());
        let list_of = |id: SiteId| tree.rewritten_list(id, tree[id].in_flight.as_ref()?.value.as_ref());
        unknown_results.extend(in_flight.clone().filter(|id| is_in_doubt(&tree, *id)));
        let busy_lists: HashMap<_, _> = in_flight.filter_map(|id| Some((list_of(id)?, id))).collect();
        let mut lost_lists: Vec<_> = busy_lists.iter().map(|(list, write)| (*list, *write)).collect();
        lost_lists.retain(|(list, _)| {
            tree.subtree(*list).any(|inner| tree[inner].live_form == Some(Form::Items) && has_lost_track(&tree, inner))
        });
        unknown_results.extend(lost_lists.into_iter().map(|(_, write)| write));
        unknown_results.sort_unstable();
        let has_adopted = |name: &Text| head.manager(name).is_some_and(|manager| manager.has_adopted);
        Ok(Self {
            inputs,
            variables: &inputs.overridden.variables,
            proposal,
            declarer: proposal.declarer(),
            format: proposal.format.unwrap_or(tree.policy.format),
            is_adopting: proposal.declarer().is_some_and(|name| proposal.is_partial || !has_adopted(name)),
            before: View::new(&tree, effects.iter().cloned(), None),
            sharing: Sharing::of(&tree, &head, proposal),
            awaited: effects,
            unknown_results,
            disputes: disputes(&tree, proposal.declarer()),
            emptying: emptying(&tree),
            busy_lists,
            may_restrain: Vec::new(),
            tree,
            head,
            events,
        })
    }

    /// Until when `list` cannot be sent, because a read may miss a write that a change of layout has blurred.
    pub fn list_blurred_until(&self, list: SiteId) -> Option<Time> {
        let has_write = |_: &Time| self.tree.subtree(list).any(|id| unseen(&self.tree, id).next().is_some());
        self.blurred_until().filter(has_write).or(self
            .head
            .blurred
            .lists_until
            .filter(|until| self.tree.now() < *until))
    }

    /// Until when the full document cannot be made, because of a change of layout.
    pub fn blurred_until(&self) -> Option<Time> {
        self.head.blurred.documents_until.filter(|until| self.tree.now() < *until)
    }

    /// What is remembered of the caller's earlier proposals.
    pub fn own_entry(&self, id: SiteId) -> Option<&Entry> {
        self.tree[id].entry(self.declarer?)
    }

    /// The value against which the caller's wish counts as changed. A value that was withheld until a new revision of
    /// the policy was no change by the caller, so it counts as applied.
    pub fn last_applied(&self, id: SiteId) -> Option<&FieldValue> {
        let entry = self.own_entry(id)?;
        let is_revised =
            entry.withheld_under.is_some_and(|terms| self.tree[id].shape.is_revised_since(terms, &entry.manager));
        entry.declared().filter(|_| is_revised).or(entry.last_applied())
    }

    /// The resource once `effects` are applied, with the values in flight or queued.
    pub fn after(&self, effects: &[(SiteId, Effect)]) -> View {
        View::new(&self.tree, self.awaited.iter().chain(effects).cloned(), self.declarer)
    }
}

/// The patch that is in flight may remove such an object whole, and with it whatever is put there meanwhile.
fn emptying(tree: &Tree<'_>) -> HashMap<SiteId, SiteId> {
    let is_removal = |id: &SiteId| {
        tree[*id].live.is_some() && tree[*id].in_flight.as_ref().is_some_and(|write| write.value.is_none())
    };
    let (mut going, mut emptying) = (HashMap::<SiteId, usize>::default(), HashMap::default());
    for removal in tree.ids().filter(is_removal) {
        for above in tree.upwards(removal).skip(1).take_while(|above| !tree[*above].is_unit) {
            let members = going.entry(above).or_default();
            *members += 1;
            if tree[above].live.and_then(Value::as_object).is_none_or(|object| object.iter().len() != *members) {
                break;
            }
            emptying.insert(above, removal);
        }
    }
    emptying
}

/// Items that were apart and now share a place: a write anywhere in their list could land in the other manager's.
fn disputes(tree: &Tree<'_>, manager: Option<&Text>) -> HashMap<SiteId, Vec<SiteId>> {
    let is_disputed = |id: &SiteId| {
        let disagrees = |other: &Entry| {
            Some(&other.manager) != manager
                && other.claimed().is_some()
                && !tree.same_or_both_missing(*id, other.claimed(), tree[*id].wish.as_ref())
        };
        manager.and_then(|manager| tree[*id].entry(manager)).is_some_and(|entry| *entry.claim() == Claim::Disputed)
            && tree[*id].wish.is_some()
            && tree[*id].entries().iter().any(disagrees)
    };
    let lists = |id| {
        tree.upwards(id)
            .filter(|item| matches!(tree[*item].segment, Segment::Index(_)))
            .map(move |item| (tree[item].parent, id))
    };
    let mut disputes = HashMap::<_, Vec<_>>::default();
    for (list, site) in tree.ids().filter(|id| tree[*id].list.is_some()).filter(is_disputed).flat_map(lists) {
        disputes.entry(list).or_default().push(site);
    }
    disputes
}
