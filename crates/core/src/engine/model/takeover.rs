//! A claim that `force` or `precedence` takes is only lent until the taker's value has landed.

use std::cell::LazyCell;

use foldhash::HashMap;

use super::entry::{Claim, Entry};
use super::field::Field;
use super::value::FieldValue;
use crate::document::Text;

/// What each lent claim in `fields` has become, where that is known by now: the field's place in `fields`, whose
/// claim it was, and what it is.
pub fn resolved_takeovers<'f>(fields: impl Iterator<Item = (usize, &'f Field)> + Clone) -> Vec<(usize, Text, Claim)> {
    let by_path = LazyCell::new(|| HashMap::from_iter(fields.clone().map(|(_, field)| (&field.path, field))));
    let mut resolved = Vec::new();
    for (place, field) in fields.clone() {
        for (entry, takeover) in field.entries.iter().filter_map(|entry| Some((entry, entry.claim().takeover()?))) {
            let written = takeover.at.as_ref().map_or(Some(field), |path| by_path.get(path).copied());
            let is_free = field
                .holders()
                .all(|holder| agree(holder, entry) || (takeover.was_disputed && *holder.claim() == Claim::Disputed));
            let claim = match written.map_or(Progress::Failed, |written| progress(written, &takeover.taker)) {
                Progress::UnderWay => continue,
                Progress::Failed if is_free => {
                    if takeover.was_disputed {
                        Claim::Disputed
                    } else {
                        Claim::Held
                    }
                }
                Progress::Failed => Claim::None,
                Progress::Landed => {
                    // The holders that were not taken from agree with the taker, so any dispute is over.
                    let left =
                        field.holders().filter(|holder| takeover.at.is_none() && *holder.claim() == Claim::Disputed);
                    resolved.extend(left.map(|holder| (place, holder.manager.clone(), Claim::Held)));
                    Claim::None
                }
            };
            resolved.push((place, entry.manager.clone(), claim));
        }
    }
    resolved
}

enum Progress {
    UnderWay,
    Landed,
    /// The write failed or was ignored, or the taker no longer wants the field.
    Failed,
}

fn progress(written: &Field, taker: &str) -> Progress {
    let Some(entry) = written.entry(taker) else { return Progress::Failed };
    let is_open = written.writes.iter().any(|write| write.is_open_wish_of(taker));
    match entry.claim() {
        Claim::None | Claim::Disputed => Progress::Failed,
        Claim::Held | Claim::LostTo(_) if !is_open && entry.last_applied() == entry.declared() => Progress::Landed,
        Claim::Held | Claim::LostTo(_) => Progress::UnderWay,
    }
}

/// Whether two orders conflict is for their holders' next proposals to say.
fn agree(a: &Entry, b: &Entry) -> bool {
    a.declared() == b.declared()
        || matches!((a.declared(), b.declared()), (Some(FieldValue::Order(_)), Some(FieldValue::Order(_))))
}
