//! How the API's values read to a person, in a terminal or on the web page.

mod agents;
mod fields;

pub use agents::{blind_spots, gate, scope, watched};
pub use fields::{is_troubled, last_write, notes, owner_labels, steps};

use chrono::{DateTime, NaiveDate, NaiveDateTime, SecondsFormat, TimeDelta, Utc};

use crate::proto;
use crate::wire::request::timestamp_to_time;
use fieldwarden_core::document::{duration, shell_word};

const LONGEST_VALUE_SHOWN: usize = 60;

/// A time with no zone is in UTC, like all that is printed.
pub fn parse_time(text: &str) -> Result<proto::Timestamp, String> {
    let text = text.trim();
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

/// JSON text, cut short for a table.
pub fn value(json: &str) -> String {
    match json.char_indices().nth(LONGEST_VALUE_SHOWN) {
        _ if json.is_empty() => "(none)".to_owned(),
        Some((end, _)) => format!("{}…", &json[..end]),
        None => json.to_owned(),
    }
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
