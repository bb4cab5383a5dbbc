//! Loads a broker over gRPC, and checks each answer.

mod workload;

use std::time::{Duration, Instant};

pub use workload::{Case, POLICY, Shape, Worker, deployment_policy};

#[derive(Default)]
pub struct Tally {
    pub latencies: Vec<Duration>,
    pub errors: usize,
    pub shed: usize,
    pub first_error: Option<anyhow::Error>,
}

fn is_shed(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref().and_then(crate::client::error_reason).as_deref(), Some("OVERLOADED" | "RATE_LIMITED"))
}

/// With a `pace`, a call is due that often, and one that is late follows at once.
pub async fn work(mut worker: Worker, length: Duration, pace: Option<Duration>) -> (Worker, Tally) {
    let (mut tally, start) = (Tally::default(), Instant::now());
    let mut due = pace.map(|pace| tokio::time::interval_at((start + pace.mul_f64(rand::random())).into(), pace));
    while start.elapsed() < length {
        if let Some(due) = &mut due {
            due.tick().await;
        }
        let called = Instant::now();
        match worker.call().await {
            Ok(count) => tally.latencies.extend(std::iter::repeat_n(called.elapsed(), count)),
            Err(error) if pace.is_some() && is_shed(&error) => tally.shed += 1,
            Err(error) => {
                tally.errors += 1;
                tally.first_error.get_or_insert(error);
            }
        }
    }
    (worker, tally)
}
