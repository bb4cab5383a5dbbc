//! Moments, which the engine is told and never reads.

use chrono::SecondsFormat;

pub type Time = chrono::DateTime<chrono::Utc>;

/// The end of a pause that has none.
pub const FOREVER: Time = Time::MAX_UTC;

pub fn format_time(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}
