//! Between the engine's types and the stored ones.

use std::sync::Arc;

use chrono::DateTime;

use super::{Decoded, Entry, Field, Head, Hold, Manager, Override, Patch, Refusal, StoredPurpose, StoredStage, Write};
use crate::document::{Path, Value};
use crate::engine::{self, FieldValue, Purpose, Rewrite, Stage, Standing, Time};
use crate::format::{FormatError, value};

fn time(microseconds: i64) -> Decoded<Time> {
    DateTime::from_timestamp_micros(microseconds).ok_or(FormatError::Damaged)
}

fn path(text: &str) -> Decoded<Path> {
    if text.is_empty() { Ok(Path::default()) } else { text.parse().map_err(|_| FormatError::Damaged) }
}

fn required(stored: Value) -> Decoded<FieldValue> {
    value::decode(stored)?.ok_or(FormatError::Damaged)
}

impl From<&engine::Head> for Head {
    fn from(head: &engine::Head) -> Self {
        let in_force = |o: &engine::OverrideInForce| Override {
            name: o.name.clone(),
            annotation: o.annotation.clone(),
            path: o.path.as_ref().map(Path::to_string),
            value: o.value.clone(),
        };
        let manager = |m: &engine::Manager| Manager {
            name: m.name.clone(),
            adopted: m.has_adopted,
            generations: m.generations.clone(),
            overrides: m.overrides.iter().map(in_force).collect(),
        };
        let hold = |hold: &engine::Hold| Hold {
            holder: hold.holder.clone(),
            paths: hold.paths.iter().map(ToString::to_string).collect(),
            because: hold.because.clone(),
            since: hold.since.timestamp_micros(),
            until: hold.until.timestamp_micros(),
        };
        let refusal = |r: &engine::Refusal| Refusal {
            manager: r.manager.clone(),
            edit: r.is_edit,
            summary: r.summary.clone(),
            fingerprint: r.fingerprint.clone(),
            since: r.since.timestamp_micros(),
        };
        Self {
            layout: head.layout.clone(),
            key_id: head.digest_key_id,
            recoveries: head.recoveries,
            uid: head.uid.clone(),
            replaced_uid: head.replaced_uid.clone(),
            managers: head.managers.iter().map(manager).collect(),
            holds: head.holds.iter().map(hold).collect(),
            patches: head
                .patches
                .iter()
                .map(|p| Patch { id: p.id, manager: p.manager.clone(), writes: p.writes, accepted: p.is_accepted })
                .collect(),
            refusals: head.refusals.iter().map(refusal).collect(),
        }
    }
}

impl Head {
    pub(super) fn decode(self) -> Decoded<engine::Head> {
        let in_force = |o: Override| {
            Ok(engine::OverrideInForce {
                name: o.name,
                annotation: o.annotation,
                path: o.path.as_deref().map(path).transpose()?,
                value: o.value,
            })
        };
        let manager = |m: Manager| {
            Ok(engine::Manager {
                name: m.name,
                has_adopted: m.adopted,
                generations: m.generations,
                overrides: m.overrides.into_iter().map(in_force).collect::<Decoded<_>>()?,
            })
        };
        let hold = |hold: Hold| {
            let paths =
                hold.paths.iter().map(|path| path.parse().map_err(|_| FormatError::Damaged)).collect::<Decoded<_>>()?;
            Ok(engine::Hold {
                holder: hold.holder,
                paths,
                because: hold.because,
                since: time(hold.since)?,
                until: time(hold.until)?,
            })
        };
        let refusal = |r: Refusal| {
            Ok(engine::Refusal {
                manager: r.manager,
                is_edit: r.edit,
                summary: r.summary,
                fingerprint: r.fingerprint,
                since: time(r.since)?,
            })
        };
        Ok(engine::Head {
            layout: self.layout,
            digest_key_id: self.key_id,
            recoveries: self.recoveries,
            uid: self.uid,
            replaced_uid: self.replaced_uid,
            managers: self.managers.into_iter().map(manager).collect::<Decoded<_>>()?,
            holds: self.holds.into_iter().map(hold).collect::<Decoded<_>>()?,
            patches: self
                .patches
                .into_iter()
                .map(|p| engine::OpenPatch { id: p.id, manager: p.manager, writes: p.writes, is_accepted: p.accepted })
                .collect(),
            refusals: self.refusals.into_iter().map(refusal).collect::<Decoded<_>>()?,
        })
    }
}

impl From<&engine::Field> for Field {
    fn from(field: &engine::Field) -> Self {
        Self {
            path: field.path.to_string(),
            seen: value::encode(field.seen.as_ref()),
            writer: field.writer.clone(),
            hold: None,
            hidden: field.is_hidden,
            mask: value::encode(field.mask.as_ref()),
            entries: field.entries.iter().map(|entry| Entry::encode(entry, &field.seen)).collect(),
            writes: field.writes.iter().map(Write::from).collect(),
        }
    }
}

impl Field {
    pub(super) fn decode(self) -> Decoded<Arc<engine::Field>> {
        let seen = value::decode(self.seen)?;
        let mut entries = Vec::with_capacity(self.entries.len());
        for entry in self.entries {
            entries.push(entry.decode(&seen)?);
        }
        let writes = self.writes.into_iter().map(Write::decode).collect::<Decoded<_>>()?;
        Ok(Arc::new(engine::Field {
            path: path(&self.path)?,
            seen,
            is_hidden: self.hidden,
            mask: value::decode(self.mask)?,
            writer: self.writer,
            entries,
            writes,
        }))
    }
}

impl Entry {
    fn encode(entry: &engine::Entry, seen: &Option<FieldValue>) -> Self {
        let unless_same = |wish: &Option<FieldValue>, default: &Option<FieldValue>| {
            (wish != default).then(|| value::encode(wish.as_ref()))
        };
        Self {
            manager: entry.manager.clone(),
            since: entry.since.timestamp_micros(),
            declared: unless_same(&entry.declared, seen),
            applied: unless_same(&entry.last_applied, &entry.declared),
            left: unless_same(&entry.left, &entry.last_applied),
            original: entry.original.as_ref().map(|original| value::encode(original.as_ref())),
            position: entry.position,
            dropping: entry.is_dropping,
            adopting: entry.is_adopting,
            unclaimed: !entry.has_claim,
            lost_to: entry.lost_to.clone(),
            rewrite: entry
                .rewrite
                .as_ref()
                .map(|r| (value::encode(Some(&r.sent)), value::encode(r.form.as_ref()), r.was_ignored)),
            unmet: entry.standing.unmet,
            rule: entry.standing.rule.clone(),
            rule_owner: entry.standing.rule_owner.clone(),
            reverts: entry.reverts.iter().map(Time::timestamp_micros).collect(),
            fight_until: entry.fight_until.as_ref().map(Time::timestamp_micros),
        }
    }

    pub(super) fn decode(self, seen: &Option<FieldValue>) -> Decoded<engine::Entry> {
        let or_same = |stored: Option<Value>, default: &Option<FieldValue>| {
            stored.map_or_else(|| Ok(default.clone()), value::decode)
        };
        let declared = or_same(self.declared, seen)?;
        let last_applied = or_same(self.applied, &declared)?;
        let rewrite =
            |(sent, form, was_ignored)| Ok(Rewrite { sent: required(sent)?, form: value::decode(form)?, was_ignored });
        Ok(engine::Entry {
            manager: self.manager,
            position: self.position,
            is_dropping: self.dropping,
            is_adopting: self.adopting,
            left: or_same(self.left, &last_applied)?,
            original: self.original.map(value::decode).transpose()?,
            rewrite: self.rewrite.map(rewrite).transpose()?,
            has_claim: !self.unclaimed,
            lost_to: self.lost_to,
            standing: Standing { unmet: self.unmet, rule: self.rule, rule_owner: self.rule_owner },
            since: time(self.since)?,
            reverts: self.reverts.into_iter().map(time).collect::<Decoded<_>>()?,
            fight_until: self.fight_until.map(time).transpose()?,
            declared,
            last_applied,
        })
    }
}

impl From<&engine::Write> for Write {
    fn from(write: &engine::Write) -> Self {
        Self {
            manager: write.manager.clone(),
            patches: write.patches.clone(),
            since: write.since.timestamp_micros(),
            stage: match write.stage {
                Stage::Unconfirmed => StoredStage::Unconfirmed,
                Stage::Accepted { until } => StoredStage::Accepted(until.timestamp_micros()),
                Stage::Presumed { until } => StoredStage::Presumed(until.timestamp_micros()),
                Stage::Landed { until } => StoredStage::Landed(until.timestamp_micros()),
            },
            value: value::encode(write.value.as_ref()),
            before: value::encode(write.before.as_ref()),
            purpose: match &write.purpose {
                Purpose::Declared(declared) if write.value.as_ref() == Some(declared) => StoredPurpose::Declared,
                Purpose::Declared(declared) => StoredPurpose::StandsFor(value::encode(Some(declared))),
                Purpose::Drop => StoredPurpose::Drop,
                Purpose::Incidental => StoredPurpose::Incidental,
                Purpose::Edit => StoredPurpose::Edit,
            },
            took_claim: write.took_claim,
            revert: write.is_revert,
        }
    }
}

impl Write {
    pub(super) fn decode(self) -> Decoded<engine::Write> {
        let value = value::decode(self.value)?;
        Ok(engine::Write {
            manager: self.manager,
            patches: self.patches,
            stage: match self.stage {
                StoredStage::Unconfirmed => Stage::Unconfirmed,
                StoredStage::Accepted(until) => Stage::Accepted { until: time(until)? },
                StoredStage::Presumed(until) => Stage::Presumed { until: time(until)? },
                StoredStage::Landed(until) => Stage::Landed { until: time(until)? },
            },
            purpose: match self.purpose {
                StoredPurpose::Declared => Purpose::Declared(value.clone().ok_or(FormatError::Damaged)?),
                StoredPurpose::StandsFor(declared) => Purpose::Declared(required(declared)?),
                StoredPurpose::Drop => Purpose::Drop,
                StoredPurpose::Incidental => Purpose::Incidental,
                StoredPurpose::Edit => Purpose::Edit,
            },
            before: value::decode(self.before)?,
            took_claim: self.took_claim,
            is_revert: self.revert,
            since: time(self.since)?,
            value,
        })
    }
}
