//! One manager's part in one field.

use serde::{Deserialize, Serialize};

use crate::document::{Text, Value};
use crate::engine::{
    self, Applied, Claim, FieldValue, Footprint, Original, Reason, Reverts, Rewrite, Stance, Standing, Time,
};
use crate::format::value::{self, required};
use crate::format::{Decoded, is_default, present, time};

/// Left out, `declared` is the field's `seen`, `applied` is `declared`, and `left` is `applied`.
#[derive(Serialize, Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    manager: Text,
    since: i64,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    declared: Option<Value>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    applied: Option<Value>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    left: Option<Value>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    original: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    position: usize,
    #[serde(skip_serializing_if = "is_default")]
    dropping: bool,
    #[serde(skip_serializing_if = "is_default")]
    adopting: bool,
    #[serde(skip_serializing_if = "is_default")]
    unclaimed: bool,
    #[serde(skip_serializing_if = "is_default")]
    lost_to: Option<Text>,
    /// What was sent, its form, and whether it was ignored.
    #[serde(skip_serializing_if = "is_default")]
    rewrite: Option<(Value, Value, bool)>,
    #[serde(skip_serializing_if = "is_default")]
    unmet: Option<Reason>,
    #[serde(skip_serializing_if = "is_default")]
    rule: Text,
    #[serde(skip_serializing_if = "is_default")]
    rule_owner: Text,
    #[serde(skip_serializing_if = "is_default")]
    reverts: Vec<i64>,
    #[serde(skip_serializing_if = "is_default")]
    fight_until: Option<i64>,
}

impl Entry {
    pub fn encode(entry: &engine::Entry, seen: Option<&FieldValue>) -> Self {
        let unless_same = |value: Option<&FieldValue>, default| (value != default).then(|| value::encode(value));
        let Footprint { left, original, rewrite } = &entry.footprint;
        Self {
            manager: entry.manager.clone(),
            since: entry.since.timestamp_micros(),
            declared: unless_same(entry.declared(), seen),
            applied: unless_same(entry.last_applied(), entry.declared()),
            left: unless_same(left.as_ref(), entry.last_applied()),
            original: match original {
                Original::NeverWritten => None,
                Original::Was(value) => Some(value::encode(value.as_ref())),
            },
            position: entry.position,
            dropping: entry.is_dropping(),
            adopting: entry.applied == Applied::Adoptable,
            unclaimed: !entry.has_claim(),
            lost_to: entry.claim().taker().cloned(),
            rewrite: rewrite
                .as_ref()
                .map(|r| (value::encode(Some(&r.sent)), value::encode(r.form.as_ref()), r.was_ignored)),
            unmet: entry.standing.unmet,
            rule: entry.standing.rule.clone(),
            rule_owner: entry.standing.rule_owner.clone(),
            reverts: entry.reverts.times.iter().map(Time::timestamp_micros).collect(),
            fight_until: entry.reverts.fight_until.as_ref().map(Time::timestamp_micros),
        }
    }

    pub fn decode(self, seen: &Option<FieldValue>) -> Decoded<engine::Entry> {
        let or_same = |stored: Option<Value>, default: &Option<FieldValue>| {
            stored.map_or_else(|| Ok(default.clone()), value::decode)
        };
        let declared = or_same(self.declared, seen)?;
        let last_applied = or_same(self.applied, &declared)?;
        let rewrite =
            |(sent, form, was_ignored)| Ok(Rewrite { sent: required(sent)?, form: value::decode(form)?, was_ignored });
        let claim = if self.unclaimed { self.lost_to.map_or(Claim::None, Claim::LostTo) } else { Claim::Held };
        Ok(engine::Entry {
            manager: self.manager,
            position: self.position,
            footprint: Footprint {
                left: or_same(self.left, &last_applied)?,
                original: self.original.map(value::decode).transpose()?.map_or(Original::NeverWritten, Original::Was),
                rewrite: self.rewrite.map(rewrite).transpose()?,
            },
            stance: match declared {
                Some(value) => Stance::Declares(value, claim),
                None if self.dropping => Stance::Drops,
                None => Stance::Released,
            },
            applied: match last_applied {
                Some(value) => Applied::Value(value),
                None if self.adopting => Applied::Adoptable,
                None => Applied::Nothing,
            },
            standing: Standing { unmet: self.unmet, rule: self.rule, rule_owner: self.rule_owner },
            since: time(self.since)?,
            reverts: Reverts {
                times: self.reverts.into_iter().map(time).collect::<Decoded<_>>()?,
                fight_until: self.fight_until.map(time).transpose()?,
            },
        })
    }
}
