//! The timeline.

use crate::broker::{Band, Broker, Mark, Timeline};
use crate::engine::name_some;
use crate::grpc::access::Caller;
use crate::grpc::present::{self, timestamp};
use crate::grpc::request::{self, Checked};
use crate::proto::{GetTimelineRequest, GetTimelineResponse, TimelineBand, TimelineMark, TimelineRow};

pub(super) async fn get(broker: &Broker, caller: &Caller, request: GetTimelineRequest) -> Checked<GetTimelineResponse> {
    let selector = request::selector(request.selector.as_ref())?;
    let reads = caller.reads_some(&selector.kind, selector.scope.as_deref(), &selector.name)?;
    let span = [
        request::time("start_time", request.start_time.as_ref())?,
        request::time("end_time", request.end_time.as_ref())?,
    ];
    let Timeline { start, end, rows, pauses, omitted_rows, complete_since } =
        broker.timeline((selector, reads), span).await?;
    let all = omitted_rows + rows.len();
    let rows = rows.into_iter().map(|(key, row)| TimelineRow {
        resource: Some(present::resource(&key)),
        marks: row.marks.into_iter().map(mark).collect(),
        bands: row.bands.into_iter().map(band).collect(),
    });
    let rows = present::fitting(rows, present::LIST_BYTES);
    Ok(GetTimelineResponse {
        start_time: Some(timestamp(start)),
        end_time: Some(timestamp(end)),
        pauses: pauses.iter().map(present::pause).collect(),
        omitted_row_count: (all - rows.len()) as i32,
        complete_since_time: complete_since.map(timestamp),
        rows,
    })
}

fn mark(Mark { position, writer, path, is_stopped, count }: Mark) -> TimelineMark {
    TimelineMark {
        event_id: position.id(),
        time: Some(timestamp(position.at)),
        writer: writer.to_string(),
        // This cuts a long one short.
        path: name_some([path.to_string()].iter()),
        count: count as i32,
        stopped: is_stopped,
    }
}

fn band(Band { kind, position, until, summary }: Band) -> TimelineBand {
    TimelineBand {
        r#type: present::event_type(kind),
        start_time: Some(timestamp(position.at)),
        end_time: Some(timestamp(until)),
        event_id: position.id(),
        summary,
    }
}
