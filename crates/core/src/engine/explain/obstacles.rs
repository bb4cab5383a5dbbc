//! The longer sentences: on claims, holds, writes in flight and refusals.

use crate::engine::tree::{Defective, Effect, ROOT, SiteId};
use crate::policy::{Defect, Secrecy};
use std::collections::BTreeSet;

use super::words::{Explainer, bound, name, rule, show, show_wish};
use crate::document::{Path, Value};
use crate::engine::decide::{Bound, Fault, Flaw, Gain, Release, Rival, Verdict};
use crate::engine::model::{FOREVER, FieldValue, format_time, name_some};

impl Explainer<'_> {
    pub fn in_flight(&self, id: SiteId, site: SiteId) -> String {
        let Some(write) = &self.tree[site].in_flight else { return String::new() };
        let what = match &write.value {
            None if site == ROOT => "deletion".to_owned(),
            None => "removal".to_owned(),
            Some(FieldValue::Exists) => "creation".to_owned(),
            Some(wish) => format!("write of {}", show_wish(self.tree, site, wish)),
        };
        let place = if site == id {
            String::new()
        } else if site == ROOT && write.value.is_none() {
            " of the resource".to_owned()
        } else {
            format!(" at {}", name(self.tree, site))
        };
        let (manager, until) = (&write.manager, format_time(write.until));
        if write.is_stale_read {
            format!("This read may predate the {what}{place} by {manager}. Read again; reads may lag until {until}.")
        } else {
            format!("The {what}{place} by {manager} is still in flight. Ask again later; it is awaited until {until}.")
        }
    }

    pub fn cannot_carry(&self, id: SiteId, site: SiteId) -> String {
        let whole = if self.proposal.include_document {
            "The full document"
        } else {
            "A JSON Patch adds its object whole, which"
        };
        format!("{whole} would undo a write whose result cannot be supplied. {}", self.in_flight(id, site))
    }

    pub fn held(&self, hold: usize) -> String {
        let hold = self.tree.holds[hold];
        let until = if hold.until == FOREVER { String::new() } else { format!(" until {}", format_time(hold.until)) };
        match &hold.holder {
            Some(holder) => format!("{holder} holds it{until}: {}. Wait, or ask them to lift the hold.", hold.because),
            None => format!("Writes are paused{until}: {}. Wait, or ask an operator to resume.", hold.because),
        }
    }

    pub fn owned(&self, id: SiteId, rivals: &[Rival]) -> String {
        let Some(first) = rivals.first() else { return String::new() };
        let place = if first.site == id { "it".to_owned() } else { name(self.tree, first.site) };
        let declared = self.tree[first.site].entry(&first.manager).and_then(|entry| entry.declared());
        let value = declared
            .filter(|wish| **wish != FieldValue::Exists)
            .map(|wish| format!(" with {}", show_wish(self.tree, first.site, wish)))
            .unwrap_or_default();
        let verb = if rivals.iter().all(|rival| rival.manager == first.manager) { "claims" } else { "claim" };
        let ways_out = if self.proposal.force {
            "have them drop it, or release them if they are gone; force takes nothing here"
        } else {
            "have them drop it, release them if they are gone, or use force"
        };
        format!("{} {verb} {place}{value}. Agree on one value, {ways_out}.", holders(rivals))
    }

    pub fn fault(&self, id: SiteId, fault: &Fault, rule: &str) -> String {
        match fault {
            Fault::Expression(error) => format!("The policy cannot decide it: {error}. Correct the policy or the document."),
            Fault::Unsettled => "The policy's expressions on `next` never settle for it: each answer changes what they read. Make one read `live` or `desired`.".to_owned(),
            Fault::Unordered(a, b) => format!(
                "The policy cannot order {} and {}. Correct the value, or give the field a `compare` that knows both.",
                show(self.tree, id, a), show(self.tree, id, b)
            ),
            Fault::Defect(site) => self.defect(*site),
            Fault::NullInMerge => "A merge patch takes `null` for a removal. Ask for a JSON Patch, or give the policy `format: jsonPatch`.".to_owned(),
            Fault::ChangesKey(item) => format!("The keys of {} would not be those that name it. Declare another item instead, or correct the policy's `keys`.", name(self.tree, *item)),
            Fault::GroupsDepend => "The changes are valid only together, but are in different `updateGroups`. Make them in steps, or put them in one group.".to_owned(),
            Fault::MaskInCreation => "The declared value is only the mask that live showed. Pass the real secret.".to_owned(),
Fault::NeverAdjusted => format!("Under {rule} it is never sent. Change it at the target first, or change the rule."),
            Fault::SecretInList(secret) => format!(
                "A merge patch sends the list whole, and would lose the write-only value at {}. Ask for a JSON Patch, or declare that value too.",
                name(self.tree, *secret)
            ),
        }
    }

    pub fn out_of_range(&self, id: SiteId, limit: &Bound) -> String {
        let (wanted, edge) = (self.desired(id), show(self.tree, id, &limit.value));
        let (side, within, widen) = if limit.is_max { ("above", "less", "raise") } else { ("below", "more", "lower") };
        let is_asked = |field: &Path| self.proposal.desired.at(field).is_some_and(|asked| *asked != limit.value);
        let other_way = match &limit.field {
            Some(field) if is_asked(field) => format!("; this request cannot move {field}, for the reason given there"),
            Some(field) => format!(", or {widen} {field} to {wanted} in the same request"),
            None => String::new(),
        };
        format!("Refused: {wanted} is {side} {}. Ask for {edge} or {within}{other_way}.", bound(self.tree, id, limit))
    }

    pub fn invalid(&self, id: SiteId, flaw: &Flaw) -> String {
        match flaw {
            Flaw::Envelope { is_live, member } => format!(
                "{0} has none of the members that the policy names, but its member {1} has, so it looks like a call's whole {2}. Pass only the resource that is in {1}.",
                if *is_live { "Live" } else { "Desired" },
                Value::Text(member.clone()),
                if *is_live { "answer" } else { "request" },
            ),
            Flaw::ErrorAsLive => {
                "Live is a Kubernetes Status, and not the resource. If that is missing, pass no live at all.".to_owned()
            }
            Flaw::EditOfMissing => {
                "Refused: an edit cannot create a resource. Propose the whole document instead.".to_owned()
            }
            Flaw::RemovedAndDesired => "Refused: the edit both sets and removes it. Keep one of the two.".to_owned(),
            Flaw::Defect(site) => format!("Refused. {}", self.defect(*site)),
            Flaw::SpansGroups(first, second) => format!(
                "Refused: the target takes {} and {} in separate calls. Make one edit for each.",
                self.group(*first),
                self.group(*second)
            ),
            Flaw::BoundsCrossed(min, max) => {
                format!(
                    "Refused: {} would be above {}. Move both in the same request.",
                    bound(self.tree, id, min),
                    bound(self.tree, id, max)
                )
            }
            Flaw::TwoMembers(first, second) => {
                format!("Refused: it may have only one of `{first}` and `{second}`. Declare one.")
            }
        }
    }

    fn defect(&self, site: SiteId) -> String {
        let (Some(Defective { defect, is_callers, .. }), place) = (self.tree.defect(site), name(self.tree, site))
        else {
            return String::new();
        };
        match defect {
            Defect::Unreadable(cause) if *is_callers => {
                format!("The declared text at {place} cannot be read: it {cause}. Correct it.")
            }
            Defect::Unreadable(cause) => format!(
                "Live's text at {place} cannot be read: it {cause}. It is never overwritten; correct it at the target."
            ),
            Defect::SameName(first, second) if self.tree[site].secrecy < Secrecy::Sensitive => format!(
                "{} and {} are the same name, as case does not count here. Declare one.",
                Value::Text(first.clone()),
                Value::Text(second.clone())
            ),
            Defect::SameName(..) => {
                "Two members have the same name, as case does not count here. Declare one.".to_owned()
            }
            Defect::DottedKey(key) => format!(
                "No item of {place} has a member called `{key}`. To reach into the items, write `keys: {{{}: value.{key}}}`.",
                key.rsplit('.').next().unwrap_or_default()
            ),
            Defect::ListForObject => format!(
                "The policy expects an object at {place}, but desired or live has a list there, so its rules cannot apply. Pass the object itself, or write a policy for this shape."
            ),
            Defect::Unnamed(error) => format!(
                "The key of an item of {place} cannot be worked out: {error}. Correct the policy or the document."
            ),
        }
    }

    pub fn group(&self, place: usize) -> String {
        let group = self.tree.policy.update_groups.get(place);
        group.map_or("the fields in no update group".to_owned(), |group| format!("the update group {}", group.name))
    }

    pub fn taken(&self, id: SiteId, verdict: &Verdict<'_>, sent: &str) -> String {
        let how = if self.proposal.force {
            "by force".to_owned()
        } else {
            format!("by the precedence of {}", rule(verdict.ruling))
        };
        let change =
            if verdict.effect == Some(Effect::Remove) { "Removed".to_owned() } else { format!("Set to {sent}") };
        match &verdict.claim {
            Gain::Seize(rivals) => format!(
                "{change} {how}; live has {}. The claim passes from {} to {}.",
                self.live(id),
                holders(rivals),
                self.proposal.manager
            ),
            Gain::None | Gain::Take => format!(
                "{change} {how}; live has {}. Its holder keeps the claim and will set it back; take a hold to keep it away.",
                self.live(id)
            ),
        }
    }

    pub fn released(&self, id: SiteId, verdict: &Verdict<'_>, release: &Release) -> String {
        let why = match release {
            Release::DeclaredBy(other) => format!("{other} still declares it"),
            Release::NeverApplied => format!("{} never set it", self.proposal.manager),
            Release::ChangedSince if self.tree[id].live.is_none() => {
                return "No longer declared, and already missing from live.".to_owned();
            }
            Release::ChangedSince => {
                format!("live no longer shows what {} left there{}", self.proposal.manager, self.by_writer(id))
            }
            Release::HasOthers(_) => format!("it has more in it than {} put there", self.proposal.manager),
            Release::Required(inner) => format!("it needs {}, and others have a part in it", name(self.tree, *inner)),
            Release::NotAdded => {
                format!("the resource stays, and {} takes out only what it added", self.proposal.manager)
            }
            Release::Replaced => "another item is in its place".to_owned(),
            Release::Kept => format!("{} keeps dropped fields", rule(verdict.ruling)),
            Release::NothingToRestore => "there is no other value from before to restore".to_owned(),
            Release::NamesItem => {
                return "No longer declared, but it stays, as a key of its item is worked out from it.".to_owned();
            }
            Release::ItemsFollow => {
                return "Not removed: the items after it would move into its place. Remove those first, or with it."
                    .to_owned();
            }
        };
        format!("No longer declared, but it stays, as {why}. To delete it anyway, name it in an edit's `remove`.")
    }
}

fn holders(rivals: &[Rival]) -> String {
    let names: BTreeSet<_> = rivals.iter().map(|rival| rival.manager.as_str()).collect();
    name_some(names.into_iter())
}
