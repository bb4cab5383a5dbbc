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
use std::collections::{BTreeSet, HashMap, HashSet};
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
    let (mut checked, mut mistakes, mut files_by_key) = (Vec::new(), Vec::new(), HashMap::new());
    for file in files {
        let (policy, findings) = Policy::load_with(&file.text, bases);
        let locate =
            |mistake: &Mistake| format!("{}:{mistake}", if file.name.is_empty() { "policy" } else { &file.name });
        mistakes.extend(findings.errors.iter().map(locate));
        let Some(policy) = policy else { continue };
        let key = ResourceKey::of_policy(&policy);
        if let Some(first) = files_by_key.insert(key.clone(), file.name.clone()) {
            mistakes.push(format!("{}:1:1: {first} is a policy for {key} too; keep one", file.name));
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
    key: &ResourceKey,
    expected: Option<i64>,
    latest: Option<&PolicyRevision>,
) -> Result<(), BrokerError> {
    let actual = latest.filter(|latest| !latest.is_deletion).map_or(0, |latest| latest.revision);
    expected
        .filter(|expected| *expected != actual)
        .map_or(Ok(()), |expected| Err(BrokerError::OtherRevision { kind: key.to_string().into(), expected, actual }))
}

async fn add_revision(
    change: &mut SettingsChange,
    actor: &Actor,
    key: &ResourceKey,
    (text, resolved): (Option<String>, Option<String>),
    latest: Option<PolicyRevision>,
) -> Result<PolicyRevision, BrokerError> {
    let revision = latest.map_or(1, |latest| latest.revision + 1);
    let is_shipped = SHIPPED.iter().any(|(_, shipped)| text.as_deref() == Some(shipped));
    let what = if key.name.is_empty() { "policy" } else { "exception" };
    let did = if text.is_some() { "applied" } else { "deleted" };
    let policy = PolicyRevision {
        key: key.clone(),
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
        format!("the {what} for {key} was {did}, as revision {revision}"),
        Vec::new(),
    );
    change.record(key, origin, event).await?;
    Ok(policy)
}

/// `replaces` says whether a kind's latest revision may be replaced.
pub(super) async fn put_in_force(
    change: &mut SettingsChange,
    actor: &Actor,
    Checked { file, policy, warnings }: Checked,
    replaces: fn(Option<&PolicyRevision>) -> bool,
) -> Result<Applied, BrokerError> {
    let key = ResourceKey::of_policy(&policy);
    let latest = change.latest_policy(&key).await?;
    expect_revision(&key, file.expected_revision, latest.as_ref())?;
    let is_same =
        |latest: &PolicyRevision| latest.text.as_ref() == Some(&file.text) && latest.resolved == policy.resolved;
    Ok(match latest {
        Some(latest) if is_same(&latest) || !replaces(Some(&latest)) => {
            Applied { policy: latest, is_changed: false, warnings }
        }
        latest => {
            let policy = add_revision(change, actor, &key, (Some(file.text), policy.resolved.clone()), latest).await?;
            // Its findings were against the old revision, and may show what is a secret now.
            if key.name.is_empty() {
                change.restart_shadow(&key.kind).await?;
            }
            Applied { policy, is_changed: true, warnings }
        }
    })
}

async fn put_all_in_force(
    change: &mut SettingsChange,
    actor: &Actor,
    checked: Vec<Checked>,
    replaces: fn(Option<&PolicyRevision>) -> bool,
) -> Result<Vec<Applied>, BrokerError> {
    let mut results = Vec::new();
    for checked in checked {
        results.push(put_in_force(change, actor, checked, replaces).await?);
    }
    Ok(results)
}

impl Broker {
    /// Applies all the files or none. They must be `allowed`. Gives the exceptions that it has pruned too.
    pub async fn apply_policies(
        &self,
        actor: &Actor,
        (files, prune_scopes): (Vec<PolicyFile>, &[Text]),
        allowed: &Reach,
        validate_only: bool,
    ) -> Result<(Vec<Applied>, Vec<PolicyRevision>), BrokerError> {
        let checked = self.check_allowed(actor, files, allowed).await?;
        let given: HashSet<_> = checked.iter().map(|checked| ResourceKey::of_policy(&checked.policy)).collect();
        let mut change = self.change_settings().await?;
        let results = put_all_in_force(&mut change, actor, checked, |_| true).await?;
        let mut pruned = Vec::new();
        for latest in change.exceptions_in(prune_scopes).await? {
            if !given.contains(&latest.key) && allowed.has(&latest.key) {
                pruned.push(add_revision(&mut change, actor, &latest.key.clone(), (None, None), Some(latest)).await?);
            }
        }
        if !validate_only && (results.iter().any(|result| result.is_changed) || !pruned.is_empty()) {
            change.commit().await?;
        }
        Ok((results, pruned))
    }

    /// Checks the files, and warns of what each would change.
    pub(super) async fn check_allowed(
        &self,
        actor: &Actor,
        files: Vec<PolicyFile>,
        allowed: &Reach,
    ) -> Result<Vec<Checked>, BrokerError> {
        let mut checked = self.check_with_bases(files, allowed, &actor.reads).await?;
        let kinds = checked.iter().filter(|one| one.policy.target.is_none()).map(|one| one.policy.kind.clone());
        let (kinds, catalog) = (HashSet::<Text>::from_iter(kinds), self.current_catalog().await?);
        for Checked { policy, warnings, .. } in &mut checked {
            let key = ResourceKey::of_policy(policy);
            if !allowed.has_all_of(&key) {
                return Err(BrokerError::Denied(actor.caller.clone(), format!("`policies` on {key}")));
            }
            // An exception for a misspelt kind must not pass for a cure.
            if !kinds.contains(&key.kind) {
                catalog.policy(&key.kind, &actor.reads)?;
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
        let mut change = self.change_settings().await?;
        let results = put_all_in_force(&mut change, &Actor::default(), checked, |latest| latest.is_none()).await?;
        if results.iter().any(|result| result.is_changed) {
            change.commit().await?;
        }
        Ok(results)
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
            stored.extend(self.0.store.policy(&ResourceKey::of_kind(kind), None).await?);
        }
        self.compute(true, move || check(files, &bases.with(stored.iter().filter_map(PolicyRevision::whole)))).await?
    }

    pub(super) async fn apply(
        &self,
        actor: &Actor,
        checked: Vec<Checked>,
        validate_only: bool,
    ) -> Result<Vec<Applied>, BrokerError> {
        let mut change = self.change_settings().await?;
        let results = put_all_in_force(&mut change, actor, checked, |_| true).await?;
        if !validate_only && results.iter().any(|result| result.is_changed) {
            change.commit().await?;
        }
        Ok(results)
    }

    /// A revision with its text; the one in force for `None`.
    pub async fn policy(
        &self,
        key: &ResourceKey,
        revision: Option<i64>,
        reads: &Reach,
    ) -> Result<PolicyRevision, BrokerError> {
        match self.0.store.policy(key, revision).await?.filter(|policy| revision.is_some() || !policy.is_deletion) {
            Some(policy) => Ok(policy),
            None => Err(self.unknown_policy(key, revision, reads).await),
        }
    }

    /// Of the exceptions in force that are for something within `reach`.
    pub async fn exception_texts(&self, kind: &str, scope: &str, reach: &Reach) -> Result<Vec<String>, BrokerError> {
        let catalog = self.current_catalog().await?;
        let within =
            catalog.exceptions.of(kind, scope).filter(|(name, _)| reach.touches(Some(kind), Some(scope), name));
        Ok(within.filter_map(|(_, exception)| exception.text.as_deref().map(str::to_owned)).collect())
    }

    pub async fn policy_revisions(
        &self,
        key: &ResourceKey,
        before: Option<i64>,
        limit: usize,
        reads: &Reach,
    ) -> Result<Vec<PolicyRevision>, BrokerError> {
        match self.0.store.policy_revisions(key, before.unwrap_or(i64::MAX), limit).await? {
            none if none.is_empty() && before.is_none() => Err(self.unknown_policy(key, None, reads).await),
            revisions => Ok(revisions),
        }
    }

    pub async fn delete_policy(
        &self,
        actor: &Actor,
        key: &ResourceKey,
        expected_revision: Option<i64>,
    ) -> Result<PolicyRevision, BrokerError> {
        let mut change = self.change_settings().await?;
        let Some(latest) = change.latest_policy(key).await?.filter(|latest| !latest.is_deletion) else {
            drop(change);
            return Err(self.unknown_policy(key, None, &actor.reads).await);
        };
        expect_revision(key, expected_revision, Some(&latest))?;
        let deletion = add_revision(&mut change, actor, key, (None, None), Some(latest)).await?;
        if key.name.is_empty() {
            change.end_shadow(&key.kind).await?;
        }
        change.commit().await?;
        Ok(deletion)
    }

    pub async fn roll_back_policy(
        &self,
        actor: &Actor,
        key: &ResourceKey,
        revision: i64,
        expected_revision: Option<i64>,
    ) -> Result<Applied, BrokerError> {
        let deleted =
            || BrokerError::bad_field("revision", format!("{revision} is a deletion, and has no text to go back to"));
        let earlier = self.policy(key, Some(revision), &actor.reads).await?;
        let whole = earlier.whole().ok_or_else(deleted)?.to_owned();
        let file = PolicyFile {
            name: format!("revision {revision}"),
            text: earlier.text.unwrap_or_default(),
            expected_revision,
        };
        let checked = self.check_stored(file, whole).await?;
        self.apply(actor, vec![checked], false).await?.pop().ok_or(BrokerError::Internal)
    }

    async fn unknown_policy(&self, key: &ResourceKey, revision: Option<i64>, reads: &Reach) -> BrokerError {
        if !key.name.is_empty() {
            return BrokerError::UnknownException { key: key.clone(), revision };
        }
        let kind = &key.kind;
        match self.catalog(None).await {
            Ok(catalog) => {
                let near = catalog.in_force(kind).map_or_else(|| catalog.kinds_near(kind, reads), |_| Vec::new());
                BrokerError::UnknownPolicy { kind: kind.clone(), revision, near }
            }
            Err(error) => error,
        }
    }
}
