//! What is stored of set-backs. Times are microseconds since 1970.

use serde::{Deserialize, Serialize};

use super::observed::LastValue;
use crate::document::Text;
use crate::engine::{self, Contests, FieldValue, Fought, SetBacks, Time};
use crate::format::{Decoded, is_default, path, time};

#[derive(Serialize, Deserialize)]
pub struct Contest {
    path: String,
    sides: Vec<Side>,
    #[serde(default, skip_serializing_if = "is_default")]
    announced: bool,
}

#[derive(Serialize, Deserialize, Default)]
#[serde(default)]
struct Side {
    last: LastValue,
    at: i64,
    #[serde(skip_serializing_if = "is_default")]
    times: Vec<i64>,
    /// Its length, its start, and when a whole burst is available again.
    #[serde(skip_serializing_if = "is_default")]
    run: (u64, i64, i64),
    /// Its count, start and end.
    #[serde(skip_serializing_if = "is_default")]
    fought: Option<(u64, i64, i64)>,
}

pub fn encode(contests: &Contests) -> Vec<Contest> {
    let side = |engine::Side { last, at, set_backs }: &engine::Side| Side {
        last: last.into(),
        at: at.timestamp_micros(),
        times: set_backs.times.iter().map(Time::timestamp_micros).collect(),
        run: (set_backs.run, set_backs.run_since.timestamp_micros(), set_backs.rested_at.timestamp_micros()),
        fought: set_backs.fought.map(|one| (one.count, one.since.timestamp_micros(), one.until.timestamp_micros())),
    };
    let contests = contests.0.iter().map(|(path, contest)| Contest {
        path: path.to_string(),
        sides: contest.sides.iter().map(side).collect(),
        announced: contest.is_announced,
    });
    contests.collect()
}

pub fn decode(contests: Vec<Contest>) -> Decoded<Contests> {
    let fought = |(count, since, until)| Ok(Fought { count, since: time(since)?, until: time(until)? });
    let side = |side: Side| {
        let (run, run_since, rested_at) = side.run;
        let set_backs = SetBacks {
            times: side.times.into_iter().map(time).collect::<Decoded<_>>()?,
            run,
            run_since: time(run_since)?,
            fought: side.fought.map(fought).transpose()?,
            rested_at: time(rested_at)?,
        };
        Ok(engine::Side { last: side.last.decode(), at: time(side.at)?, set_backs })
    };
    let contest = |contest: Contest| {
        let sides = contest.sides.into_iter().map(side).collect::<Decoded<_>>()?;
        Ok((path(&contest.path)?, engine::Contest { sides, is_announced: contest.announced }))
    };
    contests.into_iter().map(contest).collect::<Decoded<_>>().map(Contests)
}

/// A manager's set-backs, as formats 1 and 2 kept them with the field.
pub struct OldReverts {
    manager: Text,
    times: Vec<i64>,
    fight_until: Option<i64>,
}

impl OldReverts {
    pub fn of(manager: &Text, times: &[i64], fight_until: Option<i64>) -> Option<Self> {
        (!times.is_empty()).then(|| Self { manager: manager.clone(), times: times.to_vec(), fight_until })
    }
}

pub fn carry_over_reverts(field: &engine::Field, old: Vec<OldReverts>, contests: &mut Contests) -> Decoded<()> {
    for OldReverts { manager, times, fight_until } in old {
        let declared = field.entry(&manager).and_then(engine::Entry::declared);
        let shown = declared.filter(|_| field.removal(&manager).is_none()).map(FieldValue::shown);
        let last = engine::LastValue { writer: manager.clone(), shown, ..Default::default() };
        let own = old_side(last.cut_short(), &times, 0, fight_until)?;
        let sides = &mut contests.0.entry(field.path.clone()).or_default().sides;
        sides.retain(|side| !side.is_manager(&manager));
        // Whom it fought was only in the history.
        if sides.is_empty() {
            sides.push(engine::Side { at: own.at, ..Default::default() });
        }
        sides.push(own);
    }
    Ok(())
}

pub fn old_side(last: engine::LastValue, times: &[i64], count: u64, until: Option<i64>) -> Decoded<engine::Side> {
    let mut times = times.iter().copied().map(time).collect::<Decoded<Vec<_>>>()?;
    let (run, run_since) = (count.max(times.len() as u64), times.first().copied().unwrap_or_default());
    let fought = until.map(time).transpose()?.map(|until| Fought { count: run, since: run_since, until });
    times.drain(..times.len().saturating_sub(3));
    let at = times.last().copied().unwrap_or_default();
    Ok(engine::Side { last, at, set_backs: SetBacks { times, run, run_since, fought, rested_at: at } })
}
