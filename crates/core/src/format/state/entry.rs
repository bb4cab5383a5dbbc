//! One manager's part in one field.

use serde::{Deserialize, Serialize};

use super::contest::OldReverts;
use crate::document::{Text, Value};
use crate::engine::{
    self, Applied, Claim, FieldValue, Footprint, Original, Reason, Rewrite, Stance, Standing, Takeover,
};
use crate::format::value::{self, required};
use crate::format::{Decoded, is_default, path, present, time};
use crate::policy::Terms;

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
    drop_ignored: bool,
    /// What is special about `applied`.
    #[serde(skip_serializing_if = "is_default")]
    applied_as: Option<AppliedAs>,
    #[serde(skip_serializing_if = "is_default")]
    withheld_under: Option<u32>,
    /// Of the claim, or with `lost_to` of the one that was lost.
    #[serde(skip_serializing_if = "is_default")]
    disputed: bool,
    #[serde(skip_serializing_if = "is_default")]
    unclaimed: bool,
    #[serde(skip_serializing_if = "is_default")]
    lost_to: Option<Text>,
    #[serde(skip_serializing_if = "is_default")]
    lost_at: Option<String>,
    /// What was sent, its form, and whether it was ignored.
    #[serde(skip_serializing_if = "is_default")]
    rewrite: Option<(Value, Value, bool)>,
    #[serde(skip_serializing_if = "is_default")]
    unmet: Option<Reason>,
    #[serde(skip_serializing_if = "is_default")]
    rule: Text,
    #[serde(skip_serializing_if = "is_default")]
    rule_owner: Text,
    /// Only in formats 1 and 2.
    #[serde(skip_serializing)]
    reverts: Vec<i64>,
    #[serde(skip_serializing)]
    fight_until: Option<i64>,
}

#[derive(Clone, Copy, Serialize, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
enum AppliedAs {
    Unknown,
    Undivided,
    Rounded,
}

impl Entry {
    pub fn old_reverts(&self) -> Option<OldReverts> {
        OldReverts::of(&self.manager, &self.reverts, self.fight_until)
    }

    pub fn encode(entry: &engine::Entry, seen: Option<&FieldValue>) -> Self {
        let unless_same = |value: Option<&FieldValue>, default| (value != default).then(|| value::encode(value));
        let Footprint { left, original, rewrite } = &entry.footprint;
        let takeover = entry.claim().takeover();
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
            drop_ignored: entry.stance == Stance::DropIgnored,
            applied_as: match entry.applied {
                Applied::Nothing | Applied::Adoptable | Applied::Value(_) => None,
                Applied::Unknown => Some(AppliedAs::Unknown),
                Applied::Undivided(_) => Some(AppliedAs::Undivided),
                Applied::Rounded(_) => Some(AppliedAs::Rounded),
            },
            withheld_under: entry.withheld_under.map(|terms| terms.0),
            disputed: *entry.claim() == Claim::Disputed || takeover.is_some_and(|takeover| takeover.was_disputed),
            lost_to: takeover.map(|takeover| takeover.taker.clone()),
            lost_at: takeover.and_then(|takeover| Some(takeover.at.as_ref()?.to_string())),
            rewrite: rewrite
                .as_ref()
                .map(|r| (value::encode(Some(&r.sent)), value::encode(r.form.as_ref()), r.was_ignored)),
            unmet: entry.standing.unmet,
            rule: entry.standing.rule.clone(),
            rule_owner: entry.standing.rule_owner.clone(),
            reverts: Vec::new(),
            fight_until: None,
        }
    }

    pub fn decode(self, seen: &Option<FieldValue>, format: u32) -> Decoded<engine::Entry> {
        let or_same = |stored: Option<Value>, default: &Option<FieldValue>| {
            stored.map_or_else(|| Ok(default.clone()), value::decode)
        };
        let declared = or_same(self.declared, seen)?;
        let last_applied = or_same(self.applied, &declared)?;
        let rewrite =
            |(sent, form, was_ignored)| Ok(Rewrite { sent: required(sent)?, form: value::decode(form)?, was_ignored });
        let claim = match (self.unclaimed, self.lost_to) {
            (false, _) if self.disputed => Claim::Disputed,
            (false, _) => Claim::Held,
            (true, None) => Claim::None,
            (true, Some(taker)) => Claim::LostTo(Box::new(Takeover {
                taker,
                at: self.lost_at.as_deref().map(path).transpose()?,
                was_disputed: self.disputed,
            })),
        };
        // Format 1 rounded long numbers, and did not say under which rules a value was withheld.
        let has_double = |value: &Value| value.has_within(&|value| matches!(value, Value::Decimal(_)));
        let is_rounded = format == 1 && last_applied.as_ref().and_then(FieldValue::as_value).is_some_and(has_double);
        let is_withheld = format == 1 && matches!(self.unmet, Some(Reason::NeverSent | Reason::MustBeAbsent));
        Ok(engine::Entry {
            manager: self.manager,
            position: self.position,
            withheld_under: self.withheld_under.map(Terms).or(is_withheld.then_some(Terms::UNRECORDED)),
            footprint: Footprint {
                left: or_same(self.left, &last_applied)?,
                original: self.original.map(value::decode).transpose()?.map_or(Original::NeverWritten, Original::Was),
                rewrite: self.rewrite.map(rewrite).transpose()?,
            },
            stance: match declared {
                Some(value) => Stance::Declares(value, claim),
                None if self.drop_ignored => Stance::DropIgnored,
                None if self.dropping => Stance::Drops,
                None => Stance::Released,
            },
            applied: match (last_applied, self.applied_as.or(is_rounded.then_some(AppliedAs::Rounded))) {
                (_, Some(AppliedAs::Unknown)) => Applied::Unknown,
                (Some(value), Some(AppliedAs::Undivided)) => Applied::Undivided(value),
                (Some(value), Some(AppliedAs::Rounded)) => Applied::Rounded(value),
                (Some(value), None) => Applied::Value(value),
                (None, _) if self.adopting => Applied::Adoptable,
                (None, _) => Applied::Nothing,
            },
            standing: Standing { unmet: self.unmet, rule: self.rule, rule_owner: self.rule_owner },
            since: time(self.since)?,
        })
    }
}
