//! A manager's latest removal of a field under `mode: absent`.

use serde::{Deserialize, Serialize};

use crate::document::{Text, Value};
use crate::engine::{self, Aftermath, Reverts, Time};
use crate::format::{Decoded, is_default, time, value};

#[derive(Serialize, Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Removal {
    manager: Text,
    at: i64,
    #[serde(skip_serializing_if = "is_default")]
    remains: Value,
    #[serde(skip_serializing_if = "is_default")]
    ignored: bool,
    #[serde(skip_serializing_if = "is_default")]
    reverts: Vec<i64>,
    #[serde(skip_serializing_if = "is_default")]
    fight_until: Option<i64>,
}

impl From<&engine::Removal> for Removal {
    fn from(removal: &engine::Removal) -> Self {
        let (reverts, fight_until) = encode_reverts(&removal.reverts);
        Self {
            manager: removal.manager.clone(),
            at: removal.at.timestamp_micros(),
            remains: value::encode(removal.remains()),
            ignored: matches!(removal.aftermath, Aftermath::Ignored(_)),
            reverts,
            fight_until,
        }
    }
}

impl Removal {
    pub fn decode(self) -> Decoded<engine::Removal> {
        let remains = if self.ignored { Aftermath::Ignored } else { Aftermath::Defaulted };
        Ok(engine::Removal {
            manager: self.manager,
            at: time(self.at)?,
            aftermath: value::decode(self.remains)?.map_or(Aftermath::Gone, remains),
            reverts: decode_reverts(self.reverts, self.fight_until)?,
        })
    }
}

pub fn encode_reverts(reverts: &Reverts) -> (Vec<i64>, Option<i64>) {
    (
        reverts.times.iter().map(Time::timestamp_micros).collect(),
        reverts.fight_until.as_ref().map(Time::timestamp_micros),
    )
}

pub fn decode_reverts(times: Vec<i64>, fight_until: Option<i64>) -> Decoded<Reverts> {
    Ok(Reverts {
        times: times.into_iter().map(time).collect::<Decoded<_>>()?,
        fight_until: fight_until.map(time).transpose()?,
    })
}
