//! What can be said of a new policy before any call is decided under it.

use super::{Broker, BrokerError};
use crate::engine::name_some;
use crate::policy::{Losses, Policy};
use crate::store::{Reach, Selector};

impl Broker {
    pub(super) async fn consequences(&self, new: &Policy) -> Result<Vec<String>, BrokerError> {
        let catalog = self.catalog(None).await?;
        let Ok(old) = catalog.policy(&new.kind, &Reach::Everything) else { return Ok(Vec::new()) };
        let Losses { keys, secrets, rules } = Losses::between(old, new);
        let losses = [
            (keys, "loses the list keys of", "; a patch may then delete others' items"),
            (secrets, "loses the secrecy of", "; such values are then stored and shown in the clear"),
            (rules, "removes or changes these rules:", ""),
        ];
        let mut warnings = newly_secret(old, new);
        if losses.iter().any(|(lost, ..)| !lost.is_empty()) {
            let (count, _) =
                self.0.store.count_selected(&Selector { kind: new.kind.clone(), ..Selector::default() }).await?;
            let resources = format!("{count} stored resource{}", if count == 1 { "" } else { "s" });
            warnings.extend(
                losses
                    .iter()
                    .filter(|(lost, ..)| !lost.is_empty())
                    .map(|(lost, what, harm)| format!("for {resources}, it {what} {}{harm}", name_some(lost.iter()))),
            );
        }
        Ok(warnings)
    }
}

/// Events from before stay as they are, and may show what is a secret from now on.
fn newly_secret(old: &Policy, new: &Policy) -> Vec<String> {
    let was_secret = |pattern| old.fields.iter().any(|field| field.is_secret() && field.pattern.includes(pattern));
    let fields = new.fields.iter().filter(|field| field.is_secret() && !was_secret(&field.pattern));
    let advice = "values recorded earlier stay in the history until it is pruned; rotate them";
    fields.map(|field| format!("{} is sensitive from now on, but {advice}", field.pattern)).collect()
}
