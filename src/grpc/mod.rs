//! The gRPC services. `gate` lets calls in; handlers parse, check grants, call the broker and
//! convert; `status` alone makes errors.

mod access;
mod admin;
mod budget;
mod connections;
mod decisions;
mod gate;
mod health;
mod history;
mod limits;
mod methods;
mod outsiders;
mod policies;
mod present;
mod reload;
mod request;
mod server;
mod status;
mod tally;
mod tls;
mod token;

pub use access::{Access, Rules, hash_token};
pub use decisions::first_answer;
pub use limits::Limits;
pub use request::{MAX_MESSAGE_BYTES, timestamp_to_time};
pub use server::{Options, serve, serve_privately};
pub use status::code_name;
pub use tls::{Tls, choose_cryptography};

use futures_util::{FutureExt, Stream, StreamExt, TryStreamExt, stream};
use tokio::sync::watch;

use crate::broker::{Broker, BrokerError};
use access::Caller;
use status::Refusal;

/// Implements every service.
#[derive(Clone)]
struct Api {
    broker: Broker,
    access: Access,

    /// Turns true when streams must end, so that the server can stop.
    is_stopping: watch::Receiver<bool>,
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

impl Api {
    /// Ends `responses` with UNAVAILABLE when the server stops or the caller must be checked again.
    fn reply_stream<T: Send + 'static>(
        &self,
        caller: &Caller,
        responses: impl Stream<Item = Result<T, BrokerError>> + Send + 'static,
    ) -> Reply<ReplyStream<T>> {
        let (stopped, lapsed) = (stopped(self.is_stopping.clone()), self.access.lapsed(caller));
        let end = async {
            tokio::select! {
                () = stopped => tonic::Status::from(BrokerError::ShuttingDown),
                () = lapsed => Refusal::AccessChanged.into(),
            }
        };
        let end = end.boxed().shared();
        let responses = responses.map_err(Into::into).take_until(end.clone());
        let farewell = stream::iter([end]).filter_map(async |end| end.peek().cloned().map(Err));
        reply(Box::pin(responses.chain(farewell)) as ReplyStream<T>)
    }
}
