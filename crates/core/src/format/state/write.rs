//! One field of a patch.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::document::{Text, Value};
use crate::engine::{self, Claim, Purpose, Stage};
use crate::format::value::{self, required};
use crate::format::{Decoded, FormatError, is_default, time};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredWrite {
    manager: Text,
    patches: Vec<Uuid>,
    since: i64,
    stage: StoredStage,
    value: Value,
    before: Value,
    #[serde(default, skip_serializing_if = "is_default")]
    earlier: Vec<Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    cancels: Value,
    #[serde(default, skip_serializing_if = "is_default")]
    place: Option<usize>,
    /// Left out, it is `since`.
    #[serde(default, skip_serializing_if = "is_default")]
    sent_at: Option<i64>,
    purpose: StoredPurpose,
    #[serde(default, skip_serializing_if = "is_default")]
    took_claim: bool,
    /// The claim that it took was disputed.
    #[serde(default, skip_serializing_if = "is_default")]
    disputed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    revert: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    contradicted: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum StoredStage {
    Unconfirmed,
    Accepted(i64),
    Presumed(i64),
    Failed(i64),
    Landed(i64),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum StoredPurpose {
    /// The write's own value was declared.
    Declared,
    /// This value was declared, and another is sent for it.
    StandsFor(Value),
    Drop,
    Absent,
    Incidental,
    Edit,
}

impl From<&engine::Write> for StoredWrite {
    fn from(write: &engine::Write) -> Self {
        Self {
            manager: write.manager.clone(),
            patches: write.patches.clone(),
            since: write.since.timestamp_micros(),
            stage: match write.stage {
                Stage::Unconfirmed => StoredStage::Unconfirmed,
                Stage::Accepted { until } => StoredStage::Accepted(until.timestamp_micros()),
                Stage::Presumed { until } => StoredStage::Presumed(until.timestamp_micros()),
                Stage::Failed { until } => StoredStage::Failed(until.timestamp_micros()),
                Stage::Landed { until } => StoredStage::Landed(until.timestamp_micros()),
            },
            value: value::encode(write.value.as_ref()),
            before: value::encode(write.before.as_ref()),
            purpose: match &write.purpose {
                Purpose::Declared(declared) if write.value.as_ref() == Some(declared) => StoredPurpose::Declared,
                Purpose::Declared(declared) => StoredPurpose::StandsFor(value::encode(Some(declared))),
                Purpose::Drop => StoredPurpose::Drop,
                Purpose::Absent => StoredPurpose::Absent,
                Purpose::Incidental => StoredPurpose::Incidental,
                Purpose::Edit => StoredPurpose::Edit,
            },
            earlier: write.earlier.iter().map(|earlier| value::encode(earlier.as_ref())).collect(),
            sent_at: (write.sent_at != write.since).then(|| write.sent_at.timestamp_micros()),
            took_claim: write.claim_before.is_some(),
            disputed: write.claim_before == Some(Claim::Disputed),
            revert: write.is_revert,
            place: write.place,
            contradicted: write.is_contradicted,
            cancels: value::encode(write.cancels.as_ref()),
        }
    }
}

impl StoredWrite {
    pub fn decode(self) -> Decoded<engine::Write> {
        let value = value::decode(self.value)?;
        Ok(engine::Write {
            manager: self.manager,
            patches: self.patches,
            stage: match self.stage {
                StoredStage::Unconfirmed => Stage::Unconfirmed,
                StoredStage::Accepted(until) => Stage::Accepted { until: time(until)? },
                StoredStage::Presumed(until) => Stage::Presumed { until: time(until)? },
                StoredStage::Failed(until) => Stage::Failed { until: time(until)? },
                StoredStage::Landed(until) => Stage::Landed { until: time(until)? },
            },
            purpose: match self.purpose {
                StoredPurpose::Declared => Purpose::Declared(value.clone().ok_or(FormatError::Damaged)?),
                StoredPurpose::StandsFor(declared) => Purpose::Declared(required(declared)?),
                StoredPurpose::Drop => Purpose::Drop,
                StoredPurpose::Absent => Purpose::Absent,
                StoredPurpose::Incidental => Purpose::Incidental,
                StoredPurpose::Edit => Purpose::Edit,
            },
            before: value::decode(self.before)?,
            earlier: self.earlier.into_iter().map(value::decode).collect::<Decoded<_>>()?,
            sent_at: time(self.sent_at.unwrap_or(self.since))?,
            claim_before: self.took_claim.then_some(if self.disputed { Claim::Disputed } else { Claim::None }),
            is_revert: self.revert,
            place: self.place,
            is_contradicted: self.contradicted,
            cancels: value::decode(self.cancels)?,
            since: time(self.since)?,
            value,
        })
    }
}
