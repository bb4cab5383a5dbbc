//! Tells a resource from whatever else a write may return, such as an operation or a status.

use uuid::Uuid;

use crate::document::{Path, Segment, Value};
use crate::engine::model::{Field, State};

/// The keys by which the operations of Google Cloud, Azure and EKS are known.
const MARKS_OF_AN_OPERATION: [&[&str]; 5] =
    [&["operationType"], &["name", "done"], &["status", "startTime"], &["update"], &["status", "params"]];
/// Operations have these too, so they prove nothing.
const COMMON_KEYS: [&str; 8] = ["apiVersion", "id", "kind", "name", "region", "selfLink", "status", "zone"];

/// Whether `live`, which came with the confirmation of `patch`, may say how the target stored it. A wrong "no" costs at
/// most one more write, as the next read brings what is known up to date. A wrong "yes" could withhold a field for good.
pub fn could_be_the_resource(live: &Value, state: &State, patch: Uuid) -> bool {
    let (mut written, mut others) = (Count::default(), Count::default());
    for field in state.fields.iter().filter(|field| !field.path.is_root()) {
        match field.writes.iter().find(|write| write.is_part_of(patch)) {
            Some(write) if write.value.is_some() => written.add(live, field),
            None if field.seen.is_some() && !keys(&field.path).next().is_some_and(|key| COMMON_KEYS.contains(&key)) => {
                others.add(live, field)
            }
            Some(_) | None => {}
        }
    }
    let is_creation = state.writes_of_resource().iter().any(|write| write.is_part_of(patch));
    let is_another_document = match is_creation {
        true => written.lacks_most() && written.absent > 1,
        false => written.present == 0 && others.lacks_most(),
    };
    !(is_another_document || (written.absent > 0 && others.present <= others.absent && is_an_operation(live, state)))
}

fn is_an_operation(live: &Value, state: &State) -> bool {
    let kind = live.get("kind").and_then(Value::as_str).unwrap_or_default();
    let is_own = |key: &&str| state.fields.iter().any(|field| keys(&field.path).next() == Some(*key));
    let has = |marks: &&[&str]| marks.iter().all(|key| live.get(key).is_some()) && !marks.iter().all(is_own);
    kind == "Status" || kind.ends_with("#operation") || MARKS_OF_AN_OPERATION.iter().any(has)
}

/// As far as the first list.
fn keys(path: &Path) -> impl Iterator<Item = &str> {
    path.segments().iter().map_while(Segment::key).map(|key| &**key)
}

#[derive(Default)]
struct Count {
    present: usize,
    absent: usize,
}

impl Count {
    fn add(&mut self, live: &Value, field: &Field) {
        // A text may have fields of its own, so anything but an object ends the way.
        let reached = keys(&field.path)
            .try_fold(live, |value, key| if value.as_object().is_some() { value.get(key) } else { Some(value) });
        *if reached.is_some() { &mut self.present } else { &mut self.absent } += 1;
    }

    fn lacks_most(&self) -> bool {
        self.absent > self.present
    }
}
