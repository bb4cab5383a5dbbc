//! Gives a list's items the names that its new keys, or its new kind, give them. Managers may have
//! declared different parts of one item, so each manager's items are named on their own.

use foldhash::HashSet;

use super::join::Aspect;
use super::{Reshaper, Stored};
use crate::document::{Segment, Selector, Text, Value};
use crate::engine::model::{Entry, Field, FieldValue, Footprint, Purpose, Stance};
use crate::engine::tree::SiteId;
use crate::policy::Form;

impl Reshaper<'_> {
    pub fn rename_items(&mut self, mut stored: Stored, id: SiteId) -> Stored {
        let shape = self.tree[id].shape.clone();
        let mut renamed = Stored { field: stored.field.clone(), ..Stored::default() };
        for manager in stored.managers() {
            let mut items: Vec<_> = stored
                .items_of(&manager)
                .into_iter()
                .map(|(segment, item, _)| (segment, item.part_of(&manager)))
                .collect();
            // An edit leaves writes but no entries.
            let edited =
                stored.below.iter().filter(|(segment, item)| segment.is_item() && item.field.entry(&manager).is_none());
            items.extend(
                edited.map(|(segment, item)| (segment, item.part_of(&manager))).filter(|(_, own)| !own.is_empty()),
            );
            let values = |aspect: Aspect| {
                items.iter().map(|(segment, own)| own.identifying_value(segment, &manager, aspect)).collect::<Vec<_>>()
            };
            let declared = values(|entry| entry.declared().or(entry.last_applied()));
            let applied = values(|entry| entry.last_applied().or(entry.declared()));
            if [&declared, &applied].into_iter().any(|values| shape.form(&Value::list(values.clone())) != Form::Items) {
                return self.join(&stored, id);
            }
            let names: HashSet<_> = shape.items(&declared).into_iter().map(|item| item.identity).collect();
            for (((old, mut own), wanted), in_live) in
                items.into_iter().zip(shape.items(&declared)).zip(shape.items(&applied))
            {
                own.exchange_keys(old, shape.key_fields());
                own.recipe = shape.list_kind().recipe();
                // A change that has not landed is, under the new names, one item dropped and another added.
                if !names.contains(&in_live.identity) {
                    let dropped = own.with_entries(&|entry| Entry { stance: Stance::Drops, ..entry.clone() });
                    renamed.below.entry(in_live.segment).or_default().merge(dropped);
                    own = own.with_entries(&|entry| Entry {
                        applied: entry.applied.reshaped(None),
                        footprint: Footprint { left: None, ..entry.footprint.clone() },
                        ..entry.clone()
                    });
                }
                renamed.below.entry(wanted.segment).or_default().merge(own);
            }
        }
        stored.below.retain(|segment, _| !segment.is_item());
        renamed.below.extend(stored.below);
        renamed
    }
}

impl Stored {
    fn is_empty(&self) -> bool {
        self.field.is_empty() && self.below.is_empty()
    }

    fn with_entries(&self, change: &dyn Fn(&Entry) -> Entry) -> Self {
        let field = Field {
            entries: self.field.entries.iter().map(change).collect(),
            writes: Vec::new(),
            ..self.field.clone()
        };
        Self {
            field,
            below: self.below.iter().map(|(segment, inner)| (segment.clone(), inner.with_entries(change))).collect(),
            recipe: self.recipe.clone(),
        }
    }

    /// The item as one aspect of `manager`'s entries has it.
    fn identifying_value(&self, segment: &Segment, manager: &str, aspect: Aspect) -> Value {
        let known = self.without_secrets().document(segment, manager, aspect);
        known.ok().flatten().unwrap_or_else(|| {
            if let Segment::Item { selector, .. } = segment { selector.to_item() } else { Value::empty_object() }
        })
    }

    fn without_secrets(&self) -> Self {
        let mut field = self.field.clone();
        field.entries.retain(|entry| {
            ![entry.declared(), entry.last_applied()]
                .into_iter()
                .any(|wish| matches!(wish, Some(FieldValue::Secret(_))))
        });
        Self {
            field,
            below: self.below.iter().map(|(segment, inner)| (segment.clone(), inner.without_secrets())).collect(),
            recipe: self.recipe.clone(),
        }
    }

    fn part_of(&self, manager: &str) -> Self {
        let mut field = self.field.clone();
        field.entries.retain(|entry| entry.manager == manager);
        field.writes.retain(|write| write.manager == manager);
        field.removals.clear();
        let below = self.below.iter().map(|(segment, inner)| (segment.clone(), inner.part_of(manager)));
        Self { field, below: below.filter(|(_, inner)| !inner.is_empty()).collect(), recipe: self.recipe.clone() }
    }

    fn merge(&mut self, other: Self) {
        self.field.seen = self.field.seen.take().or(other.field.seen);
        self.recipe = other.recipe;
        self.field.is_hidden |= other.field.is_hidden;
        self.field.entries.extend(other.field.entries);
        self.field.writes.extend(other.field.writes);
        for (segment, inner) in other.below {
            self.below.entry(segment).or_default().merge(inner);
        }
    }

    /// Key fields belong to the item's presence: new ones stop being fields, and old ones start.
    fn exchange_keys(&mut self, old: &Segment, new_keys: &[Text]) {
        self.below.retain(|segment, _| segment.key().is_none_or(|key| !new_keys.contains(key)));
        let (Segment::Item { selector: Selector::Keys(old_keys), .. }, None) = (old, &self.recipe) else { return };
        if self.field.entries.iter().any(|entry| entry.declared().is_some_and(FieldValue::is_single)) {
            return;
        }
        for (key, value) in old_keys.iter().filter(|(key, value)| !new_keys.contains(key) && !value.is_null()) {
            let mut field = Field {
                writes: self.field.writes.iter().filter(|write| write.value.is_some()).cloned().collect(),
                ..self.field.clone()
            };
            field.values_mut().for_each(|wish| *wish = FieldValue::Value(value.clone()));
            field.entries.iter_mut().for_each(|entry: &mut Entry| entry.position = 0);
            field.writes.retain(|write| write.purpose != Purpose::Drop);
            self.below.insert(Segment::Key(key.clone()), Self { field, ..Self::default() });
        }
    }
}
