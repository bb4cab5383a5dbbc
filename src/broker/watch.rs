//! Follows the history. A watch is only a cursor: it reads the next events when it is asked for
//! them, so a slow reader costs no memory, and any replica can carry it on.

use std::sync::Arc;
use std::time::Duration;

use super::{Broker, BrokerError, HistoryEvent};
use crate::store::{EventQuery, Landmark, WatchPlace, WatchPosition};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// The next event that a watch would give.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Cursor {
    #[serde(flatten)]
    place: WatchPlace,
    /// Among the events of the commit there.
    index: usize,
}

pub struct Watch {
    broker: Broker,
    query: Arc<EventQuery>,
    cursor: Cursor,
    is_caught_up: bool,
}

impl Broker {
    /// With no cursor, the watch starts at the query's start, or else now.
    pub async fn watch(&self, query: EventQuery, cursor: Option<Cursor>) -> Result<Watch, BrokerError> {
        let cursor = match cursor {
            Some(cursor) => cursor,
            None => Cursor { place: self.0.store.watch_start(query.start).await?, index: 0 },
        };
        Ok(Watch { broker: self.clone(), query: Arc::new(query), cursor, is_caught_up: false })
    }
}

impl Watch {
    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    /// Offers `take` the events that have been stored since, which may be none, each with the cursor after it. Once
    /// that says that it has enough, the others wait for the next call.
    pub async fn next_events(
        &mut self,
        mut take: impl FnMut(&HistoryEvent, Cursor) -> bool,
    ) -> Result<(), BrokerError> {
        if self.is_caught_up {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        let (Cursor { place, index }, broker) = (self.cursor, &self.broker);
        let (step, share) = broker.read_within(|bytes| broker.0.store.watch_step(&self.query, place, bytes)).await?;
        let step = step.ok_or(BrokerError::CursorTooOld)?;
        for event in broker.matching_events(&self.query, step.commits, &share).await? {
            let position = WatchPosition { xid: event.xid, seq: event.position.seq };
            let mut after = Cursor { place, index: event.position.index + 1 };
            (after.place.position, after.place.landmark) = (position, Some(Landmark(position, event.position.at)));
            if (position, after.index) > (place.position, index) && take(&event, after) {
                (self.cursor, self.is_caught_up) = (after, false);
                return Ok(());
            }
        }
        if step.next.position > place.position {
            self.cursor = Cursor { place: step.next, index: 0 };
        }
        self.is_caught_up = !step.has_more;
        Ok(())
    }
}
