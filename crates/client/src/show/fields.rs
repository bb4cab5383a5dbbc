//! What there is to say about one field of a blame.

use super::{owners, reason_name, time, value, values_apart, writer};
use crate::proto::FieldOwnership;
use fieldwarden_core::document::Path;

/// Whether someone does not have what they want of it, or it is fought over or being written.
pub fn is_troubled(field: &FieldOwnership) -> bool {
    field.wishes.iter().any(|wish| wish.unmet_reason != 0 || wish.fight_expire_time.is_some())
        || !field.writes.is_empty()
}

/// Its value, with the place where it differs from what someone wants.
pub fn field_value(field: &FieldOwnership) -> String {
    let wishes = field.wishes.iter().map(|wish| wish.value_json.as_str());
    values_apart(&Vec::from_iter([field.value_json.as_str()].into_iter().chain(wishes))).swap_remove(0)
}

/// Its owners or, if it has none, who declares it or last wrote it.
pub fn owner_labels(field: &FieldOwnership) -> Vec<String> {
    let declarers = || field.wishes.iter().filter(|wish| wish.kept_since_time.is_none());
    match () {
        () if !field.owners.is_empty() => owners(&field.owners),
        () if declarers().next().is_some() => declarers().map(|wish| format!("{} (declares)", wish.manager)).collect(),

        () => Vec::new(),
    }
}

/// The parts of a path, which make it up again when they are joined.
pub fn steps(path: &str) -> Vec<&str> {
    let Ok(parsed) = path.parse::<Path>() else { return vec![path] };
    let ends = (0..=parsed.segments().len()).map(|length| parsed.prefix(length).to_string().len());
    Vec::from_iter(ends).windows(2).map(|pair| path.get(pair[0]..pair[1])).collect::<Option<_>>().unwrap_or(vec![path])
}

/// Who made it and when, as far as that is known.
pub fn last_write(field: &FieldOwnership) -> String {
    let who = match (field.user.as_str(), field.writer.as_str()) {
        ("", name) | (name, "") => writer(name).to_owned(),
        (user, writer) => format!("{user}, through {writer},"),
    };
    match &field.write_time {
        Some(at) => format!("{who} at {}", time(Some(at))),
        None => who.trim_end_matches(',').to_owned(),
    }
}

/// Whether its last writer is not among its owners, or has only written it.
fn has_other_writer(field: &FieldOwnership) -> bool {
    let is_owner = field.owners.iter().any(|owner| owner.name == field.writer)
        || (field.owners.is_empty() && field.wishes.iter().any(|wish| wish.manager == field.writer));
    !is_owner && (!field.writer.is_empty() || field.write_time.is_some())
}

/// All about a field that its value and its owner do not say.
pub fn notes(field: &FieldOwnership) -> Vec<String> {
    let mut notes = Vec::new();
    if has_other_writer(field) || !field.user.is_empty() {
        notes.push(format!("last written by {}", last_write(field)));
    }
    for wish in &field.wishes {
        let wants = if wish.value_json.is_empty() {
            "has dropped it".to_owned()
        } else {
            format!("wants {}", values_apart(&[&wish.value_json, &field.value_json])[0])
        };
        let rule = if wish.rule.is_empty() { String::new() } else { format!(" (rule {})", wish.rule) };
        if wish.kept_since_time.is_some() {
            let (since, reason) = (time(wish.kept_since_time.as_ref()), reason_name(wish.unmet_reason()));
            let wants = if wish.value_json.is_empty() { "wants it gone" } else { &wants };
            notes.push(format!("{} {wants}, and has been kept from it since {since}: {reason}{rule}", wish.manager));
        } else if wish.unmet_reason != 0 {
            notes.push(format!("{} {wants}: {}{rule}", wish.manager, reason_name(wish.unmet_reason())));
        } else if wish.value_json != field.value_json {
            notes.push(format!("{} {wants}", wish.manager));
        }
        notes.extend(
            (!wish.annotation.is_empty())
                .then(|| format!("{} takes it from the annotation {}", wish.manager, wish.annotation)),
        );
        notes.extend(wish.fight_expire_time.map(|_| format!("FIGHT: {} keeps setting it back", wish.manager)));
    }
    notes.extend(field.writes.iter().map(|write| {
        let what = if write.value_json.is_empty() {
            "removal".to_owned()
        } else {
            format!("write of {}", value(&write.value_json))
        };
        let state = if write.expire_time.is_some() { "in flight" } else { "unconfirmed" };
        format!("{what} by {} is {state} since {}", write.manager, time(write.create_time.as_ref()))
    }));
    notes
}
