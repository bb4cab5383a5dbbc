//! What there is to say about one field of a blame.

use super::{owners, reason_name, time, value};
use crate::proto::FieldOwnership;
use fieldwarden_core::document::Path;

/// Whether someone does not have what they want of it, or it is fought over or being written.
pub fn is_troubled(field: &FieldOwnership) -> bool {
    field.wishes.iter().any(|wish| wish.unmet_reason != 0 || wish.fight_expire_time.is_some())
        || !field.writes.is_empty()
}

/// Its owners or, if it has none, who declares it or last wrote it.
pub fn owner_labels(field: &FieldOwnership) -> Vec<String> {
    match () {
        () if !field.owners.is_empty() => owners(&field.owners),
        () if !field.wishes.is_empty() => {
            field.wishes.iter().map(|wish| format!("{} (declares)", wish.manager)).collect()
        }
        () if !field.writer.is_empty() => vec![format!("{} (wrote)", field.writer)],
        () => Vec::new(),
    }
}

/// The parts of a path, which make it up again when they are joined.
pub fn steps(path: &str) -> Vec<&str> {
    let Ok(parsed) = path.parse::<Path>() else { return vec![path] };
    let ends = (0..=parsed.segments().len()).map(|length| parsed.prefix(length).to_string().len());
    Vec::from_iter(ends).windows(2).map(|pair| path.get(pair[0]..pair[1])).collect::<Option<_>>().unwrap_or(vec![path])
}

/// All about a field that its value and its owner do not say.
pub fn notes(field: &FieldOwnership) -> Vec<String> {
    let is_owner = |name: &str| {
        owner_labels(field).iter().any(|label| label.rsplit_once(" (").is_some_and(|(own, _)| own == name))
    };
    let mut notes = Vec::new();
    if !field.writer.is_empty() && !is_owner(&field.writer) {
        notes.push(format!("last written by {}", field.writer));
    }
    for wish in &field.wishes {
        let wants = if wish.value_json.is_empty() {
            "has dropped it".to_owned()
        } else {
            format!("wants {}", value(&wish.value_json))
        };
        let rule = if wish.rule.is_empty() { String::new() } else { format!(" (rule {})", wish.rule) };
        if wish.unmet_reason != 0 {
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
