//! Renames stored fields when a policy divides documents differently, so that a change of policy
//! never makes a field count as changed or dropped.
//!
//! The stored paths are put back together into the documents that they came from. Then a list's
//! items get their new names, a subtree that is now one value is joined, and a value that is now
//! a subtree is split.

mod convert;
mod join;
mod outdated;
mod rename;
mod split;

use self::convert::Difference;
use std::borrow::Cow;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use crate::document::{Segment, Selector, Text, Value};
use crate::engine::Concealer;
use crate::engine::model::{
    Applied, Blurred, Digest, Entry, Environment, Field, FieldValue, Proposal, State, Time, Write,
};
use crate::engine::tree::{ROOT, SiteId, Tree};
use crate::policy::{ListKind, Policy, Secrecy};

/// The stored fields at and below one place.
#[derive(Clone, Default)]
struct Stored {
    field: Field,
    below: IndexMap<Segment, Stored>,
    /// For an item with keys by expression, which are none of its members: what tells them from other keys.
    recipe: Option<Text>,
}

struct Reshaper<'a> {
    tree: Tree<'a>,
    difference: Difference<'a>,
    /// Some stored value may be a secret now.
    has_bare_secrets: bool,
    blurred: Blurred,
}

/// `state` with its fields named as `policy` names them, and whether it had values in the clear that are secret now.
pub fn for_policy<'s>(
    state: &'s State,
    policy: &Policy,
    environment: Environment<'_>,
    proposal: &Proposal,
) -> (Cow<'s, State>, bool) {
    let state = outdated::forget(state, environment);
    if state.head.layout == policy.layout {
        return (state, false);
    }
    let (state, has_bare_secrets) =
        with_layout(&unsealed(state.into_owned(), environment, proposal), policy, environment);
    (Cow::Owned(state), has_bare_secrets)
}

/// What to keep as the past in place of a `state` that has values in the clear which `policy` calls secret.
pub fn concealed(state: &State, policy: &Policy, environment: Environment<'_>) -> Option<State> {
    let may_have_some = policy.conceals() && state.head.layout != policy.layout;
    let (state, has_bare_secrets) = may_have_some.then(|| with_layout(state, policy, environment))?;
    has_bare_secrets.then_some(state)
}

/// `state` as a proposal under `policy` would store it, with no value in the clear that is secret now.
pub fn reshaped(state: &State, policy: &Policy, environment: Environment<'_>) -> State {
    with_layout(state, policy, environment).0
}

/// A digest cannot be joined, split or revealed, so each hidden value that this call has at hand takes its place.
fn unsealed(mut state: State, environment: Environment<'_>, proposal: &Proposal) -> State {
    let Environment { digest_key, resource, .. } = environment;
    for field in state.fields.iter_mut().map(Arc::make_mut) {
        let documents = proposal.live.iter().chain([&proposal.desired]);
        let given = documents.filter_map(|document| document.at(&field.path)).map(Value::without_nulls);
        let (given, kept) =
            (Vec::from_iter(given), Vec::from_iter(field.kept.iter().filter_map(|kept| digest_key.open(kept))));
        for stored in field.values_mut() {
            let is_it = |digest: &Digest, value: &Value| {
                digest_key.digest(resource, &value.canonical(), value).exact == digest.exact
            };
            if let Some(value) =
                stored.as_hidden().and_then(|digest| kept.iter().chain(&given).find(|value| is_it(digest, value)))
            {
                *stored = FieldValue::Value(value.clone());
            }
        }
    }
    state
}

fn with_layout(state: &State, policy: &Policy, environment: Environment<'_>) -> (State, bool) {
    let difference = Difference::new(&state.head.conversions, policy);
    let state = &difference.apply(state, policy);
    let mut root = Stored::default();
    for field in &state.fields {
        let place = field.path.segments().iter().enumerate().fold(&mut root, |stored, (depth, segment)| {
            let recipe = || segment.is_item().then(|| difference.stored_recipe(&field.path.prefix(depth)))?;
            stored.below.entry(segment.clone()).or_insert_with(|| Stored { recipe: recipe(), ..Stored::default() })
        });
        place.add(Field::clone(field));
    }
    let mut reshaper = Reshaper {
        tree: Tree::bare(policy, environment, None, state.fields.len()),
        difference,
        has_bare_secrets: false,
        blurred: state.head.blurred,
    };
    reshaper.carry(root, ROOT);
    reshaper.seal();

    let mut head = state.head.clone();
    (head.layout, head.conversions, head.blurred) =
        (policy.layout.clone(), policy.conversions.clone(), reshaper.blurred);
    if !head.contests.0.is_empty() {
        let contests = Arc::make_mut(&mut head.contests);
        contests.0.retain(|path, _| path.is_root() || policy.root().leads_to_field(path));
        Concealer::new(policy, environment).contests(contests);
    }
    if !head.observed.fields.is_empty() || !head.observed.wants.is_empty() {
        let observed = Arc::make_mut(&mut head.observed);
        observed.fields.retain(|field| field.path.is_root() || policy.root().leads_to_field(&field.path));
        Concealer::new(policy, environment).observed(observed);
        reshaper.has_bare_secrets |= policy.conceals();
    }
    for in_force in head.managers.iter_mut().flat_map(|manager| &mut manager.overrides) {
        let is_secret = in_force.is_secret_under(policy);
        reshaper.has_bare_secrets |= in_force.value.take_if(|_| is_secret).is_some();
    }
    if reshaper.has_bare_secrets {
        // The mark of a value in the clear is not keyed.
        head.managers.iter_mut().for_each(|manager| manager.flips.clear());
    }
    let mut state = State { head, fields: reshaper.tree.fields() };
    state.forget_broken_failures();
    (state, reshaper.has_bare_secrets)
}

impl Reshaper<'_> {
    fn carry(&mut self, mut stored: Stored, id: SiteId) {
        if id != ROOT && self.difference.is_obscured(&self.tree.path(id), &stored.field) {
            let until = stored.unseen_writes(self.tree.now()).into_iter().max();
            self.blurred = Blurred {
                documents_until: self.blurred.documents_until.max(until),
                lists_until: self.blurred.lists_until.max(until),
            };
            self.has_bare_secrets |= self.tree.policy.conceals();
            return self.place(stored.sealed(), id);
        }
        let shape = self.tree[id].shape.clone();
        let has_items = stored.below.keys().any(Segment::is_item);
        let is_in_set = matches!(self.tree[id].segment, Segment::Item { selector: Selector::Value(_), .. });
        let keeps_items = stored.below.iter().all(|(segment, item)| match (segment, shape.list_kind()) {
            (Segment::Key(_), _) | (Segment::Index(_), ListKind::Positional) => true,
            (Segment::Item { selector: Selector::Value(_), .. }, kind) => *kind == ListKind::Set,
            (Segment::Item { selector: Selector::Keys(keys), .. }, kind) => {
                keys.iter().map(|(key, _)| key).eq(kind.key_names()) && item.recipe == kind.recipe()
            }
            _ => false,
        });
        let is_container = |entry: &Entry| matches!(entry.declared(), Some(FieldValue::Exists | FieldValue::EmptyList));
        let was_container = !stored.below.is_empty() || stored.field.entries.iter().any(is_container);
        let spells_secret = |segment: &Segment| matches!(segment, Segment::Item { selector: Selector::Value(value), .. } if shape.child(segment).secrecy_of(value) != Secrecy::Plain);
        let is_now_single = shape.is_atomic()
            || stored.below.keys().any(spells_secret)
            || is_in_set
            || (*shape.list_kind() == ListKind::Atomic && (has_items || stored.is_empty_list()));

        let is_joined = id != ROOT && was_container && is_now_single;
        let is_list = |write: &Write| {
            write.value.as_ref().and_then(FieldValue::as_value).is_some_and(|value| value.as_list().is_some())
        };
        let splits_list =
            !is_now_single && *shape.list_kind() != ListKind::Atomic && stored.field.writes.iter().any(is_list);
        let unseen =
            if is_joined || !keeps_items || splits_list { stored.unseen_writes(self.tree.now()) } else { Vec::new() };
        self.blurred.documents_until = self.blurred.documents_until.max(unseen.iter().max().copied());
        if is_joined {
            stored = self.join(&stored, id);
        } else if !keeps_items {
            stored = self.rename_items(stored, id);
        }
        if has_items && stored.unseen_writes(self.tree.now()).len() < unseen.len() {
            self.blurred.lists_until = self.blurred.lists_until.max(unseen.iter().max().copied());
        }
        if !is_in_set {
            split::split(&mut stored, &shape, self.tree[id].is_unit, self.tree.key_fields(id));
        }
        self.fit_container_fields(&mut stored, id);
        self.place(stored.field, id);
        for (segment, inner) in stored.below {
            let child = self.tree.site_below(id, &segment);
            self.carry(inner, child);
        }
    }

    /// The order of a list and the presence of an object are fields only under some traits.
    fn fit_container_fields(&self, stored: &mut Stored, id: SiteId) {
        let site = &self.tree[id];
        let is_order = |wish: Option<&FieldValue>| matches!(wish, Some(FieldValue::Order(_)));
        let orders: Vec<_> =
            stored.managers().into_iter().filter_map(|manager| Some((stored.order_of(&manager)?, manager))).collect();
        if !site.shape.is_ordered() || site.is_unit {
            stored.field.entries.retain(|entry| !is_order(entry.declared()));
            stored.field.writes.retain(|write| !is_order(write.value.as_ref()));
            return;
        }
        stored.field.seen.take_if(|seen| matches!(seen, FieldValue::Order(_)));
        for ((order, like), manager) in orders {
            let order = FieldValue::Order(order.into());
            stored.field.seen = Some(order.clone());
            let Some(entry) = stored.field.entry_mut(&manager) else {
                // Whether it may have the claim is for its next proposal to say.
                let mut entry = Entry::new(&manager, like.since);
                entry.declare(order.clone(), 0);
                entry.settle(order);
                stored.field.entries.push(entry);
                continue;
            };
            if entry.last_applied() == entry.declared() {
                entry.settle(order.clone());
                entry.footprint.left = Some(order.clone());
            } else {
                entry.forget_applied();
            }
            entry.declare(order, entry.position);
        }
    }

    fn place(&mut self, mut field: Field, id: SiteId) {
        for entry in &mut field.entries {
            // A digest does not say whether it was made of a list or an object.
            if let Applied::Value(digest @ FieldValue::Secret(_)) = &entry.applied
                && !self.tree[id].shape.is_atomic()
            {
                entry.applied = Applied::Undivided(digest.clone());
            }
        }
        // A value that was written while live still showed it is there all the same.
        field.is_hidden =
            !self.tree[id].is_visible && (field.is_hidden || field.seen.as_ref().is_some_and(FieldValue::is_single));
        if !field.is_empty() {
            self.tree.absorb(id, field);
        }
    }

    /// Turns the values that are secret now into digests.
    fn seal(&mut self) {
        self.tree.mark_derived_secrets();
        for id in self.tree.ids().filter(|_| self.tree.policy.conceals()) {
            let Some(bare) = self.tree[id].field.clone() else { continue };
            let mut sealed = Field::clone(&bare);
            sealed.values_mut().for_each(|value| *value = self.tree.seal(id, value));
            self.has_bare_secrets |= sealed != *bare;
            let mut sealed = Arc::new(sealed);
            for value in Field::clone(&bare).values_mut() {
                self.tree.keep_needed_values(id, &mut sealed, Some(value));
            }
            self.tree[id].field = Some(sealed);
        }
    }
}

impl Stored {
    /// An alias can bring a second record to a place. Of one manager's two entries, the first stays.
    fn add(&mut self, mut field: Field) {
        if self.field.is_empty() {
            self.field = field;
            return;
        }
        field.entries.retain(|entry| self.field.entry(&entry.manager).is_none());
        self.field.entries.extend(field.entries);
        self.field.writes.extend(field.writes);
    }

    fn is_empty_list(&self) -> bool {
        self.field.entries.iter().any(|entry| entry.declared() == Some(&FieldValue::EmptyList))
    }

    /// This record and all below it.
    fn fields(&self) -> Vec<&Field> {
        [&self.field].into_iter().chain(self.below.values().flat_map(Self::fields)).collect()
    }

    /// For each write at or below it that a read may not show, until when.
    fn unseen_writes(&self, now: Time) -> Vec<Time> {
        self.fields().into_iter().flat_map(|field| &field.writes).filter_map(|write| write.unseen_until(now)).collect()
    }

    fn managers(&self) -> IndexSet<Text> {
        let own = |field: &Field| {
            field
                .entries
                .iter()
                .map(|entry| entry.manager.clone())
                .chain(field.writes.iter().map(|write| write.manager.clone()))
                .collect::<Vec<_>>()
        };
        self.fields().into_iter().flat_map(own).collect()
    }

    /// The items that `manager` has a record of, in the order of its own list.
    fn items_of(&self, manager: &str) -> Vec<(&Segment, &Self, &Entry)> {
        let items = self.below.iter().filter(|(segment, _)| segment.is_item());
        let mut items: Vec<_> =
            items.filter_map(|(segment, item)| Some((segment, item, item.field.entry(manager)?))).collect();
        items.sort_by_key(|(_, _, entry)| (entry.declared().is_none(), entry.position));
        items
    }

    /// The order in which `manager` declares items, and the entry of one of them.
    fn order_of(&self, manager: &str) -> Option<(Vec<Segment>, Entry)> {
        let mut items = self.items_of(manager);
        items.retain(|(_, _, entry)| entry.declared().is_some());
        Some((items.iter().map(|(segment, ..)| (*segment).clone()).collect(), items.first()?.2.clone()))
    }
}
