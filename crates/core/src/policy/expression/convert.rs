//! Converts between JSON and CEL values. The library's own conversion makes unsigned integers, on
//! which `n + 1` fails, and copies whole documents.

use std::collections::HashMap;

use cel::common::types::{
    CelBool, CelDouble, CelDuration, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString, CelTimestamp, CelUInt,
};
use cel::common::value::Val;
use cel::objects::OptionalValue;
use chrono::SecondsFormat;

use super::{Binding, Read, Variable, meter};
use crate::document::{Text, Value, duration};

/// The parts of a value that an expression can see.
#[derive(Debug, Default)]
pub(super) struct Wanted {
    everything: bool,
    members: Vec<(Text, Wanted)>,
}

static EVERYTHING: Wanted = Wanted { everything: true, members: Vec::new() };

pub(super) fn wanted(reads: &[Read]) -> Vec<(Variable, Wanted)> {
    fn slot<K: PartialEq + Clone>(slots: &mut Vec<(K, Wanted)>, key: K) -> &mut Wanted {
        let at = slots.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
            slots.push((key, Wanted::default()));
            slots.len() - 1
        });
        &mut slots[at].1
    }
    let mut inputs = Vec::new();
    for read in reads {
        let place = read
            .keys
            .iter()
            .fold(slot(&mut inputs, read.variable), |wanted, key| slot(&mut wanted.members, key.clone()));
        place.everything |= !read.only_presence;
    }
    inputs
}

pub(super) fn to_cel<'v>(binding: &'v Binding, wanted: &Wanted) -> Box<dyn Val + 'v> {
    match binding {
        Binding::Json(value) => convert(value, wanted),
        Binding::Time(time) => Box::new(CelTimestamp::from(time.fixed_offset())),
        Binding::WithDurations(object, durations) => {
            let member = |(key, value): (&'v Text, &'v Value)| match value.as_str().and_then(duration::parse) {
                Some(length) if durations.contains(key) => (key, Box::new(CelDuration::from(length)) as Box<dyn Val>),
                _ => (key, convert(value, &EVERYTHING)),
            };
            map(object.as_object().into_iter().flat_map(|object| object.iter()).map(member))
        }
    }
}

fn map<'v>(members: impl Iterator<Item = (&'v Text, Box<dyn Val + 'v>)>) -> Box<dyn Val + 'v> {
    let members: HashMap<_, _> = members.map(|(key, value)| (CelMapKey::from(key.as_str()), value)).collect();
    Box::new(CelMap::from(members))
}

fn convert<'v>(value: &'v Value, wanted: &Wanted) -> Box<dyn Val + 'v> {
    meter::spend(1);
    match value {
        Value::Null => Box::new(CelNull),
        Value::Bool(value) => Box::new(CelBool::from(*value)),
        Value::Int(value) => Box::new(CelInt::from(*value)),
        Value::Uint(value) => Box::new(CelUInt::from(*value)),
        Value::Decimal(text) => Box::new(CelDouble::from(text.parse::<f64>().unwrap_or_default())),
        Value::Text(value) => Box::new(CelString::from(value.as_str())),
        Value::List(items) => {
            let seen = if wanted.everything { items.as_slice() } else { &[] };
            Box::new(CelList::from(seen.iter().map(|item| convert(item, &EVERYTHING)).collect::<Vec<_>>()))
        }
        Value::Object(object) if wanted.everything => {
            map(object.iter().map(|(key, value)| (key, convert(value, &EVERYTHING))))
        }
        Value::Object(object) => map(wanted.members.iter().filter_map(|(key, wanted)| {
            let (key, value) = object.get_member(key)?;
            Some((key, convert(value, wanted)))
        })),
    }
}

/// The numbers that an expression has read, by the double that it saw. `None` if several different ones became that double.
#[derive(Default)]
pub(super) struct Doubles<'v>(HashMap<u64, Option<&'v Value>>);

impl<'v> Doubles<'v> {
    pub fn add(&mut self, value: &'v Value, wanted: &Wanted) {
        match value {
            Value::Decimal(text) => {
                let known = self.0.entry(text.parse::<f64>().unwrap_or_default().to_bits()).or_insert(Some(value));
                known.take_if(|known| known.canonical() != value.canonical());
            }
            Value::List(items) if wanted.everything => items.iter().for_each(|item| self.add(item, wanted)),
            Value::Object(object) if wanted.everything => {
                object.iter().for_each(|(_, member)| self.add(member, wanted))
            }
            _ => wanted
                .members
                .iter()
                .filter_map(|(key, wanted)| Some((value.get(key)?, wanted)))
                .for_each(|(member, wanted)| self.add(member, wanted)),
        }
    }

    /// A number that an expression only passes on comes back with all its digits.
    pub fn exact(&self, double: f64) -> Option<Value> {
        self.0.get(&double.to_bits()).map_or(Value::from_double(double), |read| read.cloned())
    }
}

/// `None` if JSON has no such value. An empty optional is `null`.
pub(super) fn to_json(value: &cel::Value, exact: &dyn Fn(f64) -> Option<Value>) -> Option<Value> {
    let to_json = |value| to_json(value, exact);
    Some(match value {
        cel::Value::Null => Value::Null,
        cel::Value::Bool(value) => Value::Bool(*value),
        cel::Value::Int(value) => Value::Int(*value),
        cel::Value::UInt(value) => Value::from(*value),
        cel::Value::Float(value) => exact(*value)?,
        cel::Value::String(value) => value.as_str().into(),
        cel::Value::Duration(length) => format!("{}s", length.as_seconds_f64()).into(),
        cel::Value::Timestamp(time) => time.to_rfc3339_opts(SecondsFormat::AutoSi, true).into(),
        cel::Value::List(items) => Value::list(items.iter().map(to_json).collect::<Option<Vec<_>>>()?),
        cel::Value::Map(members) => {
            let member = |(key, value): (&cel::objects::Key, _)| match key {
                cel::objects::Key::String(key) => Some((Text::from(key.as_str()), to_json(value)?)),
                _ => None,
            };
            Value::object(members.map.iter().map(member).collect::<Option<Vec<_>>>()?)
        }
        cel::Value::Opaque(opaque) => {
            opaque.downcast_ref::<OptionalValue>()?.value().map_or(Some(Value::Null), to_json)?
        }
        _ => return None,
    })
}
