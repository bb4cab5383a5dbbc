//! Joins a subtree into the one value that the policy now takes it for.

use super::{Reshaper, Stored};
use crate::document::{Segment, Text, Value};
use crate::engine::model::{
    Applied, Claim, Entry, Field, FieldValue, Footprint, Original, Purpose, Reason, Rewrite, Stance, Takeover,
    UNKNOWN_SECRET, Write,
};
use crate::engine::tree::SiteId;

/// Picks one of an entry's values.
pub type Aspect = fn(&Entry) -> Option<&FieldValue>;

/// A digest was met, from which no document can be made.
pub struct Sealed;

impl Stored {
    /// One record for all of this, which keeps the claims and knows no value.
    pub fn sealed(&self) -> Field {
        Field {
            entries: self.managers().iter().filter_map(|manager| sealed_entry(self, manager)).collect(),
            ..Field::default()
        }
    }

    /// The document that one aspect of `manager`'s entries makes, at a place named `segment`.
    pub fn document(&self, segment: &Segment, manager: &str, aspect: Aspect) -> Result<Option<Value>, Sealed> {
        let own = self.field.entry(manager).and_then(aspect);
        let mut named = self.items_of(manager);
        if let Some(FieldValue::Order(order)) = own {
            named.sort_by_key(|(segment, ..)| order.iter().position(|item| item == *segment).unwrap_or(usize::MAX));
        }
        let mut items = Vec::new();
        for (segment, item, _) in named {
            items.extend(item.document(segment, manager, aspect)?);
        }
        let mut members = Vec::new();
        for (key, segment, member) in
            self.below.iter().filter_map(|(segment, member)| Some((segment.key()?, segment, member)))
        {
            members.extend(member.document(segment, manager, aspect)?.map(|value| (key.clone(), value)));
        }
        Ok(match own {
            Some(FieldValue::Value(value)) => Some(value.clone()),
            Some(FieldValue::Secret(_)) => return Err(Sealed),
            Some(FieldValue::Order(_) | FieldValue::EmptyList) => Some(Value::list(items)),
            _ if !items.is_empty() => Some(Value::list(items)),
            None if members.is_empty() => None,
            _ => {
                let keys = if let (Segment::Item { selector, .. }, None) = (segment, &self.recipe) {
                    selector.to_item()
                } else {
                    Value::Null
                };
                members.extend(
                    keys.as_object()
                        .into_iter()
                        .flat_map(|keys| keys.iter())
                        .map(|(key, value)| (key.clone(), value.clone())),
                );
                Some(Value::object(members))
            }
        })
    }
}

impl Reshaper<'_> {
    pub fn join(&mut self, stored: &Stored, id: SiteId) -> Stored {
        // What is left behind in the joining may be secret now.
        self.has_bare_secrets |= self.tree.policy.conceals();
        let mut field = Field::default();
        for manager in stored.managers() {
            match self.joined_entry(stored, id, &manager) {
                Ok(entry) => {
                    field.writes.extend(joined_write(stored, &manager, entry.as_ref()));
                    field.seen = field.seen.take().or(entry.as_ref().and_then(|entry| entry.footprint.left.clone()));
                    field.entries.extend(entry);
                }
                Err(Sealed) => field.entries.extend(sealed_entry(stored, &manager)),
            }
        }
        Stored { field, ..Stored::default() }
    }

    fn joined_entry(&self, stored: &Stored, id: SiteId, manager: &str) -> Result<Option<Entry>, Sealed> {
        let document =
            |aspect: Aspect| Ok(stored.document(&self.tree[id].segment, manager, aspect)?.map(FieldValue::Value));
        let entries: Vec<_> = stored.fields().into_iter().filter_map(|field| field.entry(manager)).collect();
        let Some(first) = entries.first() else { return Ok(None) };
        let declared = document(Entry::declared)?;
        // What is declared and was never to be sent is part of the one value all the same.
        let last_applied =
            document(|entry| entry.last_applied().or(entry.declared().filter(|_| is_never_sent(entry))))?;
        let left = document(|entry| entry.footprint.left.as_ref())?;
        let is_rewritten = entries.iter().any(|entry| entry.footprint.rewrite.is_some());
        let rewrite = last_applied.clone().filter(|_| is_rewritten).map(|sent| Rewrite {
            sent,
            form: left.clone(),
            was_ignored: false,
        });
        let claim = claim_to_whole(&entries);
        let was_written = entries.iter().any(|entry| entry.footprint.original != Original::NeverWritten);
        let original: Aspect = |entry| match &entry.footprint.original {
            Original::Was(value) => value.as_ref(),
            Original::NeverWritten => entry.footprint.left.as_ref(),
        };
        let original = if was_written { Original::Was(document(original)?) } else { Original::NeverWritten };
        let adopting = entries.iter().find(|entry| entry.applied == Applied::Adoptable).unwrap_or(first);
        Ok(Some(Entry {
            position: stored.field.entry(manager).map_or(0, |entry| entry.position),
            applied: adopting
                .applied
                .reshaped(last_applied.or_else(|| declared.clone().filter(|_| stored.below.is_empty()))),
            stance: Stance::reshaped(declared, claim, entries.iter().any(|entry| entry.is_dropping())),
            footprint: Footprint { left, original, rewrite },
            standing: first.standing.clone(),
            ..Entry::new(&first.manager, first.since)
        }))
    }
}

/// A claim on any part keeps others off the whole. So does one that was taken by a write that may still fail.
fn claim_to_whole(entries: &[&Entry]) -> Claim {
    let lent = entries.iter().find_map(|entry| entry.claim().takeover());
    let lent = lent.map(|takeover| Claim::LostTo(Box::new(Takeover { at: None, ..takeover.clone() })));
    entries.iter().any(|entry| entry.has_claim()).then_some(Claim::Held).or(lent).unwrap_or(Claim::None)
}

/// Keeps the claim on a joined value that is unknown until its manager declares it again.
fn sealed_entry(stored: &Stored, manager: &Text) -> Option<Entry> {
    let entries: Vec<_> = stored.fields().into_iter().filter_map(|field| field.entry(manager)).collect();
    let declaring = entries.iter().find(|entry| entry.declared().is_some())?;
    let stance = Stance::Declares(UNKNOWN_SECRET, claim_to_whole(&entries));
    Some(Entry { stance, applied: Applied::Unknown, ..Entry::new(manager, declaring.since) })
}

fn is_never_sent(entry: &Entry) -> bool {
    entry.declared() == Some(&FieldValue::EmptyList)
        || matches!(entry.standing.unmet, Some(Reason::NeverSent | Reason::MustBeAbsent))
}

/// An unfinished write to any part becomes one of all that the manager declares.
fn joined_write(stored: &Stored, manager: &str, entry: Option<&Entry>) -> Option<Write> {
    let is_own = |write: &&Write| write.is_open_wish_of(manager);
    let write = stored.fields().into_iter().flat_map(|field| &field.writes).find(is_own)?;
    let (value, before) = (entry?.declared().cloned(), entry?.footprint.left.clone());
    Some(Write {
        purpose: value.clone().map_or(Purpose::Drop, Purpose::Declared),
        value,
        before,
        earlier: Vec::new(),
        cancels: None,
        place: None,
        is_revert: false,
        ..write.clone()
    })
}
