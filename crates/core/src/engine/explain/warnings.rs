//! The sentence for each warning about a field.

use super::words::{Explainer, bound, rule, show};
use crate::document::{Value, duration};
use crate::engine::decide::{Bound, Verdict, Why};
use crate::engine::model::{Entry, Warning, WarningCode};
use crate::engine::read::{SiteId, writer};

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
        if matches!(verdict.why, Why::Adopted | Why::InitialOnly) && is_new_value() && !self.is_rejected {
            Some(self.disregarded(id, verdict))
        } else if verdict.why == (Why::Rewritten { was_ignored: true }) {
            Some(self.not_applied(id))
        } else {
            (is_in_fight && is_fighting(id)).then(|| self.fight(id))
        }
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
        } else {
            format!("under {rule} it is sent only on creation. Change it at the target, or declare the live value")
        };
        self.warning(
            WarningCode::Disregarded,
            id,
            format!("The declared value, {desired}, is not sent and live keeps {live}: {why}."),
        )
    }

    fn not_applied(&self, id: SiteId) -> Warning {
        let message = format!(
            "The target reported success for {} but kept {}. Check that this endpoint can write the field; if it cannot, give it `mode: never`.",
            self.desired(id),
            self.live(id)
        );
        self.warning(WarningCode::NotApplied, id, message)
    }

    fn fight(&self, id: SiteId) -> Warning {
        let other = Some(writer(self.tree, id)).filter(|writer| !writer.is_empty() && *writer != self.proposal.manager);
        let path = Value::from(self.tree.path(id).to_string());
        let (against, ending) = match &other {
            Some(other) => (other.as_str(), format!("{{path: {path}, owner: {other}}}")),
            None => ("someone who does not call the broker", format!("{{path: {path}, mode: onChange}}")),
        };
        let fight = self.tree.policy.fight;
        let message = format!(
            "{} has set this field back {} or more times within {}, against {against}. Stop the other writer, or end the fight with the rule {ending}.",
            self.proposal.manager,
            fight.after,
            duration::format(fight.within)
        );
        self.warning(WarningCode::Fight, id, message)
    }
}
