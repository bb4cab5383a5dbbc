//! An event in a person's words.

use fieldwarden_core::engine::{name_or_resource, name_some};

use crate::proto::{Event, EventType, FieldChange, Reason};

/// Whether its changes were made at the target.
pub fn is_write(event: &Event) -> bool {
    match event.r#type() {
        EventType::OutsideChange | EventType::Landed => true,
        EventType::Confirmation => event.summary.starts_with("APPLIED"),
        _ => false,
    }
}

/// Whether its changes have a field's values, written or only wanted.
pub fn is_about_values(event: &Event) -> bool {
    is_write(event) || matches!(event.r#type(), EventType::Decision | EventType::Stopped)
}

/// Whether a decision has put the change into its patch.
pub fn is_sent(change: &FieldChange) -> bool {
    use Reason::{Adjusted, Changed, Clamped, Created, DriftReverted, Dropped, MustBeAbsent, Pruned, Restored, Taken};
    [Created, Changed, DriftReverted, Taken, Clamped, Adjusted, Dropped, Restored, MustBeAbsent, Pruned]
        .contains(&change.reason())
}

pub fn who(event: &Event) -> String {
    match (event.manager.as_str(), event.user.as_str()) {
        (name, "") => name.to_owned(),
        ("", user) => format!("({user})"),
        (manager, user) => format!("{manager} ({user})"),
    }
}

/// What a write did to the resource itself, if `change` is about that.
pub fn what_of_resource(change: &FieldChange) -> Option<&'static str> {
    match (change.path.as_str(), change.before_json.as_str(), change.after_json.as_str()) {
        ("", "", "{}") => Some("created the resource"),
        _ if is_deletion(change) => Some("deleted the resource"),
        _ => None,
    }
}

pub fn is_deletion(change: &FieldChange) -> bool {
    change.path.is_empty() && !change.before_json.is_empty() && change.after_json.is_empty()
}

/// The words of a decision's or a confirmation's summary.
pub fn without_outcome(summary: &str) -> &str {
    summary.split_once(": ").map_or(summary, |(_, words)| words)
}

/// Its summary, unless that was made for a log.
pub fn sentence(event: &Event) -> String {
    let (manager, words) = (&event.manager, without_outcome(&event.summary));
    match event.r#type() {
        EventType::Decision if event.summary.starts_with("CREATE") => format!("{manager} may create the resource"),
        EventType::Decision if event.summary.starts_with("DELETE") => format!("{manager} may delete the resource"),
        EventType::Decision => {
            let decided = event.changes.iter().filter(|change| change.reason() != Reason::Unspecified);
            let (sent, kept): (Vec<_>, Vec<_>) = decided.partition(|change| is_sent(change));
            match (names(&sent), names(&kept)) {
                (Some(sent), Some(kept)) => format!("{manager} may change {sent}, but not {kept}"),
                (Some(sent), None) => format!("{manager} may change {sent}"),
                (None, Some(_)) if kept.iter().all(|change| change.reason() == Reason::Released) => {
                    format!("{manager} lets go of {}", names(&kept).unwrap_or_default())
                }
                (None, Some(kept)) => format!("{manager} may not change {kept}"),
                (None, None) => format!("{manager} has nothing to change"),
            }
        }
        EventType::Landed | EventType::Confirmation if is_write(event) => {
            let changed = || names(&Vec::from_iter(&event.changes)).map(|names| format!("changed {names}"));
            let did = event.changes.iter().find_map(what_of_resource).map(str::to_owned).or_else(changed);
            format!("{manager} {}", did.as_deref().unwrap_or("finished its write"))
        }
        EventType::Confirmation => format!("{manager} says that {words}"),
        _ => event.summary.clone(),
    }
}

fn names(changes: &[&FieldChange]) -> Option<String> {
    (!changes.is_empty()).then(|| name_some(changes.iter().map(|change| name_or_resource(&change.path))))
}
