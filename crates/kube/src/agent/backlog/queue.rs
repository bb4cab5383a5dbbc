//! The writes to one object that the broker has yet to be told of.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use crate::agent::metrics::Delivery;
use crate::agent::snapshot::Snapshot;

/// This many writes to one object are told at once, and from then on one in each interval.
const BURST: u32 = 100;
const INTERVAL: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct WatchedWrite {
    pub uid: String,
    pub version: i64,
    /// That which it started from, or zero if it stands for several writes.
    pub before_version: i64,
    /// `None` for a deletion.
    pub change: Option<Change>,
}

#[derive(Clone)]
pub struct Change {
    /// `None` for a creation.
    pub before: Option<Snapshot>,
    /// The version of `before`, if that is as the first list had it.
    pub listed_at: Option<i64>,
    pub after: Snapshot,
    pub writer: String,
    pub keeps_managed_fields: bool,
}

impl WatchedWrite {
    /// About what it keeps in memory. Its later document is the next write's earlier one, or the watch's.
    fn bytes(&self) -> usize {
        300 + self.change.as_ref().map_or(0, |change| change.before.as_ref().unwrap_or(&change.after).text.len())
    }
}

pub struct Queue {
    /// Each with the time from which it may be told.
    writes: VecDeque<(Instant, WatchedWrite)>,
    /// The first may have reached the broker, so nothing can be merged into it.
    pub is_sending: bool,
    pub has_sender: bool,
    /// When the whole burst is available again.
    rested_at: Instant,
}

impl Queue {
    pub fn new(now: Instant) -> Self {
        Self { writes: VecDeque::new(), is_sending: false, has_sender: false, rested_at: now }
    }

    pub fn len(&self) -> usize {
        self.writes.len()
    }

    pub fn bytes(&self) -> usize {
        self.writes.iter().map(|(_, write)| write.bytes()).sum()
    }

    pub fn first(&self) -> Option<&(Instant, WatchedWrite)> {
        self.writes.front()
    }

    pub fn finish_first(&mut self) {
        self.writes.pop_front();
        self.is_sending = false;
    }

    pub fn is_at_rest(&self, now: Instant) -> bool {
        self.writes.is_empty() && self.rested_at <= now
    }

    /// Merges `write` into the last if the object is over its rate, or if room `is_short`.
    pub fn add(&mut self, write: WatchedWrite, now: Instant, is_short: bool) {
        let open = self.writes.iter().skip(self.is_sending.into());
        let waiting = open
            .rev()
            .take_while(|(due, last)| (is_short || now < *due) && last.uid == write.uid && last.change.is_some())
            .count();
        let last = self.writes.back_mut().filter(|_| waiting >= if is_short { 1 } else { 2 });
        if let Some(((_, WatchedWrite { version, before_version, change: Some(last), .. }), new)) =
            last.zip(write.change.as_ref())
        {
            if last.before.as_ref().is_none_or(|before| before.digest != new.after.digest) {
                (*version, *before_version, last.after) = (write.version, 0, new.after.clone());
                if last.writer != new.writer {
                    last.writer.clear();
                }
                return Delivery::Merged.count();
            }
            // Two writes that undo each other would merge into nothing and hide a fight, so one such pair stays.
            if waiting > 2 || is_short {
                self.writes.pop_back();
                self.rested_at -= INTERVAL;
                return (0..2).for_each(|_| Delivery::Merged.count());
            }
        }
        self.rested_at = self.rested_at.max(now) + INTERVAL;
        let due = now + self.rested_at.duration_since(now).saturating_sub(INTERVAL * BURST);
        self.writes.push_back((due, write));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends what is due, and gives each write as its earlier and later value.
    fn told(values: impl Iterator<Item = u8>, gap: Duration, is_short: bool) -> Vec<[u8; 2]> {
        let (mut now, mut told, mut latest) = (Instant::now(), Vec::new(), 0);
        let mut queue = Queue::new(now);
        let snapshot = |value| Snapshot { text: "".into(), digest: [value; 16] };
        let mut send = |queue: &mut Queue, now| {
            while let Some((_, WatchedWrite { change: Some(change), .. })) =
                queue.first().filter(|(due, _)| *due <= now)
            {
                told.push([change.before.as_ref().unwrap().digest[0], change.after.digest[0]]);
                queue.finish_first();
            }
        };
        for (version, value) in (1..).zip(values) {
            let change = Change {
                before: Some(snapshot(latest)),
                after: snapshot(value),
                writer: String::new(),
                listed_at: None,
                keeps_managed_fields: true,
            };
            queue.add(
                WatchedWrite { uid: String::new(), version, before_version: 0, change: Some(change) },
                now,
                is_short,
            );
            assert!(queue.len() <= 3);
            (now, latest) = (now + gap, value);
            if !is_short {
                send(&mut queue, now);
            }
        }
        send(&mut queue, now + 3 * INTERVAL);
        assert!(
            told.windows(2).all(|pair| pair[0][1] == pair[1][0]) && told.last().is_some_and(|last| last[1] == latest),
            "{told:?}"
        );
        told
    }

    #[test]
    fn a_hundred_writes_a_second_are_told_as_one_in_ten_seconds_and_still_show_the_fight() {
        let told = told([1, 2].into_iter().cycle().take(60_000), Duration::from_millis(10), false);
        assert!((160..=163).contains(&told.len()), "{}", told.len());
        assert!(told.iter().all(|[before, after]| before != after));
    }

    #[test]
    fn a_slow_object_is_never_merged_unless_room_is_short() {
        assert_eq!(told(1..=200, INTERVAL, false).len(), 200);
        assert_eq!(told(1..=200, INTERVAL, true), [[0, 200]]);
    }
}
