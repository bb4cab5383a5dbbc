//! AdminService.

use std::collections::BTreeSet;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Status, Streaming};

use super::access::{Caller, Permission};
use super::limits::Place;
use super::request::{self, Checked, bad};
use super::status::Refusal;
use super::{Api, Reply, ReplyStream, present, reply, reply_stream, token};
use crate::broker::{self, Advice, BrokerError, ScrubPosition};
use crate::engine::name_some;
use crate::engine::{Event, ResourceKey};
use crate::proto::admin_service_server::AdminService;
use crate::proto::*;
use crate::proto::{ScrubRequest, ScrubResponse};
use crate::store::Exporter;
use crate::telemetry::metrics;

/// Limit (answers): The `paths` in the answer to an intervention: {}. They are cut with no sign.
const MOST_PATHS_NAMED: usize = 1_000;
/// Limit (requests): Exceptions of one pause: {}. The error is `INVALID_FIELD`.
const MOST_EXCEPTIONS: usize = 100;
const BYTES_PER_PART: usize = 1 << 20;
/// An export or import keeps a transaction open, so its client may not keep it waiting for longer.
/// Limit (each replica): The wait for an import's next part, or for an export's reader to take the next MiB: {}. An
/// import ends with `STALLED`, and an export with `LIMIT_EXCEEDED`.
const LONGEST_STALL: Duration = Duration::from_secs(30);

#[tonic::async_trait]
impl AdminService for Api {
    type ExportStream = ReplyStream<ExportResponse>;

    async fn hold(&self, request: Request<HoldRequest>) -> Reply<HoldResponse> {
        let (caller, HoldRequest { resource, manager, paths, duration, because, validate_only }) = Caller::of(request)?;
        let (key, manager) = (request::resource(resource.as_ref())?, request::name("manager", &manager)?);
        caller.may_as(Permission::Hold, &manager, &key)?;
        let length = request::duration("duration", duration.as_ref())?
            .ok_or_else(|| bad("duration", "is required, such as 1h"))?;
        let (paths, because) = (request::patterns(&paths)?, request::name("because", &because)?);
        let on = broker::Intervention { key: &key, actor: &caller.actor(), validate_only };
        let (hold, Advice { binds, warnings }) = self.broker.hold(on, manager.clone(), paths, length, because).await?;
        metrics().filter(|_| !validate_only).inspect(|metrics| metrics.of(&key.kind, &manager).hold());
        reply(HoldResponse { hold: Some(present::hold(&hold)), warnings, binds })
    }

    async fn list_holds(&self, request: Request<ListHoldsRequest>) -> Reply<ListHoldsResponse> {
        let (caller, request) = Caller::of(request)?;
        reply(super::outsiders::list_holds(&self.broker, &caller, request).await?)
    }

    async fn lift(&self, request: Request<LiftRequest>) -> Reply<LiftResponse> {
        let (caller, LiftRequest { resource, manager, paths, validate_only }) = Caller::of(request)?;
        let (key, manager) = (request::resource(resource.as_ref())?, request::name("manager", &manager)?);
        caller.may_as(Permission::Hold, &manager, &key)?;
        let on = broker::Intervention { key: &key, actor: &caller.actor(), validate_only };
        let event = self.broker.lift(on, manager.clone(), request::patterns(&paths)?).await?;
        let mut result = intervention(event, || format!("{manager} has no such hold"));
        let readable = Vec::from_iter(caller.reads().has(&key).then_some(key));
        let holds = self.broker.holds_of(readable).await?.into_iter().flat_map(|(_, holds)| holds);
        let others = BTreeSet::from_iter(holds.filter_map(|hold| hold.holder).filter(|holder| *holder != manager));
        if !others.is_empty() {
            result.summary += &format!("; it is still held by {}", name_some(others.iter()));
        }
        reply(LiftResponse { result: Some(result) })
    }

    async fn pause(&self, request: Request<PauseRequest>) -> Reply<PauseResponse> {
        let (caller, PauseRequest { selector, paths, duration, because, validate_only, start_time, exceptions, user }) =
            Caller::of(request)?;
        let selector = request::selector(selector.as_ref())?;
        caller.may_on_named(Permission::Pause, &selector.kind, selector.scope.as_deref(), &selector.name)?;
        if exceptions.len() > MOST_EXCEPTIONS {
            return Err(bad("exceptions", format!("is over the limit of {MOST_EXCEPTIONS} names")).into());
        }
        let terms = broker::PauseTerms {
            selector,
            paths: request::patterns(&paths)?,
            start: request::time("start_time", start_time.as_ref())?,
            length: request::duration("duration", duration.as_ref())?,
            exceptions: exceptions.iter().map(|name| request::name("exceptions", name)).collect::<Result<_, _>>()?,
            because: request::name("because", &because)?,
            user: request::optional_name("user", &user)?,
        };
        let selector = &terms.selector;
        let (resource_count, is_scope_known) =
            self.broker.store().count_selected(selector).await.map_err(BrokerError::from)?;
        let Advice { binds, warnings: unbound } = self.broker.advice_on_pause(&terms, &caller.reads()).await?;
        let is_scope_known =
            is_scope_known || selector.scope.as_ref().is_some_and(|scope| self.broker.has_agent(scope));
        let warnings = selector.scope.iter().filter(|_| !is_scope_known).map(|scope| {
            format!("no resource has been seen in the scope \"{scope}\"; a scope is a cluster or account, and a namespace is the start of a name, which -n gives")
        });
        let warnings = warnings.chain(unbound).collect();
        let pause = self.broker.pause(&caller.actor(), terms, validate_only).await?;
        reply(PauseResponse { pause: Some(present::pause(&pause)), resource_count, warnings, binds })
    }

    async fn resume(&self, request: Request<ResumeRequest>) -> Reply<ResumeResponse> {
        let (caller, ResumeRequest { id, validate_only }) = Caller::of(request)?;
        let id = request::optional_id("id", &id)?.ok_or_else(|| bad("id", "is required"))?;
        // A pause never changes its selector, so this cannot be overtaken.
        let pause = self.broker.pauses().await?.into_iter().find(|pause| pause.id == id);
        let selector = pause.ok_or(BrokerError::UnknownPause)?.selector;
        // The usual message would say what is paused.
        caller.may_on_named(Permission::Pause, &selector.kind, selector.scope.as_deref(), &selector.name).map_err(
            |_| BrokerError::Denied(caller.name.clone(), "`pause` on all that this pause covers".to_owned()),
        )?;
        let pause = self.broker.resume(&caller.actor(), id, validate_only).await?;
        reply(ResumeResponse { pause: Some(present::pause(&pause)) })
    }

    async fn list_pauses(&self, request: Request<ListPausesRequest>) -> Reply<ListPausesResponse> {
        let (caller, mut pauses) = (Caller::of(request)?.0, self.broker.pauses().await?);
        pauses.retain(|pause| {
            caller.reads_some(&pause.selector.kind, pause.selector.scope.as_deref(), &pause.selector.name).is_ok()
        });
        reply(ListPausesResponse { pauses: pauses.iter().map(present::pause).collect() })
    }

    async fn release(&self, request: Request<ReleaseRequest>) -> Reply<ReleaseResponse> {
        let (caller, ReleaseRequest { resource, manager, paths, validate_only }) = Caller::of(request)?;
        let on = broker::Intervention { key: &administered(&caller, resource)?, actor: &caller.actor(), validate_only };
        let event = self.broker.release(on, request::name("manager", &manager)?, request::patterns(&paths)?).await?;
        reply(ReleaseResponse { result: Some(intervention(event, || format!("{manager} declares nothing there"))) })
    }

    async fn transfer(&self, request: Request<TransferRequest>) -> Reply<TransferResponse> {
        let (caller, TransferRequest { resource, manager, new_manager, validate_only }) = Caller::of(request)?;
        let on = broker::Intervention { key: &administered(&caller, resource)?, actor: &caller.actor(), validate_only };
        let (from, to) = (request::name("manager", &manager)?, request::name("new_manager", &new_manager)?);
        if from == to {
            return Err(bad("new_manager", "must differ from manager").into());
        }
        let event = self.broker.transfer(on, from, to).await?;
        reply(TransferResponse {
            result: Some(intervention(event, || format!("nothing is stored about {manager} there"))),
        })
    }

    async fn forget(&self, request: Request<ForgetRequest>) -> Reply<ForgetResponse> {
        let (caller, ForgetRequest { resource, validate_only }) = Caller::of(request)?;
        let on = broker::Intervention { key: &administered(&caller, resource)?, actor: &caller.actor(), validate_only };
        reply(ForgetResponse {
            result: Some(intervention(self.broker.forget(on).await?, || "it is forgotten already".to_owned())),
        })
    }

    async fn recover(&self, request: Request<RecoverRequest>) -> Reply<RecoverResponse> {
        let (caller, RecoverRequest { validate_only }) = Caller::of(request)?;
        caller.may_everywhere(&[Permission::Admin])?;
        if !validate_only {
            broker::recover(self.broker.store(), &caller.actor()).await?;
        }
        let result = Intervention { changed: true, summary: broker::RECOVERY_SUMMARY.to_owned(), paths: Vec::new() };
        reply(RecoverResponse { result: Some(result) })
    }

    async fn scrub(&self, request: Request<ScrubRequest>) -> Reply<ScrubResponse> {
        let (caller, request) = Caller::of(request)?;
        let kind = request::name("kind", &request.kind)?;
        caller.may_on_all(Permission::Admin, &kind, None)?;
        let asked = [kind.as_bytes(), &[request.validate_only.into()]].concat();
        let from: Option<ScrubPosition> = token::decode("page_token", &asked, &request.page_token)?;
        let scrubbed =
            self.broker.scrub(&caller.actor(), &kind, from.unwrap_or_default(), request.validate_only).await?;
        reply(ScrubResponse {
            state_count: scrubbed.states,
            history_count: scrubbed.history_rows,
            next_page_token: token::encode(&asked, scrubbed.next),
        })
    }

    async fn export(&self, request: Request<ExportRequest>) -> Reply<Self::ExportStream> {
        let place = request.extensions().get::<Arc<Place>>().cloned();
        let (caller, _) = Caller::of(request)?;
        // Part of an export would pass for a backup, so a narrower reader gets none.
        caller.may_everywhere(&[Permission::Admin, Permission::Read])?;
        let exporter = self.broker.store().export().await.map_err(BrokerError::from)?;
        let (parts, stream) = mpsc::channel(2);
        tokio::spawn(async move {
            let sent = send_export(exporter, &parts).await;
            drop(place);
            if let Err(error) = sent {
                let _ = parts.send(Err(error)).await;
            }
        });
        reply_stream(ReceiverStream::new(stream))
    }

    async fn import(&self, request: Request<Streaming<ImportRequest>>) -> Reply<ImportResponse> {
        let (caller, mut parts) = Caller::of(request)?;
        caller.may_everywhere(&[Permission::Admin, Permission::Policies])?;
        let mut importer = self.broker.store().import().await.map_err(BrokerError::from)?;
        let receive = async {
            while let Some(part) =
                tokio::time::timeout(LONGEST_STALL, parts.message()).await.map_err(|_| Refusal::Stalled)??
            {
                importer.feed(&part.data).await.map_err(BrokerError::from)?;
            }
            Ok(())
        };
        tokio::select! { biased; () = self.access.lapsed(&caller) => Err(Status::from(Refusal::AccessChanged)), received = receive => received }?;
        let counts = importer.finish().await.map_err(BrokerError::from)?;
        reply(ImportResponse {
            resource_count: counts.resources,
            policy_revision_count: counts.policy_revisions,
            event_count: counts.events,
            damaged_row_count: counts.damaged,
        })
    }
}

fn administered(caller: &Caller, resource: Option<ResourceRef>) -> Checked<ResourceKey> {
    let key = request::resource(resource.as_ref())?;
    caller.may_on(Permission::Admin, &key).map(|()| key)
}

async fn send_export(mut exporter: Exporter, parts: &mpsc::Sender<Checked<ExportResponse>>) -> Checked<()> {
    while let Some(lines) = exporter.next_lines().await? {
        for data in lines.chunks(BYTES_PER_PART) {
            let part = ExportResponse {
                data: data.to_vec(),
                record_count: exporter.records,
                total_record_count: exporter.total_records,
            };
            let stalled = |_| BrokerError::over_limit("the export", "was not read for 30 seconds, and has ended");
            parts.send_timeout(Ok(part), LONGEST_STALL).await.map_err(stalled)?;
        }
    }
    Ok(())
}

fn intervention(event: Option<Event>, why_not: impl FnOnce() -> String) -> Intervention {
    let Some(event) = event else { return Intervention { changed: false, summary: why_not(), paths: Vec::new() } };
    Intervention {
        changed: true,
        summary: event.summary,
        paths: event.changes.into_iter().take(MOST_PATHS_NAMED).map(|change| change.path.to_string()).collect(),
    }
}
