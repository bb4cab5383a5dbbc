//! Who owns a field.

use super::entry::Entry;
use super::field::Field;
use super::time::Time;
use crate::document::Text;
use crate::names::named_enum;

/// A field's owners when no hold covers it: the rule's owner, else the claim's holders.
pub fn lasting_owners(field: &Field) -> Vec<(Owner, Time)> {
    let owner = |name: &Text, basis, entry: &Entry| (Owner { name: name.clone(), basis, until: None }, entry.since);
    let declaring = field.entries.iter().filter(|entry| entry.declared.is_some());
    match declaring.clone().filter(|entry| !entry.standing.rule_owner.is_empty()).min_by_key(|entry| entry.since) {
        Some(entry) => vec![owner(&entry.standing.rule_owner, OwnerBasis::Rule, entry)],
        None => declaring
            .filter(|entry| entry.has_claim)
            .map(|entry| owner(&entry.manager, OwnerBasis::Claim, entry))
            .collect(),
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub name: Text,
    pub basis: OwnerBasis,
    pub until: Option<Time>,
}

named_enum! {
    OwnerBasis {
        Claim = "CLAIM",
        Rule = "RULE",
        Hold = "HOLD",
    }
}
