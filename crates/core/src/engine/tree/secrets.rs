//! Turns sensitive and hidden values into what may be stored or shown, and hidden ones back where a decision needs them.

use std::sync::Arc;

use super::{SiteId, Tree};
use crate::document::Value;
use crate::engine::model::{Digest, Field, FieldValue, REDACTED, is_stand_in};
use crate::policy::{Secrecy, Shape};

impl Tree<'_> {
    pub fn secrecy_of(&self, id: SiteId, value: &Value) -> Secrecy {
        self[id].secrecy.max(self[id].shape.secrecy_of(value))
    }

    /// `wish` in a form that can be stored.
    pub fn seal(&self, id: SiteId, wish: &FieldValue) -> FieldValue {
        match wish {
            FieldValue::Value(value) => match self.secrecy_of(id, value) {
                Secrecy::Plain => wish.clone(),
                secrecy @ (Secrecy::Hidden | Secrecy::Sensitive) => {
                    FieldValue::Secret(Digest { is_hidden: secrecy == Secrecy::Hidden, ..self.digest(id, value) })
                }
            },
            FieldValue::Secret(digest) if self[id].secrecy == Secrecy::Sensitive => {
                FieldValue::Secret(Digest { is_hidden: false, ..*digest })
            }
            FieldValue::Secret(_) | FieldValue::Exists | FieldValue::Order(_) | FieldValue::EmptyList => wish.clone(),
        }
    }

    /// Values of this site, as an answer or the history may show them.
    pub fn shown<const N: usize>(&self, id: SiteId, values: [Option<&Value>; N]) -> [Option<Value>; N] {
        // A hidden field in it is masked by itself, unless only its site knows that it is hidden.
        let counts = |inner: &SiteId| {
            *inner == id || self[*inner].secrecy == Secrecy::Sensitive || self[*inner].shape.sources().next().is_some()
        };
        let within =
            self.policy.conceals().then(|| self.subtree(id).filter(counts).map(|inner| self[inner].secrecy).max());
        let stand_in = |shape: &Shape<'_>, value: &Value| match is_stand_in(value) {
            true => value.clone(),
            false => Value::Text(Digest { is_hidden: true, ..self.digest_as(shape, value) }.shown()),
        };
        let shape = &self[id].shape;
        let shown = |value: &Value| match within.flatten().unwrap_or_default() {
            _ if shape.holds_secret(value) => REDACTED.into(),
            Secrecy::Sensitive => REDACTED.into(),
            Secrecy::Hidden => stand_in(shape, value),
            Secrecy::Plain => shape.masked(value, &stand_in),
        };
        values.map(|value| value.map(shown))
    }

    pub(in crate::engine) fn digest(&self, id: SiteId, value: &Value) -> Digest {
        self.digest_as(&self[id].shape, value)
    }

    fn digest_as(&self, shape: &Shape<'_>, value: &Value) -> Digest {
        self.environment.digest_key.digest(self.environment.resource, &value.canonical(), &shape.canonical(value))
    }

    /// `stored` as it can be sent. `None` for a sensitive value, or a hidden one that is not at hand.
    pub fn revealed(&self, id: SiteId, stored: &FieldValue) -> Option<FieldValue> {
        let FieldValue::Secret(digest) = stored else { return Some(stored.clone()) };
        let kept = self[id].field.as_ref().and_then(|field| field.kept.iter().find(|kept| kept.of == digest.exact));
        let value =
            kept.and_then(|kept| self.environment.digest_key.open(kept)).or_else(|| self.at_hand(id, digest, None));
        value.filter(|_| digest.is_hidden).map(FieldValue::Value)
    }

    /// Adds to `field` the hidden values that it may need back, from among those of this call.
    pub fn keep_needed_values(&self, id: SiteId, field: &mut Arc<Field>, sent: Option<&FieldValue>) {
        for digest in Vec::from_iter(field.needed_values(self[id].shape.may_be_restored()).copied()) {
            if field.kept.iter().all(|kept| kept.of != digest.exact)
                && let Some(value) = self.at_hand(id, &digest, sent)
            {
                Arc::make_mut(field).kept.extend(self.environment.digest_key.keep(&digest, &value));
            }
        }
    }

    fn at_hand(&self, id: SiteId, digest: &Digest, sent: Option<&FieldValue>) -> Option<Value> {
        let mut known = [sent.and_then(FieldValue::as_value), self[id].desired, self[id].live].into_iter().flatten();
        known.find(|value| self.digest(id, value).matches(digest)).cloned()
    }
}
