//! Many resources on one axis of time.

use std::collections::HashMap;

use indexmap::IndexSet;
use maud::{Markup, html};
use tonic::Status;

use super::address::{Address, event_url, url};
use super::layout::{self, Palette, seconds};
use super::moment::{self, Moment};
use super::visitor::Visitor;
use crate::proto::{
    EventType, GetTimelineRequest, GetTimelineResponse, Pause, Selector, TimelineBand, TimelineMark, TimelineRow,
    Timestamp,
};
use crate::show;

const SPANS: [(&str, &str); 6] =
    [("", "fit"), ("15m", "15 min"), ("1h", "1 h"), ("6h", "6 h"), ("1d", "1 day"), ("7d", "7 days")];
const MOST_WRITERS_NAMED: usize = 20;
/// Writers take turns in these, so that one's mark does not cover the other's answer.
const LANES: usize = 3;
const ROW_HEIGHT: usize = 30;

struct Drawing<'d> {
    timeline: &'d GetTimelineResponse,
    palette: Palette,
    moment: Moment,
    has_one_scope: bool,
}

pub async fn section(
    visitor: &Visitor,
    selector: &Selector,
    start_time: Option<Timestamp>,
    moment: Moment,
) -> Result<Markup, Status> {
    let request = GetTimelineRequest { selector: Some(selector.clone()), start_time, end_time: moment.timestamp() };
    let timeline = &visitor.history().get_timeline(request).await?.into_inner();
    let drawing = Drawing { timeline, palette: palette(timeline), moment, has_one_scope: selector.scope.is_some() };
    let same_view = |span| {
        let kept = ["kind", "scope", "namespace", "at"].map(|name| (name, visitor.asked(name)));
        url("./", &[&kept[..], &[("span", span)]].concat())
    };
    Ok(html! { section {
        h2 { "What changed " span.count { (show::count(timeline.rows.len() + timeline.omitted_row_count as usize, "resource")) } }
        div.controls {
            nav.spans aria-label="Span of time" { @for (span, label) in SPANS {
                a href=(same_view(span)) aria-current=[(span == visitor.asked("span")).then_some("true")] { (label) }
            } }
            (moment::form(visitor, "./", timeline.end_time.as_ref()))
        }
        @if let Some(since) = &timeline.complete_since_time {
            p.notice { "What happened before " (layout::time(Some(since))) " may be missing: there is too much, or it has been pruned." }
        }
        @if timeline.omitted_row_count > 0 { p.notice { (timeline.omitted_row_count) " more are left out. Narrow the view to see them." } }
        @if timeline.rows.is_empty() && timeline.pauses.is_empty() {
            p { "Nothing, from " (layout::time(timeline.start_time.as_ref())) " to " (layout::time(timeline.end_time.as_ref())) "." }
        } @else {
            (drawing.legend())
            div.timeline {
                (drawing.axis())
                @for pause in &timeline.pauses {
                    @let manager = pause.selector.as_ref().map_or("", |selector| &selector.manager);
                    div.name { "Pause" @if !manager.is_empty() { " of " (manager) } ": " (pause.because) }
                    svg.row height=(ROW_HEIGHT) aria-hidden="true" { (drawing.pause(pause, (0, 1))) }
                }
                @for row in &timeline.rows { (drawing.row(row)) }
            }
        }
    } })
}

/// The busiest writers get the colours, by name, so that these seldom change as the view refreshes.
fn palette(timeline: &GetTimelineResponse) -> Palette {
    let mut counts = HashMap::<&str, i32>::new();
    for mark in timeline.rows.iter().flat_map(|row| &row.marks) {
        *counts.entry(&mark.writer).or_default() += mark.count;
    }
    let mut writers = Vec::from_iter(counts);
    writers.sort_by_key(|(name, count)| (-count, *name));
    let coloured = writers.len().min(layout::COLOURS);
    writers[..coloured].sort();
    Palette(writers.into_iter().map(|(name, _)| name.to_owned()).collect())
}

impl Drawing<'_> {
    /// In percent.
    fn across(&self, time: Option<&Timestamp>) -> f64 {
        let [start, end] = [&self.timeline.start_time, &self.timeline.end_time].map(|time| seconds(time.as_ref()));
        (100.0 * (seconds(time) - start) / (end - start)).clamp(0.0, 100.0)
    }

    fn legend(&self) -> Markup {
        let more = self.palette.0.len().saturating_sub(MOST_WRITERS_NAMED);
        html! { div.legend {
            @for name in self.palette.0.iter().take(MOST_WRITERS_NAMED) { (self.palette.writer(name)) }
            @if more > 0 { span.aside { "and " (more) " more" } }
            @for band in ["fight", "hold", "pause"] { span.key { svg width="22" height="14" { rect class=(band) width="22" height="14" {} } (band) } }
            span.key { svg width="10" height="14" { rect.write.stopped x="2" y="2" width="6" height="10" {} } "stopped" }
        } }
    }

    fn axis(&self) -> Markup {
        let [start, end] = [&self.timeline.start_time, &self.timeline.end_time].map(Option::as_ref);
        let middle = Timestamp { seconds: seconds(start).midpoint(seconds(end)) as i64, nanos: 0 };
        html! { div.axis.aside { (layout::time(start)) span.middle { (layout::time(Some(&middle))) } (layout::time(end)) } }
    }

    /// `strip` is its place among the kinds of band in its row, and their number.
    fn band(&self, class: &str, strip: (usize, usize), [start, end]: [Option<&Timestamp>; 2], title: &str) -> Markup {
        let (from, to) = (self.across(start), end.map_or(100.0, |end| self.across(Some(end))));
        html! { rect class=(class) x=(format!("{from:.2}%")) width=(format!("{:.2}%", (to - from).max(0.4))) y=(ROW_HEIGHT * strip.0 / strip.1) height=(ROW_HEIGHT / strip.1) { title { (title) } } }
    }

    fn pause(&self, pause: &Pause, strip: (usize, usize)) -> Markup {
        let start = pause.start_time.as_ref().or(pause.create_time.as_ref());
        self.band("pause", strip, [start, pause.expire_time.as_ref()], &show::pause(pause))
    }

    fn row(&self, row: &TimelineRow) -> Markup {
        let place = Address::of(&row.resource).at(self.moment);
        let resource = &place.resource;
        let own = Selector {
            kind: resource.kind.clone(),
            scope: Some(resource.scope.clone()),
            name: resource.name.clone(),
            manager: String::new(),
        };
        let mut writers = IndexSet::<&str>::from_iter(row.marks.iter().map(|mark| mark.writer.as_str()));
        writers.sort();
        let pauses = Vec::from_iter(self.timeline.pauses.iter().filter(|pause| show::is_pause_within(pause, &own)));
        let class_of = |band: &TimelineBand| if band.r#type() == EventType::Fight { "fight" } else { "hold" };
        let mut kinds =
            IndexSet::<&str>::from_iter(row.bands.iter().map(class_of).chain(pauses.first().map(|_| "pause")));
        kinds.sort();
        let strip = |class: &str| (kinds.get_index_of(class).unwrap_or(0), kinds.len());
        html! {
            div.name {
                a href=(place.url("resource", &[])) { (resource.name) }
                " " span.aside { (resource.kind) @if !resource.scope.is_empty() && !self.has_one_scope { " in " (resource.scope) } }
            }
            // The resource's own view has the same in words.
            svg.row height=(ROW_HEIGHT) aria-hidden="true" {
                @for pause in &pauses { (self.pause(pause, strip("pause"))) }
                @for band in &row.bands { a href=(event_url(&band.event_id, band.start_time.as_ref(), "")) tabindex="-1" {
                    (self.band(class_of(band), strip(class_of(band)), [band.start_time.as_ref(), band.end_time.as_ref()], &band.summary))
                } }
                @for mark in row.marks.iter().rev() {
                    (self.mark(mark, writers.get_index_of(mark.writer.as_str()).unwrap_or(0) % LANES, writers.len().min(LANES)))
                }
            }
        }
    }

    fn mark(&self, mark: &TimelineMark, lane: usize, lanes: usize) -> Markup {
        let height = (ROW_HEIGHT - 6) / lanes;
        let (did, stopped) = if mark.stopped { ("was kept from", " stopped") } else { ("wrote", "") };
        html! { a href=(event_url(&mark.event_id, mark.time.as_ref(), "")) tabindex="-1" {
            title {
                (show::writer(&mark.writer)) " " (did) " " (crate::engine::name_or_resource(&mark.path))
                " at " (layout::time_text(mark.time.as_ref()))
                @if mark.count > 1 { ", the last of " (mark.count) " writes" }
            }
            rect class={ "write " (self.palette.class(&mark.writer)) (stopped) }
                x=(format!("{:.2}%", self.across(mark.time.as_ref()))) y=(3 + lane * height) width="6" height=(height) {}
        } }
    }
}
