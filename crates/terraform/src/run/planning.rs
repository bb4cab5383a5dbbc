//! `PlanResourceChange`.

use bytes::Bytes;
use fieldwarden_core::document::{Path, Segment, Value};
use prost::Message;
use tonic::Status;

use super::holds::Change;
use super::kinds::{Kind, Resource};
use super::ledger::{Note, Progress};
use super::wishes::{self, Outcome, Wish};
use super::{Run, Stop, telling};
use crate::command::Intent;
use crate::plugin::Connection;
use crate::plugin::messages::{AttributeStep, Diagnostic, PlanRequest, PlanResponse, amended, has_error};
use crate::value::{self, Raw};

const METHOD: &str = "PlanResourceChange";

/// A provider's answer.
struct Plan {
    message: Bytes,
    response: PlanResponse,
}

/// The plan of a resource that exists and stays in the configuration.
struct Update<'u> {
    provider: &'u Connection,
    message: &'u Bytes,
    request: &'u PlanRequest,
    resource: Resource<'u>,
    raw_prior: Raw,
    prior: Value,
}

impl Plan {
    fn new(message: Bytes) -> Result<Self, Status> {
        let response = PlanResponse::decode(message.clone()).map_err(|error| Status::internal(error.to_string()))?;
        Ok(Self { message, response })
    }

    fn is_made(&self) -> bool {
        !has_error(&self.response.diagnostics) && self.response.deferred.is_none()
    }

    /// The documents from before and after it.
    fn sides(&self, prior: &Value, planned: Value) -> [Value; 2] {
        if self.response.is_legacy {
            [value::fill_in_zeros(prior, &planned), value::fill_in_zeros(&planned, prior)]
        } else {
            [prior.clone(), planned]
        }
    }

    fn replaces(&self, [prior, planned]: &[Value; 2]) -> bool {
        let segment = |step: &AttributeStep| match step.name.as_ref().or(step.key.as_ref()) {
            Some(key) => Segment::Key(key.into()),
            None => Segment::Index(step.index.unwrap_or_default() as usize),
        };
        let mut paths =
            self.response.requires_replace.iter().map(|path| Path::from_iter(path.steps.iter().map(segment)));
        paths.any(|path| prior.at(&path) != planned.at(&path))
    }

    fn with(&self, diagnostics: Vec<Diagnostic>) -> Bytes {
        amended(&self.message, &PlanResponse { diagnostics, ..PlanResponse::default() })
    }
}

impl Run {
    pub async fn plan(&self, provider: &Connection, message: Bytes) -> Result<Bytes, Status> {
        let request = PlanRequest::decode(message.clone()).map_err(|error| Status::internal(error.to_string()))?;
        let is_as_written = self.state().raw_configs.take(&request.type_name, request.config.as_ref());
        let (is_creation, is_deletion) =
            (value::is_null(request.prior.as_ref()), value::is_null(request.proposed.as_ref()));
        let own = Plan::new(if is_deletion && !provider.schemas().await?.capabilities.plans_destroy {
            let (planned, private) = (value::encode(&Raw::Nil), request.private.clone());
            PlanResponse { planned, private, ..PlanResponse::default() }.encode_to_vec().into()
        } else {
            provider.process().call(METHOD, message.clone()).await?
        })?;

        let answer = async {
            let is_refresh = match self.state().ledger.intent {
                Intent::All => false,
                Intent::Deletions => !is_deletion,
                Intent::Nothing => true,
            };
            if is_refresh || own.response.deferred.is_some() || (is_creation && (is_deletion || self.must_create())) {
                return Ok(own.message.clone());
            }
            let kind = self.kind(provider, &request.type_name).await?;
            if !kind.has_names() {
                self.state().unnamed_kinds.insert(kind.name.clone());
            }
            if is_creation || is_deletion {
                if is_creation && !is_as_written {
                    self.note_replacement(&kind.name, request.config.as_ref()).await?;
                }
                self.plan_existence(&kind, &request, &own).await?;
                return Ok(own.message.clone());
            }
            let raw_prior = value::decode(request.prior.as_ref())?;
            let prior = kind.document(&raw_prior);
            let resource = self.resource(&kind, &prior);
            let update = Update { provider, message: &message, request: &request, resource, raw_prior, prior };
            self.plan_update(&update, &own, is_as_written).await
        };
        Ok(answer.await.unwrap_or_else(|Stop(error)| own.with(vec![error])))
    }

    /// A creation or a deletion.
    async fn plan_existence(&self, kind: &Kind, request: &PlanRequest, own: &Plan) -> Result<(), Stop> {
        if !own.is_made() {
            return Ok(());
        }
        let is_creation = value::is_null(request.prior.as_ref());
        let raw = if is_creation { &own.response.planned } else { &request.prior };
        let document = kind.document(&value::decode(raw.as_ref())?);
        let resource = self.resource(kind, &document);
        if is_creation {
            self.state().ledger.created_kinds.insert(kind.name.clone());
        } else {
            self.state().replacements.note_planned(&resource.named);
        }
        let sides = if is_creation { [None, Some(&document)] } else { [Some(&document), None] };
        self.note_change(kind.key(&document), Change::new(&resource, sides)).await
    }

    pub(super) async fn note_change(&self, key: String, change: Change) -> Result<(), Stop> {
        self.check_holds(&change).await?;
        if change.before != change.after && !self.may_write.initialized() {
            self.state().ledger.changes.insert(key, change);
        }
        Ok(())
    }

    async fn plan_update(&self, update: &Update<'_>, own: &Plan, is_as_written: bool) -> Result<Bytes, Stop> {
        let Update { request, resource, prior, .. } = update;
        let (kind, key) = (resource.kind, resource.kind.key(prior));
        let config = || anyhow::Ok(kind.document(&value::decode(request.config.as_ref())?));
        let candidates =
            if is_as_written { None } else { Some(self.candidates(kind, &request.type_name, [prior, &config()?])) };
        let written = candidates.as_ref().map_or(&request.config, |candidates| &candidates.own);
        self.state().replacements.note_update(&resource.named, &key, written.clone());
        if own.response.planned == request.prior && !resource.may_keep() {
            return Ok(own.message.clone());
        }
        // The provider may have refused the very value that will be kept.
        let raw_planned =
            value::decode(if own.is_made() { &own.response.planned } else { &request.proposed }.as_ref())?;
        let own_sides = own.sides(prior, kind.document(&raw_planned));
        let (mut warnings, mut overruling) = (Vec::new(), None);

        if resource.may_keep() {
            let config = config()?;
            let mut wishes = wishes::wishes(resource, &own_sides[0], (&raw_planned, &own_sides[1]), &config);
            let earlier = self.state().ledger.notes.get(&key).cloned();
            warnings = self.decide(resource, own_sides.each_ref(), &mut wishes, earlier.as_ref()).await?;
            let ignored = candidates.map(|candidates| candidates.ignored(resource, &wishes)).unwrap_or_default();
            for wish in wishes.iter_mut().filter(|wish| ignored.hidden.contains(&wish.identity)) {
                warnings.push(telling::hidden(resource, wish, &self.remote.manager));
                wish.outcome = Outcome::Sent;
                wish.is_hidden = true;
            }

            overruling = update.plan_overruling(&wishes).await?;
            let is_replaced = overruling.as_ref().is_some_and(|(plan, sides)| plan.replaces(sides));
            overruling.take_if(|_| is_replaced);
            let overruled = wishes.iter().filter(|wish| wish.is_overruled());
            warnings
                .extend(overruled.map(|wish| telling::overruled(&resource.named, wish, is_replaced, self.has_replace)));
            // Terraform has shown them with the plan.
            warnings.retain(|_| earlier.as_ref().is_none_or(|note| note.wishes.len() < wishes.len()));
            let note = Note {
                named: resource.named.clone(),
                wishes,
                live: resource.whole(prior),
                has_unknowns: config.has_within(&value::is_unknown),
                is_in_doubt: ignored.is_in_doubt,
                progress: if is_replaced { Progress::Replaced } else { Progress::Planned },
            };
            self.state().ledger.notes.insert(key.clone(), note);
        }

        let (plan, sides) = overruling.as_ref().map_or((own, &own_sides), |(plan, sides)| (plan, sides));
        if plan.is_made() {
            let change = Change::new(resource, [Some(&sides[0]), Some(&sides[1]).filter(|_| !plan.replaces(sides))]);
            self.note_change(key, change).await?;
        }
        Ok(plan.with(warnings))
    }
}

impl Update<'_> {
    /// Has the provider plan again, as if the configuration had what stays. `None` if every wish is sent.
    async fn plan_overruling(&self, wishes: &[Wish]) -> Result<Option<(Plan, [Value; 2])>, Stop> {
        let Some(first) = wishes.iter().find(|wish| wish.is_overruled()) else { return Ok(None) };
        let (resource, kind) = (&self.resource, self.resource.kind);
        let [config, proposed] = [&self.request.config, &self.request.proposed].map(|raw| value::decode(raw.as_ref()));
        let (config, proposed) = (config?, proposed?);
        let overruled = |raw: &Raw| {
            let changed = wishes::overruled(resource, raw, &self.raw_prior, wishes);
            changed.as_ref().map(value::encode).ok_or_else(|| telling::not_plannable(&resource.named, first))
        };
        let changes =
            PlanRequest { config: overruled(&config)?, proposed: overruled(&proposed)?, ..PlanRequest::default() };
        let plan = Plan::new(self.provider.process().call(METHOD, amended(self.message, &changes)).await?)?;
        let sides = plan.sides(&self.prior, kind.document(&value::decode(plan.response.planned.as_ref())?));

        if plan.is_made() && !plan.response.is_legacy && !plan.replaces(&sides) {
            let config = kind.document(&config);
            let is_refused = |wish: &&Wish| wish.is_overruled() && !self.takes(wish, &config, &sides[1]);
            if let Some(wish) = wishes.iter().find(is_refused) {
                return Err(telling::not_plannable(&resource.named, wish));
            }
        }
        Ok(Some((plan, sides)))
    }

    /// Terraform lets only providers of the old SDK plan a value that is neither the configured nor the prior one.
    fn takes(&self, wish: &Wish, config: &Value, planned: &Value) -> bool {
        let Some((path, attribute)) = value::attribute_around(&self.resource.kind.schema, &wish.path) else {
            return true;
        };
        match (config.at(&path), planned.at(&path)) {
            (None, planned) => planned.is_none() || attribute.is_computed,
            (configured, planned) => planned == configured || (planned.is_some() && planned == self.prior.at(&path)),
        }
    }
}
