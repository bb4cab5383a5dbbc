//! What the configuration wants of the fields that a rule covers, and what becomes of each wish.

use std::collections::HashMap;

use fieldwarden_core::document::{Path, Value};
use serde::{Deserialize, Serialize};

use super::kinds::Resource;
use crate::value::{self, Field, Raw};

/// The wish that a field have no value. It lets a rule keep a tag that somebody has added.
const UNSET: &str = "(unset)";

#[derive(Clone, Serialize, Deserialize)]
pub struct Wish {
    /// As all documents spell it.
    #[serde(with = "as_text")]
    pub identity: Path,
    #[serde(with = "as_text")]
    pub path: Path,
    /// What the provider would write, which may be its default or its own spelling.
    pub value: Value,
    pub configured: Option<Value>,
    pub prior: Option<Value>,
    pub outcome: Outcome,
    /// `ignore_changes` has put live's value in its place, so it is not the configuration's.
    pub is_hidden: bool,
    /// For a person, unless it is sent.
    pub message: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    /// Or live has it already.
    Sent,
    Kept,
    /// To a bound.
    Moved(Value),
}

impl Wish {
    pub fn is_unset(&self) -> bool {
        self.value.as_str() == Some(UNSET)
    }

    pub fn is_overruled(&self) -> bool {
        self.outcome != Outcome::Sent
    }

    /// What the field is to have after the write.
    pub fn result(&self) -> Option<&Value> {
        match &self.outcome {
            Outcome::Sent => Some(&self.value).filter(|_| !self.is_unset()),
            Outcome::Kept => self.prior.as_ref(),
            Outcome::Moved(value) => Some(value),
        }
    }
}

pub fn value_in<'f>(fields: &'f HashMap<Path, Field>, identity: &Path) -> Option<&'f Value> {
    fields.get(identity).map(|field| &field.value)
}

/// `planned` is the provider's own plan, raw and as a document.
pub fn wishes(resource: &Resource<'_>, prior: &Value, (raw, planned): (&Raw, &Value), config: &Value) -> Vec<Wish> {
    let [priors, plans, configs] = [prior, planned, config].map(|document| resource.covered(document));
    let only_in_prior = priors.iter().filter(|(identity, _)| !plans.contains_key(identity));
    let mut raw = raw.clone();
    let wish = |(identity, Field { path, .. }): (&Path, &Field)| {
        let [prior, plan, configured] = [&priors, &plans, &configs].map(|fields| value_in(fields, identity));
        let (whole, attribute) = value::attribute_around(&resource.kind.schema, path)?;
        let is_providers = attribute.is_computed && configured.is_none() && config.at(&whole).is_none();
        // The provider sees no difference between the two, as between a version and one of its patches.
        let is_suppressed = plan == prior && configured.is_some_and(|configured| Some(configured) != prior);
        let is_open = plan.is_some_and(|plan| plan.has_within(&value::is_unknown));
        let goes_with_its_block = plan.is_none() && resource.place(&mut raw, identity).is_none();
        (!is_providers && !is_suppressed && !is_open && !goes_with_its_block).then(|| Wish {
            identity: identity.clone(),
            path: path.clone(),
            value: plan.cloned().unwrap_or(UNSET.into()),
            configured: configured.cloned(),
            prior: prior.cloned(),
            outcome: Outcome::Sent,
            is_hidden: false,
            message: String::new(),
        })
    };
    let mut wishes = Vec::from_iter(plans.iter().chain(only_in_prior).filter_map(wish));
    wishes.sort_by_cached_key(|wish| wish.path.to_string());
    wishes
}

/// `raw` with the result of each wish that is overruled. `None` if it has no place for one.
pub fn overruled(resource: &Resource<'_>, raw: &Raw, prior: &Raw, wishes: &[Wish]) -> Option<Raw> {
    let (mut raw, mut prior) = (raw.clone(), prior.clone());
    for wish in wishes {
        let result = match &wish.outcome {
            Outcome::Sent => continue,
            Outcome::Kept => resource.place(&mut prior, &wish.identity).map_or(Raw::Nil, |kept| kept.clone()),
            Outcome::Moved(value) => value::scalar(value)?,
        };
        let is_removal = result.is_nil();
        *resource.place(&mut raw, &wish.identity)? = result;
        // An attribute without a value is null, but a map lacks the member.
        let is_in_map = value::attribute_around(&resource.kind.schema, &wish.identity)?.0 != wish.identity;
        let above = wish.identity.prefix(wish.identity.segments().len() - 1);
        if let Some(Raw::Map(members)) = resource.place(&mut raw, &above).filter(|_| is_removal && is_in_map) {
            members.retain(|(_, member)| !member.is_nil());
        }
    }
    Some(raw)
}

mod as_text {
    use fieldwarden_core::document::Path;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(path)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Path, D::Error> {
        String::deserialize(from)?.parse().map_err(de::Error::custom)
    }
}
