//! Fights, a page of resources at a time.

use chrono::TimeDelta;
use futures_util::{StreamExt, TryStreamExt};
use prost::Message;

use crate::broker::{Broker, BrokerError, Cure, Fights};
use crate::engine::{self, FOREVER, FightStage, ResourceKey, Side, Time};
use crate::grpc::access::Caller;
use crate::grpc::request::{self, Checked};
use crate::grpc::{present, token};
use crate::proto::{Fight, FightSide, FightState, ListFightsRequest, ListFightsResponse, Remedy, ResourceFights};
use crate::store::{Condition, ListedResource};

const READS_AT_ONCE: usize = 16;

pub(super) async fn page(broker: &Broker, caller: &Caller, request: ListFightsRequest) -> Checked<ListFightsResponse> {
    let asked = ListFightsRequest { page_size: 0, page_token: String::new(), ..request.clone() }.encode_to_vec();
    let selector = request::selector(request.selector.as_ref())?;
    let size = request::page_size(request.page_size, super::DEFAULT_PAGE)?;
    let since = request::time("since_time", request.since_time.as_ref())?;
    let reads = caller.reads_some(&selector.kind, selector.scope.as_deref(), &selector.name)?;
    let after = token::decode("page_token", &asked, &request.page_token)?;

    let condition = Some((Condition::Fought(since.unwrap_or(FOREVER)), TimeDelta::zero()));
    let page = broker.list((selector, reads), condition, after, size).await?;
    let is_whole = request.whole_values;
    let read = |ListedResource { key, position, .. }| async move {
        let mut fights = broker.fights(&key, since).await?;
        if is_whole {
            broker.look_up_whole_values(&key, &mut fights.fields).await?;
        }
        Ok::<_, BrokerError>((resource(&key, fights), position))
    };
    let mut found = futures_util::stream::iter(page.resources).map(read).buffered(READS_AT_ONCE);
    let (mut resources, mut next, mut bytes) = (Vec::new(), page.next, 0);
    while let Some((one, position)) = found.try_next().await? {
        bytes += one.encoded_len();
        resources.extend(Some(one).filter(|one| !one.fights.is_empty()));
        if bytes > present::LIST_BYTES {
            next = Some(position);
            break;
        }
    }
    Ok(ListFightsResponse { resources, next_page_token: token::encode(&asked, next) })
}

fn resource(key: &ResourceKey, Fights { now, fields, cures, exception_revision }: Fights) -> ResourceFights {
    let remedy = |cure: Cure| Remedy {
        winner: cure.winner,
        policy_text: cure.exception,
        in_force: cure.is_in_force,
        source_fixes: cure.source_fixes,
        binding: cure.is_binding,
        notes: cure.notes,
    };
    ResourceFights {
        resource: Some(present::resource(key)),
        fights: present::fitting(fields.iter().map(|field| fight(field, now)), present::LIST_BYTES / 4),
        remedies: present::fitting(cures.into_iter().map(remedy), present::LIST_BYTES / 4),
        policy_revision: exception_revision,
    }
}

fn fight(fight: &engine::Fight, now: Time) -> Fight {
    let side = |side: &Side| {
        let count = side.set_backs.fought.map_or(side.set_backs.run, |fought| fought.count);
        FightSide {
            writer: fight.name_of(side),
            value_json: present::json(side.last.shown.as_ref()),
            return_count: count.try_into().unwrap_or(i32::MAX),
        }
    };
    let state = match fight.stage(now) {
        FightStage::GoingOn => FightState::GoingOn,
        FightStage::HeldOff => FightState::HeldOff,
        FightStage::Over => FightState::Over,
    };
    Fight {
        path: fight.path.to_string(),
        sides: fight.sides.iter().map(side).collect(),
        expire_time: Some(present::timestamp(fight.until)),
        state: state.into(),
        start_time: Some(present::timestamp(fight.since)),
        set_back_time: Some(present::timestamp(fight.at)),
        kept_writers: fight.kept.clone(),
    }
}
