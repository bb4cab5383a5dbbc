//! Keeps an owner from taking over a ConfigMap or Secret at the cost of somebody's data, which is nowhere else.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fieldwarden_core::document::Value;

use super::children::Wanted;
use super::located::Located;
use super::{Error, Reconciler};
use crate::object::Identity;

const SECRET: &str = "core.Secret";
const MOST_NAMED: usize = 5;

pub fn holds_data(object: &Identity) -> bool {
    ["core.ConfigMap", SECRET].contains(&object.kind.as_str())
}

impl Reconciler {
    /// For a child that the owner has not asked for before. A Secret's value is not replaced, and no owner reference is
    /// added that would take others' keys along with the owner.
    pub(super) async fn check_takeover(&self, owner: &Located, next: &Wanted) -> Result<(), Error> {
        let Ok(located) = &next.located else { return Ok(()) };
        if !holds_data(&next.identity) || next.options.is_forced {
            return Ok(());
        }
        let Some(live) = self.read(located).await?.filter(|live| !owner.controls(live)) else { return Ok(()) };
        let wanted = data_of(&located.object);
        let is_lost = |(key, value): &(&str, String)| match wanted.get(key) {
            Some(own) => own != value && next.identity.kind == SECRET,
            None => owner.owns(&located.object),
        };
        let lost = Vec::from_iter(data_of(&live).into_iter().filter(is_lost).map(|(key, _)| key).take(MOST_NAMED));
        if lost.is_empty() { Ok(()) } else { Err(Error::NotOwn(lost.join(", "))) }
    }
}

fn data_of(object: &Value) -> BTreeMap<&str, String> {
    let values = |member| {
        let all = object.get(member).and_then(Value::as_object).into_iter().flat_map(|all| all.iter());
        all.map(|(key, value)| (key.as_str(), value.as_str().unwrap_or_default()))
    };
    let stored = values("data").chain(values("binaryData")).map(|(key, value)| (key, value.to_owned()));
    stored.chain(values("stringData").map(|(key, value)| (key, STANDARD.encode(value)))).collect()
}
