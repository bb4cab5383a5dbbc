//! `ApplyResourceChange`.

use std::sync::atomic::Ordering;

use bytes::Bytes;
use fieldwarden_core::document::Value;
use prost::Message;
use tonic::Status;

use super::holds::Change;
use super::kinds::{Kind, Resource};
use super::ledger::Progress;
use super::recording::Record;
use super::wishes::{self, Wish, value_in};
use super::{Run, Stop, reading, telling};
use crate::plugin::Connection;
use crate::plugin::messages::{ApplyRequest, ApplyResponse, Diagnostic, ReadRequest, ReadResponse, amended, has_error};
use crate::value::{self, Raw};

/// One write, with its documents. Each is null if the resource does not exist then.
struct Write {
    raw_prior: Raw,
    raw_planned: Raw,
    raw_config: Raw,
    prior: Value,
    planned: Value,
    config: Value,
}

/// What a write goes ahead with.
#[derive(Default)]
struct Clearance {
    wishes: Vec<Wish>,
    changes: ApplyRequest,
    warnings: Vec<Diagnostic>,
}

impl Write {
    fn new(kind: &Kind, request: &ApplyRequest) -> anyhow::Result<Self> {
        let [raw_prior, raw_planned, raw_config] =
            [&request.prior, &request.planned, &request.config].map(|raw| value::decode(raw.as_ref()));
        let (raw_prior, raw_planned, raw_config) = (raw_prior?, raw_planned?, raw_config?);
        let [prior, planned, config] = [&raw_prior, &raw_planned, &raw_config].map(|raw| kind.document(raw));
        Ok(Self { raw_prior, raw_planned, raw_config, prior, planned, config })
    }
}

impl Run {
    pub async fn apply(&self, provider: &Connection, message: Bytes) -> Result<Bytes, Status> {
        const METHOD: &str = "ApplyResourceChange";
        let request = ApplyRequest::decode(message.clone()).map_err(|error| Status::internal(error.to_string()))?;
        let cleared = async {
            let kind = self.kind(provider, &request.type_name).await?;
            let write = Write::new(&kind, &request)?;
            let clearance = self.clear(provider, &kind, &request, &write).await?;
            Ok((kind, write, clearance))
        };
        let (kind, write, clearance) = match cleared.await {
            Ok(cleared) => cleared,
            Err(Stop(error)) if value::is_null(request.prior.as_ref()) && self.must_create() => {
                let answer = provider.process().call(METHOD, message).await?;
                return Ok(with(&answer, vec![Diagnostic::warning("this creation is not recorded", &error.detail)]));
            }
            Err(Stop(error)) => {
                let ApplyRequest { prior: state, private, identity, .. } = request;
                let unchanged = ApplyResponse { state, private, identity, diagnostics: vec![error], is_legacy: false };
                return Ok(unchanged.encode_to_vec().into());
            }
        };
        let answer = provider.process().call(METHOD, amended(&message, &clearance.changes)).await?;
        // An error from here on would taint what has been made.
        if let Ok(response) = ApplyResponse::decode(answer.clone()) {
            self.record_write(&kind, &write, &response, clearance.wishes).await;
        }
        Ok(with(&answer, clearance.warnings))
    }

    /// Only this call sees every deletion: a tainted resource is planned as a creation, and `-replace` as an update.
    async fn clear(
        &self,
        provider: &Connection,
        kind: &Kind,
        request: &ApplyRequest,
        write: &Write,
    ) -> Result<Clearance, Stop> {
        let begin = async || {
            self.check_all_holds().await.map_err(telling::plan_stopped)?;
            self.record_drift().await;
            Ok(())
        };
        self.may_write.get_or_init(begin).await.clone()?;
        let resource = self.resource(kind, if write.prior.is_null() { &write.planned } else { &write.prior });
        let change = Change::between(&resource, &write.prior, &write.planned);
        self.check_holds(&change).await?;
        let wishes = self.state().ledger.notes.get_mut(&kind.key(&write.prior)).map(|note| {
            note.progress = if write.planned.is_null() { Progress::Replaced } else { Progress::Touched };
            note.wishes.clone()
        });
        if write.planned.is_null() {
            self.has_deleted.store(true, Ordering::SeqCst);
            self.is_replacing.fetch_or(self.state().ledger.created_kinds.contains(&kind.name), Ordering::SeqCst);
        }
        if write.planned.is_null() || write.prior.is_null() {
            return Ok(Clearance::default());
        }
        let mut wishes = wishes.unwrap_or_default();

        // This call has the configuration as it is written, and the plan as `ignore_changes` has left it.
        let [configured, planned] = [&write.config, &write.planned].map(|document| resource.covered(document));
        let is_undone = |wish: &Wish| wish.is_overruled() && value_in(&planned, &wish.identity) != wish.result();
        let undone = wishes.iter().filter(|wish| is_undone(wish));
        let warnings = undone.map(|wish| telling::hidden(&resource, wish, &self.remote.manager)).collect();
        wishes.retain(|wish| !is_undone(wish) && value_in(&configured, &wish.identity) == wish.configured.as_ref());

        // A provider may write a whole block back, and with it a value that is out of date by now.
        let relied_on =
            Vec::from_iter(wishes.iter().filter(|wish| wish.is_overruled() || wish.result() == wish.prior.as_ref()));
        let is_held = self.has_any_hold(&change).await?;
        if is_held || !relied_on.is_empty() {
            let live = read_again(provider, kind, request).await?;
            check_unmoved(&resource, [&write.prior, &live], &relied_on)?;
            if is_held {
                self.check_holds(&Change::between(&resource, &live, &write.planned))
                    .await
                    .map_err(telling::out_of_date)?;
            }
        }
        let config = wishes::overruled(&resource, &write.raw_config, &write.raw_prior, &wishes);
        let config = config.filter(|_| wishes.iter().any(Wish::is_overruled)).as_ref().and_then(value::encode);
        Ok(Clearance { wishes, changes: ApplyRequest { config, ..ApplyRequest::default() }, warnings })
    }

    async fn record_write(&self, kind: &Kind, write: &Write, response: &ApplyResponse, mut wishes: Vec<Wish>) {
        let Ok(state) = value::decode(response.state.as_ref()).map(|raw| kind.document(&raw)) else { return };
        let (is_creation, has_failed) = (write.prior.is_null(), has_error(&response.diagnostics));
        let resource = self.resource(kind, if is_creation { &state } else { &write.prior });
        if !resource.has_name && !has_failed {
            self.state().unnamed_kinds.insert(resource.named.kind.clone());
        }
        if !resource.has_name {
            return;
        }
        let change = Change::between(&resource, &write.prior, &state);
        if has_failed && !is_creation {
            if change.before != change.after {
                self.record(Record::Failure(change.named)).await;
            }
            return;
        }
        self.record(Record::Write(change)).await;
        if has_failed || !resource.may_keep() {
            return;
        }
        if is_creation {
            wishes =
                wishes::wishes(&resource, &Value::empty_object(), (&write.raw_planned, &write.planned), &write.config);
        }
        self.record(match state {
            Value::Null => Record::Leave(resource.named.clone()),
            _ => Record::wishes(resource.named.clone(), &wishes, resource.whole(&state)),
        })
        .await;
    }
}

async fn read_again(provider: &Connection, kind: &Kind, request: &ApplyRequest) -> Result<Value, Stop> {
    let ApplyRequest { type_name, prior: state, private, provider_meta, identity, .. } = request.clone();
    let read = ReadRequest { type_name, state, private, provider_meta, identity };
    let response = ReadResponse::decode(provider.process().call(reading::METHOD, read.encode_to_vec().into()).await?)?;
    if let Some(error) = response.diagnostics.into_iter().find(|one| has_error(std::slice::from_ref(one))) {
        let detail = format!("{}\n{}", error.summary, error.detail);
        return Err(Stop::new("this resource cannot be read before its write", &detail));
    }
    Ok(kind.document(&value::decode(response.state.as_ref())?))
}

fn check_unmoved(resource: &Resource<'_>, [prior, live]: [&Value; 2], wishes: &[&Wish]) -> Result<(), Stop> {
    let [prior, live] =
        [(prior, live), (live, prior)].map(|(one, other)| resource.covered(&value::fill_in_zeros(one, other)));
    let moved = wishes.iter().find(|wish| value_in(&live, &wish.identity) != value_in(&prior, &wish.identity));
    moved.map_or(Ok(()), |wish| Err(telling::moved(&resource.named, wish)))
}

fn with(answer: &Bytes, diagnostics: Vec<Diagnostic>) -> Bytes {
    amended(answer, &ApplyResponse { diagnostics, ..ApplyResponse::default() })
}
