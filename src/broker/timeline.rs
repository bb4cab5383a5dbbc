//! The writes, holds, pauses and fights of many resources in one span of time.

use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, TimeDelta};

use super::{Broker, BrokerError, EventPosition, HistoryEvent};
use crate::document::{Pattern, Text};
use crate::engine::{Event, EventKind, FOREVER, ResourceKey, Time};
use crate::store::{EventQuery, Pause, Reach, Selector};

const MOST_WRITES: usize = 10_000;
const MOST_BAND_EVENTS: usize = 5_000;
/// About as many small events as one light read takes.
const EVENTS_PER_PAGE: usize = 500;
/// A page of large events has fewer.
const MOST_PAGES: usize = 25;
const MOST_ROWS: usize = 500;
const MOST_PAUSES: usize = 20;
const MOST_BANDS_OF_A_ROW: usize = 50;
const COLUMNS: f64 = 200.0;
const LONGEST_DEFAULT_SPAN: TimeDelta = TimeDelta::days(1);
const SHORTEST_DEFAULT_SPAN: TimeDelta = TimeDelta::seconds(10);

pub struct Timeline {
    pub start: Time,
    pub end: Time,
    pub rows: Vec<(ResourceKey, Row)>,
    pub pauses: Vec<Pause>,
    pub omitted_rows: usize,
    pub complete_since: Option<Time>,
}

#[derive(Default)]
pub struct Row {
    pub marks: Vec<Mark>,
    pub bands: Vec<Band>,
}

pub struct Mark {
    pub position: EventPosition,
    pub writer: Text,
    pub path: Pattern,
    pub is_stopped: bool,
    pub count: usize,
}

#[derive(Clone)]
pub struct Band {
    pub kind: EventKind,
    /// That of the event with which it began.
    pub position: EventPosition,
    pub until: Time,
    pub summary: String,
}

/// What is kept of an event, which may be large.
type Edge = (ResourceKey, Band, Vec<Pattern>);

impl Broker {
    pub async fn timeline(
        &self,
        (selector, reach): (Selector, Reach),
        [start, end]: [Option<Time>; 2],
    ) -> Result<Timeline, BrokerError> {
        let now = self.now().await?;
        let end = end.unwrap_or(now).min(now);
        let earliest = start.unwrap_or(end - LONGEST_DEFAULT_SPAN);
        if earliest >= end {
            return Err(BrokerError::bad_field("start_time", "must be before the end, and in the past"));
        }
        let query = |event_kinds: &[EventKind], start| EventQuery {
            reach: reach.clone(),
            kind: selector.kind.clone(),
            name: selector.name.clone(),
            scope: selector.scope.clone(),
            event_kinds: event_kinds.to_vec(),
            start,
            end: Some(end + TimeDelta::microseconds(1)),
            ..EventQuery::default()
        };
        use EventKind::{Confirmation, Fight, FightEnded, Forget, Hold, Landed, Lift, OutsideChange, Stopped};
        let writes =
            self.gather(query(&[OutsideChange, Landed, Confirmation, Stopped], Some(earliest)), MOST_WRITES, mark);
        // A band may have begun long before the span.
        let edges = self.gather(query(&[Hold, Lift, Forget, Fight, FightEnded], None), MOST_BAND_EVENTS, edge);
        let ((marks, writes_cut_at), (edges, edges_cut_at)) = tokio::try_join!(writes, edges)?;

        let mut bands = bands(edges);
        bands.retain(|(_, band)| band.until > earliest);
        let mut pauses = self.0.store.pauses_between(earliest, end).await?;
        pauses.retain(|Pause { selector: own, .. }| {
            let kind = Some(own.kind.as_str()).filter(|kind| !kind.is_empty());
            own.meets(&selector) && reach.touches(kind, own.scope.as_deref(), &own.name)
        });
        pauses.truncate(MOST_PAUSES);

        let start = start.unwrap_or_else(|| {
            let of_pauses = pauses.iter().map(|pause| pause.starts.unwrap_or(pause.hold.since));
            let times =
                marks.iter().map(|(_, mark)| mark.position.at).chain(bands.iter().map(|(_, band)| band.position.at));
            let length = times.chain(of_pauses).min().map_or(LONGEST_DEFAULT_SPAN, |first| (end - first) * 21 / 20);
            end - length.clamp(SHORTEST_DEFAULT_SPAN, LONGEST_DEFAULT_SPAN)
        });
        let (rows, omitted_rows) = rows(marks, bands, [start, end]);
        let horizon = self.0.store.horizon().await?;
        let complete_since =
            [writes_cut_at, edges_cut_at, horizon].into_iter().flatten().max().filter(|at| *at > start);
        Ok(Timeline { start, end, rows, pauses, omitted_rows, complete_since })
    }

    /// What `pick` makes of the latest events, and the time at which it has stopped, if there are more.
    async fn gather<T>(
        &self,
        query: EventQuery,
        most: usize,
        pick: impl Fn(HistoryEvent) -> Option<T>,
    ) -> Result<(Vec<T>, Option<Time>), BrokerError> {
        let (mut picked, mut before, mut read) = (Vec::new(), None, 0);
        for _ in 0..MOST_PAGES {
            let page = self.events(query.clone(), before, EVENTS_PER_PAGE).await?;
            read += page.events.len();
            before = page.next;
            picked.extend(page.events.into_iter().filter_map(&pick));
            if before.is_none() || read >= most {
                break;
            }
        }
        Ok((picked, before.map(|position| position.at)))
    }
}

fn mark(HistoryEvent { position, key, event, .. }: HistoryEvent) -> Option<(ResourceKey, Mark)> {
    let Event { kind, manager, user, summary, changes, .. } = event;
    if kind == EventKind::Confirmation && !summary.starts_with("APPLIED") {
        return None;
    }
    let path = changes.into_iter().next().map(|change| change.path).unwrap_or_default();
    let writer = if manager.is_empty() { user } else { manager };
    Some((key, Mark { position, writer, path, is_stopped: kind == EventKind::Stopped, count: 1 }))
}

fn edge(HistoryEvent { position, key, event, .. }: HistoryEvent) -> Option<Edge> {
    // A hold's event has its end only in words. The event of its expiry comes later.
    let time_after = |(at, words): (usize, &str)| {
        let (time, _) = event.summary[at + words.len()..].split_once(": ")?;
        Some(DateTime::parse_from_rfc3339(time).ok()?.to_utc())
    };
    let until = event.summary.match_indices(" until ").find_map(time_after).unwrap_or(FOREVER);
    let band = Band { kind: event.kind, position, until, summary: event.summary };
    Some((key, band, event.changes.into_iter().map(|change| change.path).collect()))
}

/// A band lasts until the last of its paths has ended. `edges` has the latest first.
fn bands(edges: Vec<Edge>) -> Vec<(ResourceKey, Band)> {
    // Each band with the number of its paths that are open, and the band of each of those.
    let mut bands: Vec<(ResourceKey, Band, usize)> = Vec::new();
    let mut open: HashMap<ResourceKey, HashMap<(bool, Pattern), usize>> = HashMap::new();
    for (key, edge, paths) in edges.into_iter().rev() {
        let (open, is_fight) =
            (open.entry(key.clone()).or_default(), matches!(edge.kind, EventKind::Fight | EventKind::FightEnded));
        let paths = Vec::from_iter(paths.into_iter().map(|path| (is_fight, path)));
        let ended = match edge.kind {
            EventKind::Forget => Vec::from_iter(open.drain().map(|(_, place)| place)),
            _ => Vec::from_iter(paths.iter().filter_map(|path| open.remove(path))),
        };
        for place in ended {
            let (_, band, open_paths) = &mut bands[place];
            *open_paths -= 1;
            if *open_paths == 0 {
                band.until = band.until.min(edge.position.at);
            }
        }
        if matches!(edge.kind, EventKind::Hold | EventKind::Fight) {
            let count = paths.into_iter().filter(|path| open.insert(path.clone(), bands.len()).is_none()).count();
            bands.push((key, edge, count));
        }
    }
    bands.into_iter().map(|(key, band, _)| (key, band)).collect()
}

/// With the number of those that are left out. `marks` has the latest first.
fn rows(
    marks: Vec<(ResourceKey, Mark)>,
    bands: Vec<(ResourceKey, Band)>,
    [start, end]: [Time; 2],
) -> (Vec<(ResourceKey, Row)>, usize) {
    let column =
        |mark: &Mark| ((mark.position.at - start).as_seconds_f64() / (end - start).as_seconds_f64() * COLUMNS) as usize;
    let mut rows: BTreeMap<ResourceKey, Row> = BTreeMap::new();
    for (key, mark) in marks {
        let marks = &mut rows.entry(key).or_default().marks;
        let mut in_column = marks.iter_mut().rev().take_while(|later| column(later) == column(&mark));
        match in_column.find(|later| later.writer == mark.writer && later.is_stopped == mark.is_stopped) {
            Some(later) => later.count += 1,
            None => marks.push(mark),
        }
    }
    for (key, band) in bands.into_iter().rev() {
        let bands = &mut rows.entry(key).or_default().bands;
        if bands.len() < MOST_BANDS_OF_A_ROW {
            bands.push(Band { until: band.until.min(end), ..band });
        }
    }
    let latest =
        |row: &Row| row.bands.iter().map(|band| band.until).chain(row.marks.first().map(|mark| mark.position.at)).max();
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_cached_key(|(_, row)| std::cmp::Reverse(latest(row)));
    let omitted = rows.len().saturating_sub(MOST_ROWS);
    rows.truncate(MOST_ROWS);
    rows.sort_by(|(a, _), (b, _)| (&a.kind, &a.name, &a.scope).cmp(&(&b.kind, &b.name, &b.scope)));
    (rows, omitted)
}
