//! What `kube apply` adds to the rounds of a reconcile.

use std::collections::HashMap;

use anyhow::anyhow;
use fieldwarden_client::proto::{
    Action, Custody, FieldDecision, Intent, Outcome, ProposeRequest, ProposeResponse, Reason, Source,
};
use fieldwarden_client::{Client, wire};
use fieldwarden_core::document::{Value, json};
use fieldwarden_core::engine::{self, DigestKey, Environment, State, name_some};
use tokio::sync::OnceCell;

use super::plan::Object;
use super::refusal::refusal;
use super::releases::Releases;
use super::report::Report;
use super::{Line, Options};
use crate::autoscaler::{Autoscaler, context};
use crate::calls::Calls;
use crate::cluster::Cluster;
use crate::cluster::metadata::{LAST_APPLIED, annotation, strip};
use crate::custody::custody;
use crate::object::{Identity, metadata_list, text_at};
use crate::rounds::{self, Failure, Task};
use crate::write::{Sent, is_refused};

#[derive(Clone, Copy)]
pub enum Wish<'a> {
    Apply(&'a [Autoscaler]),
    Delete,
    Prune,
    /// The object is missing, so only the manager's declarations go.
    Forget,
}

pub struct Reconciler<'o> {
    pub cluster: Cluster,
    pub remote: Client,
    pub scope: String,
    pub options: &'o Options,
    pub print: fn(Line),
    pub force: bool,
    pub releases: Releases,
    /// Known before anything is removed.
    pub held_by_owner: OnceCell<HashMap<String, Identity>>,
}

impl Reconciler<'_> {
    pub fn note(&self, text: String) {
        (self.print)(Line::Note(text));
    }

    pub fn namespace(&self) -> &str {
        self.options.namespace.as_deref().unwrap_or(self.cluster.client.default_namespace())
    }

    pub async fn reconcile(&self, object: &Object, wish: Wish<'_>) -> Report {
        let report = Report::new(&object.identity, wish, self.options.dry_run);
        let mut task = Manifested { reconciler: self, object, wish, report, exists: false, is_checked: false };
        let ended = task.run().await;
        let report = task.report;
        if report.is_uncreated && !self.options.dry_run {
            // Otherwise a later run would prune whatever someone else has made under this name.
            let _ = self.remote.broker().propose(self.request(object, Wish::Forget, None)).await;
        }
        report.finish(ended)
    }

    pub(super) async fn ask(&self, object: &Object, request: ProposeRequest) -> anyhow::Result<ProposeResponse> {
        let Some(policy) = object.drafted_policy() else {
            return Ok(self.remote.broker().propose(request).await?.into_inner());
        };
        // The broker has no policy for the kind yet, and so knows nothing of the object.
        let environment = Environment {
            most_fields: Environment::MOST_FIELDS,
            resource: &wire::request::resource(request.resource.as_ref())?,
            now: chrono::Utc::now(),
            pauses: &[],
            is_watched: false,
            digest_key: &DigestKey::new(&rand::random::<[u8; 32]>()),
            fresh_id: Default::default(),
            recoveries: 0,
        };
        let decided = engine::propose(&State::default(), policy, &wire::proposal(&request)?, environment)?;
        Ok(wire::response(&decided.decision, 0))
    }

    /// The paths that the manager has declared in the very object that `request` has read, and not in an earlier one of its name.
    async fn declared(&self, object: &Object, request: &ProposeRequest) -> anyhow::Result<Vec<String>> {
        let leaving =
            ProposeRequest { intent: Intent::Leave.into(), validate_only: true, explain_all: true, ..request.clone() };
        Ok(self.ask(object, leaving).await?.fields.into_iter().map(|field| field.path).collect())
    }

    /// The values of an existing Secret that the manager would replace in its first apply of them. A chart may have generated them anew, and the
    /// old ones are nowhere else.
    async fn first_change_to_secret(
        &self,
        object: &Object,
        request: &ProposeRequest,
    ) -> anyhow::Result<Option<String>> {
        if object.identity.kind != "core.Secret"
            || request.uid.is_empty()
            || request.intent() != Intent::Unspecified
            || self.force
        {
            return Ok(None);
        }
        let answer = self.ask(object, ProposeRequest { validate_only: true, ..request.clone() }).await?;
        let replaces = |field: &&FieldDecision| {
            field.path.starts_with("data") && field.action() != Action::None && !field.live_json.is_empty()
        };
        let mut replaced = Vec::from_iter(answer.fields.iter().filter(replaces).map(|field| &field.path));
        if !replaced.is_empty() {
            let declared = self.declared(object, request).await?;
            replaced.retain(|path| !declared.contains(path));
        }
        Ok((!replaced.is_empty()).then(|| name_some(replaced.iter())))
    }

    fn request(&self, object: &Object, wish: Wish<'_>, live: Option<&Value>) -> ProposeRequest {
        let (identity, options) = (&object.identity, self.options);
        let mut request = rounds::request(identity, &self.scope, &options.manager, &object.desired, live);
        match wish {
            Wish::Apply(autoscalers) => request.context_json = context(autoscalers.iter(), identity, live),
            Wish::Delete | Wish::Prune => request.set_intent(Intent::Delete),
            Wish::Forget => request.set_intent(Intent::Leave),
        }
        ProposeRequest {
            force: self.force,
            custody: Some(Custody {
                set: self.namespace().to_owned(),
                previous_json: live
                    .filter(|_| matches!(wish, Wish::Apply(_)))
                    .and_then(|live| self.applied_by_kubectl(live))
                    .unwrap_or_default(),
                delete_shared: options.delete_shared,
                ..custody(identity)
            }),
            validate_only: options.dry_run,
            source: options.source.clone().map(|name| Source { name, ..Source::default() }),
            ..request
        }
    }

    /// What `kubectl apply` sent last, unless this manager has written since.
    fn applied_by_kubectl(&self, live: &Value) -> Option<String> {
        let mut writers = metadata_list(live, "managedFields").iter().map(|entry| text_at(entry, "manager"));
        let mut applied = json::parse_document(annotation(live, LAST_APPLIED)?).ok()?;
        strip(&mut applied);
        (applied.get("apiVersion") == live.get("apiVersion") && writers.all(|writer| writer != self.options.manager))
            .then(|| applied.to_string())
    }
}

/// One object of the input, or one that it no longer has.
struct Manifested<'a> {
    reconciler: &'a Reconciler<'a>,
    object: &'a Object,
    wish: Wish<'a>,
    report: Report,
    /// As of the latest read.
    exists: bool,
    /// The cluster has looked for misspelt members.
    is_checked: bool,
}

impl Manifested<'_> {
    async fn run(&mut self) -> anyhow::Result<()> {
        let (reconciler, object) = (self.reconciler, self.object);
        let calls = Calls(&reconciler.cluster.client);
        let last = match object.place() {
            Some(place) if object.drafted_policy().is_none() => {
                rounds::reconcile(&reconciler.remote, calls, &place, self).await?
            }
            // Nothing can be written before the cluster has the kind and the broker its policy.
            place => {
                let live = match place {
                    Some(place) => rounds::read(calls, &place).await.map_err(|failure| self.failed(failure))?,
                    None => None,
                };
                let Some(request) = self.request(live.as_ref()).await? else { return Ok(()) };
                let answer = reconciler.ask(object, request).await?;
                self.goes_on(&answer, live.as_ref(), None);
                Some(answer)
            }
        };
        if let Some(answer) = last.filter(|answer| answer.outcome() == Outcome::Wait) {
            self.report.note(&answer, self.exists);
        }
        self.report.is_uncreated = !self.exists && self.report.is_incomplete;
        Ok(())
    }
}

impl Task for Manifested<'_> {
    type Error = anyhow::Error;

    async fn request(&mut self, live: Option<&Value>) -> anyhow::Result<Option<ProposeRequest>> {
        let (reconciler, object, wish) = (self.reconciler, self.object, self.wish);
        self.exists = live.is_some();
        let is_applying = matches!(wish, Wish::Apply(_));
        if !is_applying && live.and_then(|live| annotation(live, "helm.sh/resource-policy")) == Some("keep") {
            self.report.note_kept();
            return Ok(None);
        }
        let mut request = reconciler.request(object, wish, live);
        if matches!(wish, Wish::Prune)
            && reconciler.options.delete_shared
            && reconciler.declared(object, &request).await?.is_empty()
        {
            // Someone else has made this one under the same name.
            request.custody.iter_mut().for_each(|custody| custody.delete_shared = false);
        }
        if let Some((custody, live)) = request.custody.as_mut().zip(live) {
            custody.last_deployer = "helm".to_owned();
            custody.last_deploy_time = reconciler.releases.last_deploy(&reconciler.cluster, live).await?;
            self.report.is_taking_over = !custody.previous_json.is_empty();
        }
        if let Some(keys) = reconciler.first_change_to_secret(object, &request).await? {
            self.report.note_secret(&keys);
            return Ok(None);
        }
        if !is_applying && let Some(dependent) = reconciler.held_by_owner.get().and_then(|held| held.get(&request.uid))
        {
            self.report.note_held_dependent(dependent);
            return Ok(None);
        }
        if is_applying && !std::mem::replace(&mut self.is_checked, true) {
            reconciler.refuse_misspelt(object, &request, live).await?;
        }
        Ok(Some(request))
    }

    fn goes_on(&mut self, answer: &ProposeResponse, live: Option<&Value>, sent: Option<&Sent>) -> bool {
        if answer.outcome() == Outcome::Wait {
            return !self.reconciler.options.dry_run;
        }
        if let (Some(Sent::Done(Some(returned))), Some(live), Wish::Apply(_)) = (sent, live, self.wish)
            && json::parse_value(returned).is_ok_and(|returned| is_same_content(&returned, live))
        {
            self.report.note_no_effect();
        }
        self.report.note(answer, live.is_some());
        matches!(sent, Some(Sent::Done(_))) && answer.fields.iter().any(|field| field.reason() == Reason::Pending)
    }

    fn failed(&mut self, failure: Failure) -> anyhow::Error {
        match failure {
            Failure::Read(error) => refusal(&error, self.object),
            Failure::Unreadable(error) => anyhow!("the live object {error}"),
            Failure::Write(error) => {
                self.report.is_uncreated = !self.exists && is_refused(&error);
                refusal(&error, self.object)
            }
            Failure::Broker(fieldwarden_client::Error::Broker(status)) => status.into(),
            Failure::Broker(error) => error.into(),
            Failure::Restless => anyhow!("it changed again each time that it was read; see `fieldwarden fights`"),
        }
    }
}

/// The server stores nothing for a patch that only leaves out defaults, which it fills in again.
fn is_same_content(returned: &Value, live: &Value) -> bool {
    text_at(returned, "metadata.resourceVersion") == text_at(live, "metadata.resourceVersion")
}
