//! `clearWith`: for a target that takes a missing field for "no change".

use super::Shape;
use crate::document::Value;

impl<'p> Shape<'p> {
    pub fn clear_with(&self) -> Option<&'p Value> {
        self.find(|field| field.clear_with.as_ref())
    }

    /// What to write so that `live` goes. `None` if leaving it out will do.
    pub fn cleared(&self, live: &Value) -> Option<Value> {
        let members = || Some(self.replacing(live, &Value::empty_object())).filter(|left| !left.is_empty_container());
        self.clear_with().cloned().or_else(|| self.may_clear_inside(live).then(members)?)
    }

    /// What to write so that `new` takes the place of `live`.
    pub fn replacing(&self, live: &Value, new: &Value) -> Value {
        let (Value::Object(old), Value::Object(members), true) = (live, new, self.may_clear_inside(live)) else {
            return new.clone();
        };
        let names = self.names_in(members);
        let changes = old.iter().map(|(key, old)| {
            let (shape, key) = (self.key(key), names(key));
            (key.clone(), members.get(&key).map_or_else(|| shape.cleared(old), |new| Some(shape.replacing(old, new))))
        });
        Value::Object(members.with_changes(changes.collect()))
    }

    /// Whether `live` is what a removal leaves behind.
    pub fn is_cleared(&self, live: &Value) -> bool {
        self.policy.uses.clearing && self.cleared(live).is_some_and(|cleared| self.same(&cleared, live))
    }

    fn may_clear_inside(&self, live: &Value) -> bool {
        self.policy.uses.clearing && !self.states.is_empty() && live.as_object().is_some()
    }
}
