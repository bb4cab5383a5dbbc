//! Repeats a call that is safe to repeat, within one deadline.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::time::{Instant, sleep, timeout_at};
use tonic::{Code, Request, Response, Status};

use crate::is_retryable;

const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_jitter()
    .with_min_delay(Duration::from_millis(50))
    .with_max_delay(Duration::from_secs(1))
    .without_max_times();

pub(super) async fn call<Message: Clone, Answer, Attempt>(
    limit: Duration,
    message: &Message,
    attempt: impl Fn(Request<Message>) -> Attempt,
) -> Result<Answer, Status>
where
    Attempt: Future<Output = Result<Response<Answer>, Status>>,
{
    let (deadline, mut pauses) = (Instant::now() + limit, PAUSES.build());
    let too_late = || Status::deadline_exceeded(format!("the broker did not answer within {limit:?}"));
    loop {
        let mut request = Request::new(message.clone());
        request.set_timeout(deadline.saturating_duration_since(Instant::now()));
        let status = match timeout_at(deadline, attempt(request)).await {
            Ok(Ok(answer)) => return Ok(answer.into_inner()),
            // tonic calls its own timeout a cancellation.
            Ok(Err(status)) if status.code() != Code::Cancelled || Instant::now() < deadline => status,
            _ => return Err(too_late()),
        };
        match pauses.next().filter(|pause| is_retryable(&status) && Instant::now() + *pause < deadline) {
            Some(pause) => sleep(pause).await,
            None => return Err(status),
        }
    }
}
