//! The sentence for each warning about a field.

use super::{Explainer, bound, rule, show};
use crate::document::{Value, duration};
use crate::engine::decide::{Bound, Verdict, Why};
use crate::engine::model::{Entry, Warning, WarningCode};
use crate::engine::read::{SiteId, Tree, writer};

impl Explainer<'_> {
    fn warning(&self, code: WarningCode, id: SiteId, message: String) -> Warning {
        Warning { code, path: self.tree.path(id), message }
    }

    pub fn disregarded(&self, id: SiteId, verdict: &Verdict<'_>) -> Warning {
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

    pub fn not_applied(&self, id: SiteId) -> Warning {
        let message = format!(
            "The target reported success for {} but kept {}. Check that this endpoint can write the field; if it cannot, give it `mode: never`.",
            self.desired(id),
            self.live(id)
        );
        self.warning(WarningCode::NotApplied, id, message)
    }

    pub fn fight(&self, id: SiteId, entry: &Entry) -> Warning {
        let other = Some(writer(self.tree, id)).filter(|writer| !writer.is_empty() && *writer != entry.manager);
        let path = Value::from(self.tree.path(id).to_string());
        let (against, ending) = match &other {
            Some(other) => (other.as_str(), format!("{{path: {path}, owner: {other}}}")),
            None => ("someone who does not call the broker", format!("{{path: {path}, mode: onChange}}")),
        };
        let fight = self.tree.policy.fight;
        let message = format!(
            "{} has set this field back {} or more times within {}, against {against}. Stop the other writer, or end the fight with the rule {ending}.",
            entry.manager,
            fight.after,
            duration::format(fight.within)
        );
        self.warning(WarningCode::Fight, id, message)
    }
}

pub fn outside_range(tree: &Tree<'_>, id: SiteId, value: &Value, limit: &Bound) -> Warning {
    let message = format!(
        "The live value {} is already beyond {}. It is left alone, as this request does not move that bound; correct one of the two.",
        show(tree, id, value),
        bound(tree, id, limit)
    );
    Warning { code: WarningCode::OutsideRange, path: tree.path(id), message }
}
