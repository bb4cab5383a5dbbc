//! Applies, reads and deletes policies.

use super::shipped::SHIPPED_CALLER;
use super::{Actor, Broker, BrokerError};
use crate::document::Text;
use crate::document::check_name;
use crate::document::yaml::Mistake;
use crate::engine::{Event, EventKind, ResourceKey};
use crate::format::Origin;
use crate::policy::{BUILTIN, Bases};
use crate::policy::{Policy, SHIPPED};
use crate::store::{PolicyRevision, Reach, SettingsChange};
use std::collections::BTreeSet;
use std::sync::Arc;

/// An error message must fit in a call's trailers.
const MOST_MISTAKES_NAMED: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct PolicyFile {
    pub name: String,
    pub text: String,
    /// Zero expects no policy.
    pub expected_revision: Option<i64>,
}

pub struct Applied {
    pub policy: PolicyRevision,
    pub is_changed: bool,
    pub warnings: Vec<String>,
}

pub(super) struct Checked {
    pub file: PolicyFile,
    pub policy: Arc<Policy>,
    pub warnings: Vec<String>,
}

pub(super) fn check(files: Vec<PolicyFile>, bases: &Bases) -> Result<Vec<Checked>, BrokerError> {
    let (mut checked, mut mistakes) = (Vec::<Checked>::new(), Vec::new());
    for file in files {
        let (policy, findings) = Policy::load_with(&file.text, bases);
        let locate =
            |mistake: &Mistake| format!("{}:{mistake}", if file.name.is_empty() { "policy" } else { &file.name });
        mistakes.extend(findings.errors.iter().map(locate));
        let Some(policy) = policy else { continue };
        if let Some(first) = checked.iter().find(|other| other.policy.kind == policy.kind) {
            mistakes
                .push(format!("{}:1:1: {} is a policy for {} too; keep one", file.name, first.file.name, policy.kind));
        }
        checked.push(Checked {
            warnings: findings.warnings.iter().map(locate).collect(),
            file,
            policy: Arc::new(policy),
        });
    }
    if mistakes.len() > MOST_MISTAKES_NAMED {
        let more = mistakes.drain(MOST_MISTAKES_NAMED..).count();
        mistakes.push(format!("and {more} more; `fieldwarden policy check` lists them all"));
    }
    if mistakes.is_empty() { Ok(checked) } else { Err(BrokerError::BadPolicy(mistakes)) }
}

pub(super) fn expect_revision(
    kind: &Text,
    expected: Option<i64>,
    latest: Option<&PolicyRevision>,
) -> Result<(), BrokerError> {
    let actual = latest.filter(|latest| !latest.is_deletion).map_or(0, |latest| latest.revision);
    expected
        .filter(|expected| *expected != actual)
        .map_or(Ok(()), |expected| Err(BrokerError::OtherRevision { kind: kind.clone(), expected, actual }))
}

async fn add_revision(
    change: &mut SettingsChange,
    actor: &Actor,
    kind: &Text,
    (text, resolved): (Option<String>, Option<String>),
    latest: Option<PolicyRevision>,
) -> Result<PolicyRevision, BrokerError> {
    let revision = latest.map_or(1, |latest| latest.revision + 1);
    let is_shipped = SHIPPED.iter().any(|(_, shipped)| text.as_deref() == Some(shipped));
    let did = if text.is_some() { "applied" } else { "deleted" };
    let policy = PolicyRevision {
        kind: kind.clone(),
        revision,
        is_deletion: text.is_none(),
        text,
        resolved,
        created_at: change.now,
        caller: if is_shipped { SHIPPED_CALLER.into() } else { actor.caller.clone() },
    };
    change.add_policy(&policy).await?;
    let origin = Origin { policy_revision: revision, ..actor.origin() };
    let event = Event::new(
        EventKind::PolicyChange,
        "",
        format!("the policy for {kind} was {did}, as revision {revision}"),
        Vec::new(),
    );
    change.record(&ResourceKey { kind: kind.clone(), ..ResourceKey::default() }, origin, event).await?;
    Ok(policy)
}

/// `replaces` says whether a kind's latest revision may be replaced.
pub(super) async fn put_in_force(
    change: &mut SettingsChange,
    actor: &Actor,
    Checked { file, policy, warnings }: Checked,
    replaces: fn(Option<&PolicyRevision>) -> bool,
) -> Result<Applied, BrokerError> {
    let latest = change.latest_policy(&policy.kind).await?;
    expect_revision(&policy.kind, file.expected_revision, latest.as_ref())?;
    let is_same =
        |latest: &PolicyRevision| latest.text.as_ref() == Some(&file.text) && latest.resolved == policy.resolved;
    Ok(match latest {
        Some(latest) if is_same(&latest) || !replaces(Some(&latest)) => {
            Applied { policy: latest, is_changed: false, warnings }
        }
        latest => {
            let policy =
                add_revision(change, actor, &policy.kind, (Some(file.text), policy.resolved.clone()), latest).await?;
            // Its findings were against the old revision, and may show what is a secret now.
            change.restart_shadow(&policy.kind).await?;
            Applied { policy, is_changed: true, warnings }
        }
    })
}

impl Broker {
    /// Applies all the files or none. Their kinds must be `allowed`.
    pub async fn apply_policies(
        &self,
        actor: &Actor,
        files: Vec<PolicyFile>,
        allowed: &Reach,
        validate_only: bool,
    ) -> Result<Vec<Applied>, BrokerError> {
        let checked = self.check_allowed(actor, files, allowed).await?;
        self.apply(actor, checked, validate_only, |_| true).await
    }

    /// Checks the files, and warns of what each would change.
    pub(super) async fn check_allowed(
        &self,
        actor: &Actor,
        files: Vec<PolicyFile>,
        allowed: &Reach,
    ) -> Result<Vec<Checked>, BrokerError> {
        let mut checked = self.check_with_bases(files, allowed, &actor.reads).await?;
        for Checked { policy, warnings, .. } in &mut checked {
            if !allowed.has_kind(&policy.kind) {
                return Err(BrokerError::Denied(actor.caller.clone(), format!("`policies` on {}", policy.kind)));
            }
            warnings.extend(self.consequences(policy).await?);
        }
        Ok(checked)
    }

    /// Checks a text that was stored with the base that it had then, whatever that base is now.
    pub(super) async fn check_stored(&self, file: PolicyFile, whole: String) -> Result<Checked, BrokerError> {
        let resolved = PolicyFile { text: whole.clone(), ..file.clone() };
        let mut checked = self.compute(true, || check(vec![resolved], &Bases::default())).await??;
        let Checked { mut policy, mut warnings, .. } = checked.pop().ok_or(BrokerError::Internal)?;
        Arc::get_mut(&mut policy).ok_or(BrokerError::Internal)?.resolved =
            Some(whole).filter(|whole| *whole != file.text);
        // Lints of the flattened text would take an inherited rule for a repeated one.
        warnings.retain(|_| policy.resolved.is_none());
        warnings.extend(self.consequences(&policy).await?);
        Ok(Checked { file, policy, warnings })
    }

    /// Applies those of the files whose kinds have never had a policy. One that was deleted stays so.
    pub async fn fill_policies(&self, files: Vec<PolicyFile>) -> Result<Vec<Applied>, BrokerError> {
        let checked = self.compute(true, || check(files, &BUILTIN)).await??;
        self.apply(&Actor::default(), checked, false, |latest| latest.is_none()).await
    }

    /// A base is a shipped policy, another of the files, or a policy in force that the caller may read or change.
    async fn check_with_bases(
        &self,
        files: Vec<PolicyFile>,
        governs: &Reach,
        reads: &Reach,
    ) -> Result<Vec<Checked>, BrokerError> {
        let survey = || {
            let bases = BUILTIN.clone().with(files.iter().map(|file| file.text.as_str()));
            let missing: BTreeSet<_> = files.iter().filter_map(|file| bases.missing_for(&file.text)).collect();
            (files, bases, missing)
        };
        let (files, bases, missing) = self.compute(true, survey).await?;
        let mut stored = Vec::new();
        for kind in
            missing.iter().filter(|kind| check_name(kind).is_ok() && (governs.has_kind(kind) || reads.has_kind(kind)))
        {
            stored.extend(self.0.store.policy(kind, None).await?);
        }
        self.compute(true, move || check(files, &bases.with(stored.iter().filter_map(PolicyRevision::whole)))).await?
    }

    pub(super) async fn apply(
        &self,
        actor: &Actor,
        checked: Vec<Checked>,
        validate_only: bool,
        replaces: fn(Option<&PolicyRevision>) -> bool,
    ) -> Result<Vec<Applied>, BrokerError> {
        let mut change = self.change_settings().await?;
        let mut results = Vec::new();
        for checked in checked {
            results.push(put_in_force(&mut change, actor, checked, replaces).await?);
        }
        if !validate_only && results.iter().any(|result| result.is_changed) {
            change.commit().await?;
        }
        Ok(results)
    }

    /// A revision with its text; the one in force for `None`.
    pub async fn policy(
        &self,
        kind: &Text,
        revision: Option<i64>,
        reads: &Reach,
    ) -> Result<PolicyRevision, BrokerError> {
        match self.0.store.policy(kind, revision).await?.filter(|policy| revision.is_some() || !policy.is_deletion) {
            Some(policy) => Ok(policy),
            None => Err(self.unknown_policy(kind, revision, reads).await),
        }
    }

    pub async fn policy_revisions(
        &self,
        kind: &Text,
        before: Option<i64>,
        limit: usize,
        reads: &Reach,
    ) -> Result<Vec<PolicyRevision>, BrokerError> {
        match self.0.store.policy_revisions(kind, before.unwrap_or(i64::MAX), limit).await? {
            none if none.is_empty() && before.is_none() => Err(self.unknown_policy(kind, None, reads).await),
            revisions => Ok(revisions),
        }
    }

    pub async fn delete_policy(
        &self,
        actor: &Actor,
        kind: &Text,
        expected_revision: Option<i64>,
    ) -> Result<PolicyRevision, BrokerError> {
        let mut change = self.change_settings().await?;
        let Some(latest) = change.latest_policy(kind).await?.filter(|latest| !latest.is_deletion) else {
            drop(change);
            return Err(self.unknown_policy(kind, None, &actor.reads).await);
        };
        expect_revision(kind, expected_revision, Some(&latest))?;
        let deletion = add_revision(&mut change, actor, kind, (None, None), Some(latest)).await?;
        change.end_shadow(kind).await?;
        change.commit().await?;
        Ok(deletion)
    }

    pub async fn roll_back_policy(
        &self,
        actor: &Actor,
        kind: &Text,
        revision: i64,
        expected_revision: Option<i64>,
    ) -> Result<Applied, BrokerError> {
        let deleted =
            || BrokerError::bad_field("revision", format!("{revision} is a deletion, and has no text to go back to"));
        let earlier = self.policy(kind, Some(revision), &actor.reads).await?;
        let whole = earlier.whole().ok_or_else(deleted)?.to_owned();
        let file = PolicyFile {
            name: format!("revision {revision}"),
            text: earlier.text.unwrap_or_default(),
            expected_revision,
        };
        let checked = self.check_stored(file, whole).await?;
        self.apply(actor, vec![checked], false, |_| true).await?.pop().ok_or(BrokerError::Internal)
    }

    async fn unknown_policy(&self, kind: &Text, revision: Option<i64>, reads: &Reach) -> BrokerError {
        match self.catalog(None).await {
            Ok(catalog) => {
                let near = catalog.in_force(kind).map_or_else(|| catalog.kinds_near(kind, reads), |_| Vec::new());
                BrokerError::UnknownPolicy { kind: kind.clone(), revision, near }
            }
            Err(error) => error,
        }
    }
}
