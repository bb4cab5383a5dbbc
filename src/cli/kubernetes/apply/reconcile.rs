//! Reads, proposes, writes and confirms one object, and starts again if it has moved meanwhile.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, bail};

use super::Manifests;
use super::plan::Object;
use super::refusal::refusal;
use super::releases::Releases;
use super::report::Report;
use crate::cli::Remote;
use crate::cli::kubernetes::autoscaler::{Autoscaler, context};
use crate::cli::kubernetes::cluster::{Calls, Cluster, status};
use crate::cli::kubernetes::object::{
    Identity, LAST_APPLIED, Outdated, annotation, annotations, metadata_list, strip, text_at,
};
use crate::client;
use crate::document::{Value, json};
use crate::engine::name_some;
use crate::grpc::first_answer;
use crate::kubernetes::custody::custody;
use crate::kubernetes::write::{OVERTAKEN, Sent, is_refused};
use crate::proto::{
    Action, ConfirmRequest, Custody, FieldDecision, Intent, Outcome, ProposeRequest, ProposeResponse, Reason, Source,
    WriteResult,
};
use std::collections::HashMap;
use tokio::sync::OnceCell;

const MOST_ROUNDS: u32 = 10;
const PAUSE: Duration = Duration::from_millis(20);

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
    pub remote: Remote,
    pub scope: String,
    pub options: &'o Manifests,
    pub force: bool,
    pub releases: Releases,
    /// Known before anything is removed.
    pub held_by_owner: OnceCell<HashMap<String, Identity>>,
}

impl Reconciler<'_> {
    pub fn namespace(&self) -> &str {
        self.options.namespace.as_deref().unwrap_or(self.cluster.client.default_namespace())
    }

    pub async fn reconcile(&self, object: &Object, wish: Wish<'_>) -> Report {
        let mut report = Report::new(&object.identity, wish, self.options.dry_run);
        let ended = self.rounds(object, wish, &mut report).await;
        if report.is_uncreated && !self.options.dry_run {
            // Otherwise a later run would prune whatever someone else has made under this name.
            let _ = self.remote.broker().propose(self.request(object, Wish::Forget, None)).await;
        }
        report.finish(ended)
    }

    async fn rounds(&self, object: &Object, wish: Wish<'_>, report: &mut Report) -> anyhow::Result<()> {
        let mut outdated = None::<Outdated>;
        for round in 0..MOST_ROUNDS {
            if round > 0 {
                tokio::time::sleep(PAUSE * round).await;
            }
            let live = self.read(object).await?;
            if matches!(wish, Wish::Prune | Wish::Delete)
                && live.as_ref().and_then(|live| annotation(live, "helm.sh/resource-policy")) == Some("keep")
            {
                report.note_kept();
                return Ok(());
            }
            let mut request = self.request(object, wish, live.as_ref());
            request.went_back =
                outdated.zip(live.as_ref()).is_some_and(|(outdated, live)| outdated.is_repeated_by(live));
            if matches!(wish, Wish::Prune)
                && self.options.delete_shared
                && self.declared(object, &request).await?.is_empty()
            {
                // Someone else has made this one under the same name.
                request.custody.iter_mut().for_each(|custody| custody.delete_shared = false);
            }
            if let Some((custody, live)) = request.custody.as_mut().zip(live.as_ref()) {
                (custody.last_deployer, custody.last_deploy_time) =
                    ("helm".to_owned(), self.releases.last_deploy(&self.cluster, live).await?);
                report.is_taking_over = !custody.previous_json.is_empty();
            }
            if let Some(keys) = self.first_change_to_secret(object, &request).await? {
                report.note_secret(&keys);
                return Ok(());
            }
            if let Some(dependent) = self
                .held_by_owner
                .get()
                .and_then(|held| held.get(&request.uid))
                .filter(|_| request.intent() == Intent::Delete)
            {
                report.note_held_dependent(dependent);
                return Ok(());
            }
            if matches!(wish, Wish::Apply(_)) && round == 0 {
                self.refuse_misspelt(object, &request, live.as_ref()).await?;
            }
            let answer = self.ask(object, request.clone()).await?;
            outdated = Outdated::of(&request.uid, answer.known_version);
            let place = object
                .place()
                .filter(|_| matches!(answer.outcome(), Outcome::Create | Outcome::Update | Outcome::Delete));
            let Some(place) = place.filter(|_| !self.options.dry_run) else {
                if answer.outcome() == Outcome::Wait
                    && round + 1 < MOST_ROUNDS
                    && (outdated.is_some() || !self.options.dry_run)
                {
                    continue;
                }
                report.note(&answer, live.is_some());
                report.is_uncreated = live.is_none() && report.is_incomplete;
                return Ok(());
            };
            let written =
                Calls(&self.cluster.client).write(&self.options.manager, &place, live.as_ref(), &answer).await;
            self.confirm(request, &answer, &written).await;
            report.is_uncreated = live.is_none() && written.as_ref().is_err_and(is_refused);
            match written.map_err(|error| refusal(&error, object))? {
                Sent::Overtaken => {}
                written => {
                    if let (Sent::Done(Some(returned)), Some(live), Wish::Apply(_)) = (&written, &live, wish)
                        && json::parse_value(returned).is_ok_and(|returned| is_same_content(&returned, live))
                    {
                        report.note_no_effect();
                    }
                    report.note(&answer, live.is_some());
                    let has_more = answer.fields.iter().any(|field| field.reason() == Reason::Pending);
                    // A manager that leaves is forgotten only once it asks again.
                    let is_leaving = !matches!(wish, Wish::Apply(_)) && answer.outcome() == Outcome::Update;
                    // Only a proposal tells the broker a new object's uid, by which it knows a later one of that name.
                    let is_new = answer.outcome() == Outcome::Create;
                    if matches!(written, Sent::Lingers) || !(has_more || is_leaving || is_new) {
                        return Ok(());
                    }
                }
            }
        }
        bail!("it changed again each time that it was read; see `fieldwarden fights`")
    }

    pub(super) async fn ask(&self, object: &Object, request: ProposeRequest) -> anyhow::Result<ProposeResponse> {
        match object.governed.as_ref().filter(|governed| governed.draft.is_some()) {
            Some(governed) => first_answer(Arc::clone(&governed.policy), request),
            None => Ok(self.remote.broker().propose(request).await?.into_inner()),
        }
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

    async fn read(&self, object: &Object) -> anyhow::Result<Option<Value>> {
        let Some(place) = object.place() else { return Ok(None) };
        let text = Calls(&self.cluster.client).read(&place).await.map_err(|error| refusal(&error, object))?;
        text.map(|text| json::parse_document(&text).map_err(|error| anyhow!("the live object {error}"))).transpose()
    }

    fn request(&self, object: &Object, wish: Wish<'_>, live: Option<&Value>) -> ProposeRequest {
        let (identity, options) = (&object.identity, self.options);
        let mut request = client::request(
            &identity.kind,
            identity.resource_name(),
            &options.manager,
            object.desired.to_string(),
            live.map(Value::to_string),
        );
        request.resource.iter_mut().for_each(|resource| resource.scope.clone_from(&self.scope));
        // An override may be asked for in the manifest, or on the object.
        request.annotations.extend(live.into_iter().chain([&object.desired]).flat_map(annotations));
        match wish {
            Wish::Apply(autoscalers) => request.context_json = context(autoscalers.iter(), identity, live),
            Wish::Delete | Wish::Prune => request.set_intent(Intent::Delete),
            Wish::Forget => request.set_intent(Intent::Leave),
        }
        ProposeRequest {
            uid: live.map(|live| text_at(live, "metadata.uid")).unwrap_or_default().to_owned(),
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

    /// If this is lost, the next proposal shows the broker what landed.
    async fn confirm(&self, request: ProposeRequest, answer: &ProposeResponse, written: &kube::Result<Sent>) {
        let (result, live_json, error) = match written {
            Ok(Sent::Done(returned)) => (WriteResult::Applied, returned.clone().unwrap_or_default(), String::new()),
            Ok(Sent::Lingers) => (WriteResult::Accepted, String::new(), String::new()),
            Ok(Sent::Overtaken) => (WriteResult::Failed, String::new(), OVERTAKEN.to_owned()),
            Err(error) if is_refused(error) => (
                WriteResult::Failed,
                String::new(),
                status(error).map(|status| status.message.clone()).unwrap_or_default(),
            ),
            Err(_) => return,
        };
        let ProposeRequest { resource, manager, .. } = request;
        let confirmation = ConfirmRequest {
            resource,
            manager,
            decision_id: answer.decision_id.clone(),
            result: result.into(),
            live_json,
            error,
        };
        let _ = self.remote.broker().confirm(confirmation).await;
    }
}

/// The server stores nothing for a patch that only leaves out defaults, which it fills in again.
fn is_same_content(returned: &Value, live: &Value) -> bool {
    text_at(returned, "metadata.resourceVersion") == text_at(live, "metadata.resourceVersion")
}
