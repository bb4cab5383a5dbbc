//! A manager's latest removal of a field under `mode: absent`.

use serde::{Deserialize, Serialize};

use super::contest::OldReverts;
use crate::document::{Text, Value};
use crate::engine::{self, Aftermath};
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
    /// Only in formats 1 and 2.
    #[serde(skip_serializing)]
    reverts: Vec<i64>,
    #[serde(skip_serializing)]
    fight_until: Option<i64>,
}

impl From<&engine::Removal> for Removal {
    fn from(removal: &engine::Removal) -> Self {
        Self {
            manager: removal.manager.clone(),
            at: removal.at.timestamp_micros(),
            remains: value::encode(removal.remains()),
            ignored: matches!(removal.aftermath, Aftermath::Ignored(_)),
            ..Self::default()
        }
    }
}

impl Removal {
    pub fn old_reverts(&self) -> Option<OldReverts> {
        OldReverts::of(&self.manager, &self.reverts, self.fight_until)
    }

    pub fn decode(self) -> Decoded<engine::Removal> {
        let remains = if self.ignored { Aftermath::Ignored } else { Aftermath::Defaulted };
        Ok(engine::Removal {
            manager: self.manager,
            at: time(self.at)?,
            aftermath: value::decode(self.remains)?.map_or(Aftermath::Gone, remains),
        })
    }
}
