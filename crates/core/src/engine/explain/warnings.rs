//! The sentence for each warning about a field.

use super::words::{Explainer, bound, name, rule, show};
use crate::document::{Comparison, Path, Value};
use crate::engine::decide::{Bound, Release, Verdict, Why};
use crate::engine::model::{Entry, Head, Warning, WarningCode, name_some};
use crate::engine::read::{Sharing, writer};
use crate::engine::tree::{ROOT, SiteId};

impl Explainer<'_> {
    fn warning(&self, code: WarningCode, id: SiteId, message: String) -> Warning {
        Warning { code, path: self.tree.path(id), message }
    }

    /// `is_fighting` says whether the caller is in a fight over a field.
    pub fn warning_for(
        &self,
        id: SiteId,
        verdict: &Verdict<'_>,
        is_fighting: &dyn Fn(SiteId) -> bool,
    ) -> Option<Warning> {
        let last_applied = self.tree[id].entry(&self.proposal.manager).and_then(Entry::last_applied);
        let is_new_value = || !self.tree.same_or_both_missing(id, last_applied, self.tree[id].wish.as_ref());
        let is_in_fight = matches!(verdict.why, Why::BackingOff(_)) || (verdict.is_revert && verdict.effect.is_some());
        let is_disregarded = matches!(verdict.why, Why::Overtaken { .. })
            || (matches!(verdict.why, Why::Adopted | Why::InitialOnly) && is_new_value());
        if is_disregarded && !self.is_rejected {
            Some(self.disregarded(id, verdict))
        } else if matches!(verdict.why, Why::Rewritten { was_ignored: true } | Why::DropIgnored | Why::RemovalIgnored) {
            Some(self.not_applied(id, verdict))
        } else if let Why::Released(release) = &verdict.why {
            self.left_behind(id, release)
        } else {
            (is_in_fight && is_fighting(id)).then(|| self.fight(id, verdict))
        }
    }

    /// A policy has no schema, so only a document can show that a trait stands on the wrong kind of value.
    pub fn ignored_trait(&self, id: SiteId) -> Option<Warning> {
        let site = &self.tree[id];
        let (name, value) = site.shape.container_trait().zip(site.desired.filter(|_| site.defect.is_none()))?;
        let needed = if matches!(name, "keys" | "list") { "a list" } else { "an object" };
        let advice = if value.as_str().is_some() {
            "If the string holds one, add `text`; otherwise take the trait out"
        } else {
            "Correct the policy or the document"
        };
        let message = || {
            format!(
                "The policy's `{name}` has no effect here: it needs {needed}, and this is {}. {advice}.",
                value.kind()
            )
        };
        // An API with two shapes may have an object in one where the other has a list.
        (!value.is_container() && !value.is_null()).then(|| self.warning(WarningCode::TraitIgnored, id, message()))
    }

    pub fn stays(&self, sharing: &Sharing) -> Warning {
        let manager = &self.proposal.manager;
        let why = match sharing {
            Sharing::OtherSet(set) => format!("{manager} has also applied it in the set {}", Value::Text(set.clone())),
            Sharing::Manager(other) => format!("{other} declares part of it"),
            Sharing::Deployer(other) => format!("{other} has written or deployed it since {manager} first applied it"),
            Sharing::Content(paths) => {
                format!("{manager} has not declared {}", name_some(paths.iter().map(ToString::to_string)))
            }
            Sharing::AddOn => format!("{manager} did not create it, and has only added to it"),
            Sharing::Contains(inner) => format!("it would take {inner} along"),
        };
        self.warning(WarningCode::LeftBehind, ROOT, format!("The resource stays, as {why}."))
    }

    pub fn undeclared(&self, deployer: &str, paths: &[Path]) -> Warning {
        const MOST_NAMED: usize = 20;
        let names = Vec::from_iter(paths.iter().take(MOST_NAMED).map(ToString::to_string)).join(", ");
        let more = paths.len().checked_sub(MOST_NAMED).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
        let message = format!(
            "{deployer} has set what {} does not declare, and that stays: {names}{}. To remove any of it, declare it once and then drop it.",
            self.proposal.manager,
            more.unwrap_or_default()
        );
        self.warning(WarningCode::Undeclared, ROOT, message)
    }

    pub fn flipping(&self, id: SiteId) -> Warning {
        let message = format!(
            "{} keeps going back and forth between two wishes for this field. If two sources propose under that name, \
             give each a name of its own.",
            self.proposal.manager
        );
        self.warning(WarningCode::Flipping, id, message)
    }

    pub fn missing_version(&self, head: &Head) -> Option<Warning> {
        let path = self.tree.policy.version_field.as_ref().filter(|path| **path == head.versions.shown_at)?;
        let message = "Earlier reads had this version field, and this one has none. Check that live is the resource, \
            and not an error's body, before you send a patch: none is locked to a version now.";
        let warning = || Warning { code: WarningCode::VersionMissing, path: path.clone(), message: message.to_owned() };
        self.tree[ROOT].live?.at(path).is_none().then(warning)
    }

    pub fn outside_range(&self, id: SiteId, value: &Value, limit: &Bound) -> Warning {
        let message = format!(
            "The live value {} is already beyond {}. It is left alone, as this request does not move that bound; correct one of the two.",
            show(self.tree, id, value),
            bound(self.tree, id, limit)
        );
        self.warning(WarningCode::OutsideRange, id, message)
    }

    fn disregarded(&self, id: SiteId, verdict: &Verdict<'_>) -> Warning {
        let (desired, live, rule) = (self.desired(id), self.live(id), rule(verdict.ruling));
        let why = if verdict.why == Why::Adopted {
            format!("under {rule} a first proposal resets nothing. Declare another value to send one")
        } else if verdict.why == (Why::Overtaken { was_accepted: false }) {
            format!(
                "its patch was never confirmed and may have landed, live has moved on since, and under {rule} drift stays. To send it all the same, make an edit or set it at the target"
            )
        } else if matches!(verdict.why, Why::Overtaken { .. }) {
            format!(
                "the target accepted it, live has moved on since, and under {rule} drift stays. Declare another value to send one"
            )
        } else {
            format!("under {rule} it is sent only on creation. Change it at the target, or declare the live value")
        };
        self.warning(
            WarningCode::Disregarded,
            id,
            format!("The declared value, {desired}, is not sent and live keeps {live}: {why}."),
        )
    }

    fn left_behind(&self, id: SiteId, release: &Release) -> Option<Warning> {
        let (place, manager) = (name(self.tree, id), &self.proposal.manager);
        let what = if let Release::HasOthers(paths) = release {
            let names = name_some(paths.iter().map(ToString::to_string));
            format!("Only the fields of {manager} go from {place}. It stays for {names}, which others set")
        } else if let Release::Required(inner) = release {
            format!("{place} stays whole: others have a part in it, and it needs {}", name(self.tree, *inner))
        } else {
            return None;
        };
        let message =
            format!("{what}. To remove all of it, do so at the target, or make an edit with --remove '{place}'.");
        Some(self.warning(WarningCode::LeftBehind, id, message))
    }

    fn not_applied(&self, id: SiteId, verdict: &Verdict<'_>) -> Warning {
        let (what, way_out) = match verdict.is_removal_by_rule() {
            true if verdict.ruling.prunes() => {
                ("its removal".to_owned(), "remove the field; if it cannot, give it `mode: never`")
            }
            true => {
                ("its removal".to_owned(), "remove the field; if it cannot, take the field out of the `absent` rule")
            }
            false if self.tree[id].wish.is_none() => {
                ("its removal".to_owned(), "remove the field; if it cannot, give it `onDrop: keep`")
            }
            false if self.may_have_been_rounded(id) => {
                let (desired, live) = (self.desired(id), self.live(id));
                let message = format!(
                    "The target reported success for {desired} but kept {live}. If it rounds or limits such values, \
                     declare one that it takes; if not, check that this endpoint can write the field."
                );
                return self.warning(WarningCode::NotApplied, id, message);
            }
            false => (self.desired(id), "write the field; if it cannot, give it `mode: never`"),
        };
        let message = format!(
            "The target reported success for {what} but kept {}. Check that this endpoint can {way_out}.",
            self.live(id)
        );
        self.warning(WarningCode::NotApplied, id, message)
    }

    /// Whether the declared and the live value are amounts, of which the target may take only some.
    fn may_have_been_rounded(&self, id: SiteId) -> bool {
        let site = &self.tree[id];
        let are_amounts = |(desired, live)| {
            let mut orders = [Comparison::Quantity, Comparison::Duration].into_iter().map(|by| by.order(desired, live));
            orders.any(|order| order.is_some())
        };
        site.desired.zip(site.live).is_some_and(are_amounts)
    }

    fn fight(&self, id: SiteId, verdict: &Verdict<'_>) -> Warning {
        let other = Some(writer(self.tree, id)).filter(|writer| !writer.is_empty() && *writer != self.proposal.manager);
        let path = Value::from(self.tree.path(id).to_string());
        let (against, ending) = match &other {
            Some(other) => (other.as_str(), format!("{{path: {path}, owner: {other}}}")),
            None => ("someone who does not call the broker", format!("{{path: {path}, mode: onChange}}")),
        };
        let (did, ending) = match verdict.ruling.mode.removes() {
            true => ("removed this field again", "take the field out of the `absent` rule".to_owned()),
            false if verdict.is_removal_by_rule() => {
                ("pruned this field again", format!("spare it with the rule {ending}"))
            }
            false => ("set this field back", format!("end the fight with the rule {ending}")),
        };
        let (manager, times) = (&self.proposal.manager, self.tree.policy.fight.after);
        let message = format!(
            "{manager} has {did} {times} or more times, against {against}. Stop the other writer, or {ending}."
        );
        self.warning(WarningCode::Fight, id, message)
    }
}
