//! What is stored about a resource as a whole.

use super::contest;
use super::observed::Observed;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::document::{Path, Text, Value};
use crate::engine::{self, Pin, WriteResult};
use crate::format::{Decoded, FormatError, is_default, path, time};
use crate::policy::{Conversion, ConversionKind};

#[derive(Serialize, Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Head {
    layout: Text,
    /// The kind of each, where it applies, and its detail.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conversions: Vec<(ConversionKind, String, Text)>,
    key_id: u32,
    #[serde(skip_serializing_if = "is_default")]
    recoveries: i64,
    #[serde(skip_serializing_if = "is_default")]
    documents_blurred_until: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    lists_blurred_until: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    uid: Text,
    #[serde(skip_serializing_if = "is_default")]
    replaced_uid: Text,
    managers: Vec<Manager>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    holds: Vec<Hold>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    patches: Vec<Patch>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    refusals: Vec<Refusal>,
    #[serde(skip_serializing_if = "is_default")]
    read_version: i64,
    #[serde(skip_serializing_if = "is_default")]
    read_at: Option<i64>,
    /// The manager of each, its patch, its two versions, its marks and its time.
    #[serde(skip_serializing_if = "is_default")]
    told: Vec<(Text, u16, i64, i64, Vec<i64>, i64)>,
    #[serde(skip_serializing_if = "is_default")]
    version_at: String,
    #[serde(skip_serializing_if = "is_default")]
    observed: Observed,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    contests: Vec<contest::Contest>,
    /// The two hashes of each, and its time.
    #[serde(skip_serializing_if = "is_default")]
    stops: Vec<(i64, i64, i64)>,
}

#[derive(Serialize, Deserialize)]
struct Manager {
    name: Text,
    adopted: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    created: bool,
    #[serde(default, rename = "deployedAt", skip_serializing_if = "is_default")]
    deployed_at: Option<i64>,
    #[serde(default, skip_serializing_if = "is_default")]
    sets: Vec<Text>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    generations: Vec<(Text, i64)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    overrides: Vec<Override>,
    /// The two hashes of each, its returns and its time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    flips: Vec<(i64, i64, u32, i64)>,
}

#[derive(Serialize, Deserialize)]
struct Override {
    name: Text,
    annotation: Text,
    path: Option<String>,
    value: Option<Value>,
}

/// Times are microseconds since 1970.
#[derive(Serialize, Deserialize)]
struct Hold {
    holder: Option<Text>,
    paths: Vec<String>,
    because: Text,
    since: i64,
    until: i64,
    /// A path, what it was found to mean, and whether that is fixed.
    #[serde(default, skip_serializing_if = "is_default")]
    pins: Vec<(String, String, bool)>,
}

#[derive(Serialize, Deserialize)]
struct Patch {
    id: Uuid,
    manager: Text,
    writes: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    version: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    found: Option<Vec<i64>>,
    accepted: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    failed: bool,
}

#[derive(Serialize, Deserialize)]
struct Refusal {
    manager: Text,
    edit: bool,
    summary: Text,
    fingerprint: Text,
    since: i64,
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
            created: m.has_created,
            deployed_at: m.deployed_at.map(|at| at.timestamp_micros()),
            sets: m.sets.clone(),
            generations: m.generations.clone(),
            overrides: m.overrides.iter().map(in_force).collect(),
            flips: m
                .flips
                .iter()
                .map(|flip| (flip.field, flip.earlier_wish, flip.returns, flip.at.timestamp_micros()))
                .collect(),
        };
        let hold = |hold: &engine::Hold| Hold {
            holder: hold.holder.clone(),
            paths: hold.paths.iter().map(ToString::to_string).collect(),
            because: hold.because.clone(),
            since: hold.since.timestamp_micros(),
            until: hold.until.timestamp_micros(),
            pins: hold.pins.iter().map(|pin| (pin.of.to_string(), pin.at.to_string(), pin.is_fixed)).collect(),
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
            conversions: head.conversions.iter().map(|c| (c.kind, c.at.to_string(), c.detail.clone())).collect(),
            key_id: head.digest_key_id,
            recoveries: head.recoveries,
            documents_blurred_until: head.blurred.documents_until.map(|until| until.timestamp_micros()),
            lists_blurred_until: head.blurred.lists_until.map(|until| until.timestamp_micros()),
            uid: head.uid.clone(),
            replaced_uid: head.replaced_uid.clone(),
            managers: head.managers.iter().map(manager).collect(),
            holds: head.holds.iter().map(hold).collect(),
            patches: head
                .patches
                .iter()
                .map(|p| Patch {
                    id: p.id,
                    manager: p.manager.clone(),
                    writes: p.writes,
                    version: p.version,
                    found: p.found.clone(),
                    accepted: p.result == Some(WriteResult::Accepted),
                    failed: p.result == Some(WriteResult::Failed),
                })
                .collect(),
            refusals: head.refusals.iter().map(refusal).collect(),
            read_version: head.versions.read,
            read_at: head.versions.read_at.map(|at| at.timestamp_micros()),
            told: head
                .told
                .iter()
                .map(|t| (t.manager.clone(), t.patch, t.from, t.to, t.marks.clone(), t.at.timestamp_micros()))
                .collect(),
            version_at: head.versions.shown_at.to_string(),
            observed: (&*head.observed).into(),
            contests: contest::encode(&head.contests),
            stops: head.stops.0.iter().map(|stop| (stop.cause, stop.values, stop.at.timestamp_micros())).collect(),
        }
    }
}

impl Head {
    pub fn decode(self) -> Decoded<engine::Head> {
        let in_force = |o: Override| {
            Ok(engine::OverrideInForce {
                name: o.name,
                annotation: o.annotation,
                path: o.path.as_deref().map(path).transpose()?,
                value: o.value,
            })
        };
        let flip =
            |(field, earlier_wish, returns, at)| Ok(engine::Flip { field, earlier_wish, returns, at: time(at)? });
        let manager = |m: Manager| {
            Ok(engine::Manager {
                name: m.name,
                has_adopted: m.adopted,
                has_created: m.created,
                deployed_at: m.deployed_at.map(time).transpose()?,
                sets: m.sets,
                generations: m.generations,
                overrides: m.overrides.into_iter().map(in_force).collect::<Decoded<_>>()?,
                flips: m.flips.into_iter().map(flip).collect::<Decoded<_>>()?,
            })
        };
        let hold = |hold: Hold| {
            let paths =
                hold.paths.iter().map(|path| path.parse().map_err(|_| FormatError::Damaged)).collect::<Decoded<_>>()?;
            Ok(engine::Hold {
                holder: hold.holder,
                paths,
                exceptions: Vec::new(),
                because: hold.because,
                since: time(hold.since)?,
                until: time(hold.until)?,
                pins: hold
                    .pins
                    .iter()
                    .map(|(of, at, is_fixed)| Ok(Pin { of: path(of)?, at: path(at)?, is_fixed: *is_fixed }))
                    .collect::<Decoded<_>>()?,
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
        let told =
            |(manager, patch, from, to, marks, at)| Ok(engine::Told { manager, patch, from, to, marks, at: time(at)? });
        let stop = |(cause, values, at)| Ok(engine::Stop { cause, values, at: time(at)? });
        let mut contests = contest::decode(self.contests)?;
        Ok(engine::Head {
            layout: self.layout,
            conversions: self
                .conversions
                .into_iter()
                .map(|(kind, at, detail)| Ok(Conversion { kind, at: path(&at)?, detail }))
                .collect::<Decoded<_>>()?,
            digest_key_id: self.key_id,
            recoveries: self.recoveries,
            blurred: engine::Blurred {
                documents_until: self.documents_blurred_until.map(time).transpose()?,
                lists_until: self.lists_blurred_until.map(time).transpose()?,
            },
            uid: self.uid,
            replaced_uid: self.replaced_uid,
            managers: self.managers.into_iter().map(manager).collect::<Decoded<_>>()?,
            holds: self.holds.into_iter().map(hold).collect::<Decoded<_>>()?,
            patches: self
                .patches
                .into_iter()
                .map(|p| engine::OpenPatch {
                    id: p.id,
                    manager: p.manager,
                    writes: p.writes,
                    version: p.version,
                    found: p.found,
                    result: p.accepted.then_some(WriteResult::Accepted).or(p.failed.then_some(WriteResult::Failed)),
                })
                .collect(),
            refusals: self.refusals.into_iter().map(refusal).collect::<Decoded<_>>()?,
            versions: engine::Versions {
                read: self.read_version,
                read_at: self.read_at.map(time).transpose()?,

                shown_at: path(&self.version_at)?,
            },
            observed: self.observed.decode(&mut contests)?.into(),
            contests: contests.into(),
            told: self.told.into_iter().map(told).collect::<Decoded<_>>()?,
            stops: engine::Stops(self.stops.into_iter().map(stop).collect::<Decoded<_>>()?),
        })
    }
}
