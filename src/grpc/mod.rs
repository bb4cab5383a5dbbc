//! The gRPC services. `middleware` lets calls in; handlers parse, check grants, call the broker and
//! convert; `status` alone makes errors.

mod access;
mod admin;
mod batch;
mod budget;
mod controllers;
mod decisions;
mod health;
mod history;
mod items;
mod lasting;
mod limits;
mod methods;
mod middleware;
mod outsiders;
mod policies;
mod present;
mod request;
mod server;
mod status;
mod tally;
mod token;

pub use access::{Access, Rules, hash_token};
pub use limits::Limits;
pub use server::{Options, serve, serve_privately};

use futures_util::{Stream, TryStreamExt};
use tokio::sync::watch;

use crate::broker::{Broker, BrokerError};

/// Implements every service.
#[derive(Clone)]
struct Api {
    broker: Broker,
    access: Access,

    listings: std::sync::Arc<history::Listings>,
}

type Reply<T> = Result<tonic::Response<T>, tonic::Status>;
type ReplyStream<T> = std::pin::Pin<Box<dyn Stream<Item = Result<T, tonic::Status>> + Send>>;

fn reply<T>(message: T) -> Reply<T> {
    Ok(tonic::Response::new(message))
}

async fn stopped(mut is_stopping: watch::Receiver<bool>) {
    // If the sender has gone, so has the server.
    let _ = is_stopping.wait_for(|is_stopping| *is_stopping).await;
}

fn reply_stream<T>(responses: impl Stream<Item = Result<T, BrokerError>> + Send + 'static) -> Reply<ReplyStream<T>> {
    reply(Box::pin(responses.map_err(Into::into)) as ReplyStream<T>)
}
