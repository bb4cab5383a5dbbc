//! What can be said of a new policy before any call is decided under it.

use super::scrub::Scrubbed;
use super::{Broker, BrokerError};
use crate::engine::name_some;
use crate::policy::{Losses, Policy};
use crate::store::{Reach, Selector};
use std::sync::Arc;

impl Broker {
    pub(super) async fn consequences(&self, new: &Arc<Policy>) -> Result<Vec<String>, BrokerError> {
        if new.target.is_some() {
            return Ok(Vec::new());
        }
        let catalog = self.current_catalog().await?;
        let old = catalog.policy(&new.kind, &Reach::Everything).ok();
        let mut warnings = Vec::new();
        if old.is_none_or(|old| old.secrecy != new.secrecy) {
            warnings.extend(scrub_advice(&new.kind, &self.try_scrub(Arc::clone(&catalog), Arc::clone(new)).await?));
        }
        let Some(old) = old else { return Ok(warnings) };
        let Losses { keys, secrets, rules } = Losses::between(old, new);
        let losses = [
            (keys, "loses the list keys of", "; a patch may then delete others' items"),
            (secrets, "loses the secrecy of", "; such values are then stored and shown in the clear"),
            (rules, "removes or changes these rules:", ""),
        ];

        if losses.iter().any(|(lost, ..)| !lost.is_empty()) {
            let (count, _) =
                self.0.store.count_selected(&Selector { kind: new.kind.clone(), ..Selector::default() }).await?;
            let whose = match count {
                0 => String::new(),
                1 => "for 1 stored resource, ".to_owned(),
                _ => format!("for {count} stored resources, "),
            };
            warnings.extend(
                losses
                    .iter()
                    .filter(|(lost, ..)| !lost.is_empty())
                    .map(|(lost, what, harm)| format!("{whose}it {what} {}{harm}", name_some(lost.iter()))),
            );
        }
        Ok(warnings)
    }
}

fn scrub_advice(kind: &str, found: &Scrubbed) -> Option<String> {
    let are = if found.states + found.history_rows > 0 { "are" } else { found.next.and(Some("may be"))? };
    Some(format!(
        "values that it no longer shows {are} still in the database, its SQL views and its exports; `fieldwarden scrub {kind}` erases them"
    ))
}
