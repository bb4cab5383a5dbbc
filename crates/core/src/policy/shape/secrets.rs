//! What may be shown of the values at one place.

use super::{Form, Shape};
use crate::document::Value;
use crate::policy::secrecy::may_embed_credential;
use crate::policy::{Hiding, Secrecy};

impl Shape<'_> {
    /// That of a string here.
    pub fn secrecy(&self) -> Secrecy {
        match self.hiding {
            _ if self.sensitive => Secrecy::Sensitive,
            Some(Hiding::Strings | Hiding::Values | Hiding::Always) => Secrecy::Hidden,
            Some(Hiding::Credentials | Hiding::Revealed) | None => Secrecy::Plain,
        }
    }

    /// That of the most secret thing in `value`.
    pub fn secrecy_of(&self, value: &Value) -> Secrecy {
        if self.holds_secret(value) {
            Secrecy::Sensitive
        } else if self.holds_hidden(value) {
            Secrecy::Hidden
        } else {
            Secrecy::Plain
        }
    }

    /// Whether anything at or below this place could be hidden or sensitive.
    pub fn may_conceal(&self) -> bool {
        self.sensitive
            || self.hiding.is_some_and(|hiding| hiding != Hiding::Revealed)
            || self.policy.matcher.notes(&self.states).any(|place| place.leads_to_secret)
    }

    /// Whether a value here may be worked out from a hidden or sensitive one.
    pub fn may_derive_secret(&self) -> bool {
        self.policy.conceals() && self.sources().next().is_some()
    }

    /// `value` with `stand_in` for each field that has something hidden in it.
    pub fn masked(&self, value: &Value, stand_in: &impl Fn(&Self, &Value) -> Value) -> Value {
        match self.form(value) {
            _ if !self.holds_hidden(value) => value.clone(),
            Form::Single => stand_in(self, value),
            Form::Members | Form::Items => self.map_parts(value, |shape, part| Some(shape.masked(part, stand_in))),
        }
    }

    pub(super) fn holds_hidden(&self, value: &Value) -> bool {
        match value {
            _ if !self.policy.has_hidden || !self.may_conceal() => false,
            Value::Object(object) => object.iter().any(|(key, member)| self.key(key).holds_hidden(member)),
            Value::List(items) => {
                items.iter().enumerate().any(|(at, item)| self.within_list(at, item).holds_hidden(item))
            }
            scalar => match self.hiding {
                Some(Hiding::Values | Hiding::Always) => !scalar.is_null(),
                Some(Hiding::Strings) => scalar.as_str().is_some(),
                Some(Hiding::Credentials) => scalar.as_str().is_some_and(may_embed_credential),
                Some(Hiding::Revealed) | None => false,
            },
        }
    }
}
