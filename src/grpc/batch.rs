//! Batch: many proposals and confirmations in one call. Each goes the way of a call of its own, so it shares its
//! statements with the others.

use std::sync::atomic::{AtomicUsize, Ordering};

use fieldwarden_client::error_reason;
use futures_util::{StreamExt, stream};
use indexmap::IndexMap;
use prost::Message;
use tonic::Status;

use super::Api;
use super::access::Caller;
use super::limits::Allowance;
use super::status::Refusal;
use crate::broker::BrokerError;
use crate::proto::{self, BatchRequest, BatchResponse, ConfirmRequest, ProposeRequest, confirm_result, propose_result};

/// Limit (requests): Items of a batch: {}. The error is `LIMIT_EXCEEDED`.
const MOST_ITEMS: usize = 256;
/// With room for the errors, under the 4 MiB that gRPC clients take by default.
/// Limit (answers): The answers of one batch: {:bytes}. A further proposal gets `ANSWER_TOO_LARGE`.
const MOST_ANSWER_BYTES: usize = 3 << 20;

/// The items of one resource, with their places in the request.
#[derive(Default)]
struct Items {
    confirmations: Vec<(usize, ConfirmRequest)>,
    proposals: Vec<(usize, ProposeRequest)>,
}

struct Run<'a> {
    api: &'a Api,
    caller: &'a Caller,
    allowance: &'a Allowance,
    started_items: AtomicUsize,
    answer_bytes: AtomicUsize,
}

pub(super) async fn run(
    api: &Api,
    caller: &Caller,
    allowance: &Allowance,
    request: BatchRequest,
) -> Result<BatchResponse, BrokerError> {
    if request.confirmations.len() + request.proposals.len() > MOST_ITEMS {
        return Err(BrokerError::over_limit("the batch", format!("is over the limit of {MOST_ITEMS} items")));
    }
    let mut response = BatchResponse {
        confirmations: vec![Default::default(); request.confirmations.len()],
        proposals: vec![Default::default(); request.proposals.len()],
    };
    let resources = by_resource(request);
    let places = allowance.spare_places(resources.len().saturating_sub(1));
    let run = Run { api, caller, allowance, started_items: 0.into(), answer_bytes: 0.into() };
    let at_once = 1 + places.as_ref().map_or(0, |places| places.num_permits());
    let mut results = stream::iter(resources).map(|items| run.in_order(items)).buffer_unordered(at_once);
    while let Some((confirmed, decided)) = results.next().await {
        for (place, result) in confirmed {
            response.confirmations[place].result = Some(result);
        }
        for (place, result) in decided {
            response.proposals[place].result = Some(result);
        }
    }
    Ok(response)
}

fn by_resource(request: BatchRequest) -> Vec<Items> {
    let mut resources = IndexMap::<_, Items>::new();
    for (place, item) in request.confirmations.into_iter().enumerate() {
        resources.entry(item.resource.clone()).or_default().confirmations.push((place, item));
    }
    for (place, item) in request.proposals.into_iter().enumerate() {
        resources.entry(item.resource.clone()).or_default().proposals.push((place, item));
    }
    resources.into_values().collect()
}

type Results<T> = Vec<(usize, T)>;

impl Run<'_> {
    async fn in_order(&self, items: Items) -> (Results<confirm_result::Result>, Results<propose_result::Result>) {
        let (mut confirmed, mut decided) = (Vec::new(), Vec::new());
        for (place, request) in items.confirmations {
            let result = match self.confirm(request).await {
                Ok(response) => confirm_result::Result::Response(response),
                Err(status) => confirm_result::Result::Error(item_error(&status)),
            };
            confirmed.push((place, result));
        }
        for (place, request) in items.proposals {
            let result = match self.propose(request).await {
                Ok(response) => propose_result::Result::Response(response),
                Err(status) => propose_result::Result::Error(item_error(&status)),
            };
            decided.push((place, result));
        }
        (confirmed, decided)
    }

    async fn confirm(&self, request: ConfirmRequest) -> Result<proto::ConfirmResponse, Status> {
        self.check_rate()?;
        Ok(self.api.record(self.caller, request).await?)
    }

    /// The first answer is always given, so a client that sends the others again gets them all in the end.
    async fn propose(&self, request: ProposeRequest) -> Result<proto::ProposeResponse, Status> {
        self.check_rate()?;
        let response = self.api.decide(self.caller, request).await?;
        let length = response.encoded_len();
        let add = |bytes: usize| Some(bytes + length).filter(|sum| bytes == 0 || *sum <= MOST_ANSWER_BYTES);
        self.answer_bytes
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, add)
            .map_err(|_| Refusal::AnswerTooLarge)?;
        Ok(response)
    }

    /// The call itself has paid for one item.
    fn check_rate(&self) -> Result<(), Refusal> {
        if self.started_items.fetch_add(1, Ordering::Relaxed) == 0 { Ok(()) } else { self.allowance.check_rate() }
    }
}

fn item_error(status: &Status) -> proto::ItemError {
    proto::ItemError {
        code: status.code().into(),
        reason: error_reason(status).unwrap_or_default(),
        message: status.message().to_owned(),
    }
}
