//! Finds list items in Kubernetes' `managedFields`, which names each by JSON text. Each name is parsed once.

use std::cell::{Cell, RefCell};

use foldhash::HashMap;

use crate::document::{Text, Value, json};

/// The items of one list have the same keys, but for those that are left out.
const MOST_KEY_SETS: usize = 16;

#[derive(Default)]
pub struct ManagedFields {
    /// Something in this call depends on them.
    pub are_read: Cell<bool>,
    /// By the address of the object that lists the items, which lasts as long as the tree.
    lists: RefCell<HashMap<usize, ItemNames>>,
}

#[derive(Default)]
struct ItemNames {
    by_value: HashMap<Value, Text>,
    by_keys: HashMap<Vec<Text>, HashMap<Vec<Value>, Text>>,
}

impl ManagedFields {
    /// What `listed` has for the live item at `index`.
    pub fn of_item<'v>(&self, listed: &'v Value, index: usize, item: &Value) -> Option<&'v Value> {
        let mut lists = self.lists.borrow_mut();
        let names = lists.entry(std::ptr::from_ref(listed).addr()).or_insert_with(|| ItemNames::of(listed));
        let by_keys = names.by_keys.iter().filter_map(|(keys, names)| {
            names.get(&Vec::from_iter(keys.iter().map(|key| item.get(key).unwrap_or(&Value::Null).canonical())))
        });
        let by_value = || (!names.by_value.is_empty()).then(|| names.by_value.get(&item.canonical()))?;
        listed.get(&format!("i:{index}")).or_else(|| listed.get(by_keys.min().or_else(by_value)?))
    }
}

impl ItemNames {
    fn of(listed: &Value) -> Self {
        let mut names = Self::default();
        for (name, _) in listed.as_object().into_iter().flat_map(|object| object.iter()) {
            let Some((how, text)) = name.split_once(':') else { continue };
            match (how, json::parse_value(text).map(|value| value.canonical())) {
                ("v", Ok(value)) => drop(names.by_value.entry(value).or_insert(name.clone())),
                ("k", Ok(Value::Object(members))) if names.by_keys.len() < MOST_KEY_SETS => {
                    let (keys, values) = members.iter().map(|(key, value)| (key.clone(), value.clone())).unzip();
                    names.by_keys.entry(keys).or_default().entry(values).or_insert(name.clone());
                }
                _ => {}
            }
        }
        names
    }
}
