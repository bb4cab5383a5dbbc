//! How the API's values read to a person, in a terminal or on the web page.

mod agents;
mod events;
mod fields;
mod obstacles;
mod values;

pub use agents::{blind_spots, gate, scope, watched};
pub use events::{is_about_values, is_deletion, is_sent, is_write, sentence, what_of_resource, who, without_outcome};
pub use fields::{field_value, is_troubled, last_write, notes, owner_labels, steps};
pub use obstacles::{block_end, hold, is_pause_within, pause};
pub use values::{DiffLine, diff, is_cut, is_long, uncut, value, values_apart, whole};

use chrono::{DateTime, NaiveDate, NaiveDateTime, SecondsFormat, TimeDelta, Utc};

use crate::proto;
use crate::wire::request::timestamp_to_time;
use fieldwarden_core::document::{duration, shell_word};

/// A time with no zone is in UTC, like all that is printed.
pub fn parse_time(text: &str) -> Result<proto::Timestamp, String> {
    let text = text.trim().trim_end_matches("UTC").trim_end();
    let ago = || {
        duration::parse(text.trim_end_matches("ago").trim().trim_start_matches('-')).map(|length| Utc::now() - length)
    };
    let zoneless = ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M"];
    let time = DateTime::parse_from_rfc3339(text).ok().map(|time| time.to_utc());
    let time = time
        .or_else(|| {
            zoneless
                .iter()
                .find_map(|format| NaiveDateTime::parse_from_str(text, format).ok())
                .map(|time| time.and_utc())
        })
        .or_else(|| Some(NaiveDate::parse_from_str(text, "%Y-%m-%d").ok()?.and_hms_opt(0, 0, 0)?.and_utc()))
        .or_else(ago);
    time.map(Into::into).ok_or_else(|| {
        "expected a time such as 2030-01-07T12:00:00Z, a date such as 2030-01-07 (UTC), or how long ago, such as 2h"
            .to_owned()
    })
}

pub fn reason_name(reason: proto::Reason) -> String {
    reason.as_str_name().trim_start_matches("REASON_").to_owned()
}

pub fn event_type_name(kind: proto::EventType) -> String {
    kind.as_str_name().trim_start_matches("EVENT_TYPE_").replace("UNSPECIFIED", "UNKNOWN")
}

pub fn time(timestamp: Option<&proto::Timestamp>) -> String {
    timestamp
        .and_then(timestamp_to_time)
        .map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true))
        .unwrap_or_default()
}

pub fn resource_name(resource: Option<&proto::ResourceRef>) -> String {
    let Some(proto::ResourceRef { kind, name, scope }) = resource else { return String::new() };
    let scope = if scope.is_empty() { String::new() } else { format!(" in {scope}") };
    format!("{kind} {name}{scope}").trim().to_owned()
}

pub fn path(path: &str) -> &str {
    if path.is_empty() { "(the resource)" } else { path }
}

pub fn owners(owners: &[proto::Owner]) -> Vec<String> {
    let basis = |owner: &proto::Owner| owner.basis().as_str_name().trim_start_matches("OWNER_BASIS_").to_lowercase();
    owners.iter().map(|owner| format!("{} ({})", owner.name, basis(owner))).collect()
}

pub fn writer(name: &str) -> &str {
    if name.is_empty() { "(unknown)" } else { name }
}

pub fn other_name(holder: &str, user: &str) -> String {
    format!(
        "the cluster knows {holder} as {user}, whom this hold locks out; lift it, and hold --as {}",
        shell_word(user)
    )
}

pub fn fight_state(fight: &proto::Fight) -> &'static str {
    match fight.state() {
        proto::FightState::GoingOn | proto::FightState::Unspecified => "going on",
        proto::FightState::HeldOff => "held off",
        proto::FightState::Over => "over",
    }
}

/// Each side's value, with the place where they differ.
pub fn fight_values(fight: &proto::Fight) -> Vec<String> {
    values_apart(&Vec::from_iter(fight.sides.iter().map(|side| side.value_json.as_str())))
}

/// The command that applies the exception of `remedy`, if it has one that is not in force yet.
pub fn cure_command(resource: Option<&proto::ResourceRef>, remedy: &proto::Remedy) -> Option<String> {
    let resource = resource.filter(|_| !remedy.in_force && !remedy.policy_text.is_empty())?;
    let [kind, name, scope, winner] =
        [&*resource.kind, &resource.name, &resource.scope, writer(&remedy.winner)].map(shell_word);
    let scope = if resource.scope.is_empty() { String::new() } else { format!(" --scope {scope}") };
    Some(format!("fieldwarden fights {kind} {name}{scope} --winner {winner} | fieldwarden policy apply -"))
}

/// Such as `1 resource` or `2 resources`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn parse_duration(text: &str) -> Result<proto::Duration, String> {
    let length = duration::parse(text.trim())
        .filter(|length| *length > TimeDelta::zero())
        .ok_or("expected a duration such as 90s, 30m, 2h or 7d")?;
    Ok(proto::Duration { seconds: length.num_seconds(), nanos: length.subsec_nanos() })
}
