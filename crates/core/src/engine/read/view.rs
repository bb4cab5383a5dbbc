//! The resource as it would be after some effects. Only what they change is built.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::document::{Segment, Text, Value};
use crate::engine::model::FieldValue;
use crate::engine::tree::{Effect, ROOT, SiteId, Tree};
use crate::policy::Form;

#[derive(Default)]
pub struct View {
    changed: HashMap<SiteId, Changed>,
    document: OnceCell<Value>,
}

/// A site that an effect is at or below.
pub struct Changed {
    pub value: Option<Value>,
    pub how: How,
    /// Its children that have changed, in the tree's order.
    pub children: Vec<SiteId>,
    /// For a list, all its items as they now stand.
    pub items: Vec<SiteId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum How {
    /// Set to a single value, or removed.
    Replaced,
    /// An object or list that live does not have.
    Built,
    /// Live's object or list, with changes inside.
    Edited,
}

impl Changed {
    fn replaced(value: Option<Value>) -> Self {
        Self { value, how: How::Replaced, children: Vec::new(), items: Vec::new() }
    }
}

impl View {
    pub fn of_live() -> Self {
        Self::default()
    }

    /// Of two effects on one site the later counts. What `redeclaring` declared before is over.
    pub fn new(tree: &Tree<'_>, effects: impl Iterator<Item = (SiteId, Effect)>, redeclaring: Option<&Text>) -> Self {
        let effects: HashMap<_, _> = effects.collect();
        let mut waiting: BTreeMap<SiteId, Vec<SiteId>> = effects.keys().map(|id| (*id, Vec::new())).collect();
        let mut view = Self::default();
        while let Some((id, mut children)) = waiting.pop_last() {
            children.reverse();
            let mut changed = view.build(tree, id, effects.get(&id), children);
            if changed.how == How::Edited
                && !effects.contains_key(&id)
                && is_abandoned(tree, id, &changed, redeclaring)
                && !keeps_hidden_value(tree, id, &effects)
            {
                changed = Changed::replaced(tree[id].shape.clear_with().cloned());
            }
            view.changed.insert(id, changed);
            if id != ROOT {
                waiting.entry(tree[id].parent).or_default().push(id);
            }
        }
        view
    }

    pub fn changed(&self, id: SiteId) -> Option<&Changed> {
        self.changed.get(&id)
    }

    /// The place of each item that live does not have.
    pub fn places_of_new_items(&self, tree: &Tree<'_>) -> HashMap<SiteId, usize> {
        let items = self.changed.values().flat_map(|list| list.items.iter().enumerate());
        items.filter(|(_, item)| tree[**item].live.is_none()).map(|(place, item)| (*item, place)).collect()
    }

    /// The resource as expressions see it.
    pub fn document(&self, tree: &Tree<'_>) -> &Value {
        self.document.get_or_init(|| self.value(tree, ROOT).unwrap_or_else(Value::empty_object))
    }

    /// The value at `id`, without `null` members.
    pub fn value(&self, tree: &Tree<'_>, id: SiteId) -> Option<Value> {
        self.as_sent(tree, id)
            .map(|value| if tree.with_nulls.is_some() { tree[id].shape.without_nulls(value) } else { value.clone() })
    }

    /// The value at `id`, with all that it carries along from live.
    pub fn as_sent<'v>(&'v self, tree: &'v Tree<'_>, id: SiteId) -> Option<&'v Value> {
        let own = self.changed.get(&id);
        let hides = |above: SiteId| {
            self.changed
                .get(&above)
                .is_some_and(|above| above.how == How::Replaced || (above.how == How::Built && own.is_none()))
        };
        if !self.changed.is_empty() && tree.upwards(id).skip(1).any(hides) {
            return None;
        }
        own.map_or_else(|| tree.as_read(id), |own| own.value.as_ref())
    }

    fn build(&self, tree: &Tree<'_>, id: SiteId, effect: Option<&Effect>, children: Vec<SiteId>) -> Changed {
        let site = &tree[id];
        let replaced = Changed::replaced;
        let value_of = |child: SiteId| {
            self.changed.get(&child).map_or_else(|| tree.as_read(child), |changed| changed.value.as_ref())
        };
        let set_child = children.iter().find(|child| value_of(**child).is_some());
        let is_list = match (effect, set_child) {
            (Some(Effect::Remove), _) => return replaced(left_by_removal(tree, id)),
            (Some(Effect::LeaveOut), _) => return replaced(None),
            (Some(Effect::Set(FieldValue::Value(value))), _) => {
                return replaced(Some(
                    site.live.map_or_else(|| value.clone(), |live| site.shape.replacing(live, value)),
                ));
            }
            (Some(Effect::Set(FieldValue::Order(_) | FieldValue::EmptyList)), _) => true,
            (_, Some(child)) => tree[*child].segment.is_item(),
            (Some(_), None) => site.desired.is_some_and(|desired| desired.as_list().is_some()),
            // Live may show a mask or nothing for the object that a `writeOnly` value is removed from.
            (None, None)
                if children.iter().any(|child| {
                    tree.subtree(*child).any(|inner| tree.hidden(inner).is_some() || tree[inner].is_removed)
                }) && site.live_form != Some(Form::Items) =>
            {
                false
            }
            (None, None) if site.live_form.is_none_or(|form| form == Form::Single) => {
                return replaced(tree.as_read(id).cloned());
            }
            (None, None) => site.live_form == Some(Form::Items),
        };
        let live =
            tree.as_read(id).filter(|_| site.live_form == Some(if is_list { Form::Items } else { Form::Members }));
        let how = if live.is_some() { How::Edited } else { How::Built };
        let children: Vec<_> = children.into_iter().filter(|child| tree[*child].segment.is_item() == is_list).collect();
        if !is_list {
            let start = match (live, &site.segment) {
                (Some(live), _) => live.clone(),
                (None, Segment::Item { selector, .. }) if !tree.key_fields(id).is_empty() => selector.to_item(),
                (None, _) => Value::empty_object(),
            };
            let changes = children
                .iter()
                .filter_map(|child| Some((tree[*child].segment.key()?.clone(), value_of(*child).cloned())));
            let object = start.as_object().cloned().unwrap_or_default().with_changes(changes.collect());
            return Changed { value: Some(Value::Object(object)), how, children, items: Vec::new() };
        }

        let kept = site
            .children
            .iter()
            .copied()
            .filter(|item| live.is_some() && tree[*item].live.is_some() && value_of(*item).is_some());
        let added = children.iter().copied().filter(|item| tree[*item].live.is_none() && value_of(*item).is_some());
        let place_in_flight = |item: &SiteId| tree[*item].in_flight.as_ref()?.place;
        let (mut sent, mut new): (Vec<_>, Vec<_>) = added.partition(|item| place_in_flight(item).is_some());
        sent.sort_by_key(place_in_flight);
        new.sort_by_key(
            |item| if let Segment::Index(index) = tree[*item].segment { index } else { tree[*item].position },
        );
        let order: Vec<_> = match effect {
            Some(Effect::Set(FieldValue::Order(order))) => {
                order.iter().filter_map(|item| tree.child(id, item)).collect()
            }
            _ => Vec::new(),
        };
        let mut items = arrange(kept.collect(), new, &order);
        // Items in flight go where their own patch put them.
        for (item, (_, place)) in sent.into_iter().filter_map(|item| Some((item, place_in_flight(&item)?))) {
            items.insert(place.min(items.len()), item);
        }
        let items = with_repeats_in_turn(tree, id, items);
        Changed {
            value: Some(Value::list(items.iter().filter_map(|item| value_of(*item).cloned()))),
            how,
            children,
            items,
        }
    }
}

/// What `clearWith` puts in the place of a value. An item always goes, and so does the resource.
fn left_by_removal(tree: &Tree<'_>, id: SiteId) -> Option<Value> {
    let site = &tree[id];
    match site.live {
        _ if id == ROOT || site.segment.is_item() => None,
        Some(live) => site.shape.cleared(live),
        None => site.shape.clear_with().filter(|_| !site.is_visible && tree.is_in_existing_unit(id)).cloned(),
    }
}

fn keeps_hidden_value(tree: &Tree<'_>, id: SiteId, effects: &HashMap<SiteId, Effect>) -> bool {
    let is_removed =
        |inner: SiteId| tree.upwards(inner).any(|above| effects.get(&above).is_some_and(Effect::replaces_subtree));
    tree.subtree(id).any(|inner| tree.hidden(inner).is_some() && !is_removed(inner))
}

/// An object or list goes when a removal leaves it empty and nobody declares it.
fn is_abandoned(tree: &Tree<'_>, id: SiteId, changed: &Changed, redeclaring: Option<&Text>) -> bool {
    let site = &tree[id];
    let is_empty = |value: &Value| site.shape.without_read_only(value).is_empty_container();
    let is_emptied = changed.value.as_ref().is_some_and(is_empty) && site.live.is_some_and(|live| !is_empty(live));
    let is_declared = |inner: SiteId| {
        tree[inner].entries().iter().any(|entry| entry.declared().is_some() && Some(&entry.manager) != redeclaring)
    };
    let is_awaited = |inner: SiteId| tree[inner].in_flight.as_ref().is_some_and(|write| write.value.is_some());
    // Removing a mask says nothing of the secret behind it.
    let had_mask = || {
        site.live.is_some_and(|live| site.shape.holds_write_only(live))
            && changed.children.iter().all(|c| tree[*c].entries().is_empty())
    };
    is_emptied
        && !site.is_unit
        && site.desired.is_none()
        && site.holds.inside.or(site.holds.other).is_none()
        && !had_mask()
        && !tree.subtree(id).any(|inner| is_declared(inner) || is_awaited(inner))
}

/// Items with the same keys are told apart only by their order, so one that passed another would take its identity.
fn with_repeats_in_turn(tree: &Tree<'_>, list: SiteId, items: Vec<SiteId>) -> Vec<SiteId> {
    let predecessor = |item: SiteId| match &tree[item].segment {
        Segment::Item { selector, nth: nth @ 2.. } => {
            tree.child(list, &Segment::Item { selector: selector.clone(), nth: nth - 1 })
        }
        Segment::Key(_) | Segment::Index(_) | Segment::Item { .. } => None,
    };
    if items.iter().all(|item| predecessor(*item).is_none()) {
        return items;
    }
    let mut unplaced: HashSet<_> = items.iter().copied().collect();
    let (mut waiting, mut placed) = (HashMap::default(), Vec::new());
    for item in items {
        if let Some(earlier) = predecessor(item).filter(|earlier| unplaced.contains(earlier)) {
            waiting.insert(earlier, item);
            continue;
        }
        for next in std::iter::successors(Some(item), |item| waiting.remove(item)) {
            unplaced.remove(&next);
            placed.push(next);
        }
    }
    placed
}

/// Puts the items that `order` names into that order, in the places that they have among `kept`.
/// A new item goes just before the next one in `order` that is there already, or else last.
pub fn arrange(kept: Vec<SiteId>, new: Vec<SiteId>, order: &[SiteId]) -> Vec<SiteId> {
    if order.is_empty() {
        return [kept, new].concat();
    }
    let present: HashSet<_> = kept.iter().copied().collect();
    let added: HashSet<_> = new.iter().copied().collect();
    let named: HashSet<_> = order.iter().copied().collect();
    let mut seen = HashSet::default();
    let mut in_order =
        order.iter().copied().filter(|item| (present.contains(item) || added.contains(item)) && seen.insert(*item));
    let mut items = Vec::with_capacity(kept.len() + new.len());
    for item in kept {
        if !named.contains(&item) {
            items.push(item);
            continue;
        }
        for next in in_order.by_ref() {
            items.push(next);
            if present.contains(&next) {
                break;
            }
        }
    }
    items.extend(in_order);
    items.extend(new.into_iter().filter(|item| !named.contains(item)));
    items
}
