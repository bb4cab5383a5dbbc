//! Who owns a field.

use super::field::Field;
use super::hold::Hold;
use super::time::Time;
use crate::document::Text;
use crate::names::named_enum;

/// While someone holds a field, they own it. Otherwise a rule may name its owner. If none does, it belongs to the
/// managers that claim it.
pub fn of<'t>(hold: Option<&Hold>, rule_owner: Option<&Text>, claimants: impl Iterator<Item = &'t Text>) -> Vec<Owner> {
    let owner = |name: &Text, basis, until| Owner { name: name.clone(), basis, until };
    match (hold.and_then(|hold| Some((hold.holder.as_ref()?, hold.until))), rule_owner) {
        (Some((holder, until)), _) => vec![owner(holder, OwnerBasis::Hold, Some(until))],
        (None, Some(name)) => vec![owner(name, OwnerBasis::Rule, None)],
        (None, None) => claimants.map(|name| owner(name, OwnerBasis::Claim, None)).collect(),
    }
}

/// The owners of a stored field under `hold`, each with the time since when.
pub fn of_field(field: &Field, hold: Option<&Hold>) -> Vec<(Owner, Time)> {
    let ruled =
        field.entries.iter().filter(|entry| entry.declared().is_some() && !entry.standing.rule_owner.is_empty());
    let ruled = ruled.min_by_key(|entry| entry.since);
    let owners = of(hold, ruled.map(|entry| &entry.standing.rule_owner), field.holders().map(|entry| &entry.manager));
    let since = |owner: &Owner| match owner.basis {
        OwnerBasis::Hold => hold.map(|hold| hold.since),
        OwnerBasis::Rule => ruled.map(|entry| entry.since),
        OwnerBasis::Claim => field.entry(&owner.name).map(|entry| entry.since),
    };
    owners.into_iter().filter_map(|owner| since(&owner).map(|since| (owner, since))).collect()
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
