//! Starts, reports and ends the trial of a candidate policy.

use super::policies::{Checked, expect_revision, put_in_force};
use super::{Actor, Applied, Broker, BrokerError, PolicyFile};
use crate::document::Text;
use crate::engine::ResourceKey;
use crate::store::{Finding, PolicyRevision, Reach, Shadow};

impl Broker {
    /// Gives the revision that it runs beside, and warnings.
    pub async fn start_shadow(
        &self,
        actor: &Actor,
        file: PolicyFile,
        allowed: &Reach,
        validate_only: bool,
    ) -> Result<(PolicyRevision, Vec<String>), BrokerError> {
        let Checked { file, policy, warnings } =
            self.check_allowed(actor, vec![file], allowed).await?.pop().ok_or(BrokerError::Internal)?;
        if policy.target.is_some() {
            return Err(BrokerError::bad_field("file", "is an exception; only a kind's policy can run as a candidate"));
        }
        let (key, mut change) = (ResourceKey::of_kind(&policy.kind), self.change_settings().await?);
        let in_force = change.latest_policy(&key).await?.filter(|latest| !latest.is_deletion);
        expect_revision(&key, file.expected_revision, in_force.as_ref())?;
        let in_force = in_force.ok_or_else(|| BrokerError::NoPolicy { kind: policy.kind.clone(), near: Vec::new() })?;
        if !validate_only {
            let texts = [&file.text, policy.resolved.as_ref().unwrap_or(&file.text)].map(String::as_str);
            change.start_shadow(&policy.kind, texts, in_force.revision).await?;
            change.commit().await?;
        }
        Ok((in_force, warnings))
    }

    pub async fn shadow(&self, kind: &Text, reads: &Reach) -> Result<(Shadow, Vec<Finding>), BrokerError> {
        let (shadow, mut findings) =
            self.0.store.shadow(kind).await?.ok_or_else(|| BrokerError::NoShadow(kind.clone()))?;
        findings.retain(|found| {
            reads.has(&ResourceKey { scope: found.scope.clone(), kind: kind.clone(), name: found.name.clone() })
        });
        Ok((shadow, findings))
    }

    /// Gives the new revision if it `promotes`.
    pub async fn end_shadow(
        &self,
        actor: &Actor,
        kind: &Text,
        promotes: bool,
        validate_only: bool,
    ) -> Result<Option<Applied>, BrokerError> {
        let (Shadow { id, source, whole, revision, .. }, _) = self.shadow(kind, &actor.reads).await?;
        // It was not tried beside a later revision, and would undo that.
        let file = PolicyFile { name: "the candidate".to_owned(), text: source, expected_revision: Some(revision) };
        let checked = if promotes { Some(self.check_stored(file, whole).await?) } else { None };
        let mut change = self.change_settings().await?;
        change
            .end_shadow(kind)
            .await?
            .filter(|ended| ended.id == id)
            .ok_or_else(|| BrokerError::NoShadow(kind.clone()))?;
        let applied = match checked {
            Some(checked) => Some(put_in_force(&mut change, actor, checked, |_| true).await?),
            None => None,
        };
        if !validate_only {
            change.commit().await?;
        }
        Ok(applied)
    }
}
