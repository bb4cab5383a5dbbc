//! Fights, a page of resources at a time.

use chrono::TimeDelta;
use prost::Message;

use crate::broker::{Broker, Fights};
use crate::engine::ResourceKey;
use crate::engine::fights::{FieldFight, Side};
use crate::grpc::access::Caller;
use crate::grpc::request::{self, Checked};
use crate::grpc::{present, token};
use crate::proto::{Fight, FightSide, ListFightsRequest, ListFightsResponse, Remedy, ResourceFights};
use crate::store::Condition;

pub(super) async fn page(broker: &Broker, caller: &Caller, request: ListFightsRequest) -> Checked<ListFightsResponse> {
    let asked = ListFightsRequest { page_size: 0, page_token: String::new(), ..request.clone() }.encode_to_vec();
    let (selector, size) =
        (request::selector(request.selector.as_ref())?, request::page_size(request.page_size, super::DEFAULT_PAGE)?);
    let (reads, after) = (
        caller.reads_some(&selector.kind, selector.scope.as_deref(), &selector.name)?,
        token::decode("page_token", &asked, &request.page_token)?,
    );
    let page = broker.list((selector, reads), Some((Condition::Fighting, TimeDelta::zero())), after, size).await?;
    let (mut resources, mut next, mut bytes) = (Vec::new(), page.next, 0);
    for listed in page.resources {
        let found = resource(&listed.key, broker.fights(&listed.key).await?);
        bytes += found.encoded_len();
        resources.extend(Some(found).filter(|found| !found.fights.is_empty()));
        if bytes > present::LIST_BYTES {
            next = Some(listed.position);
            break;
        }
    }
    Ok(ListFightsResponse { resources, next_page_token: token::encode(&asked, next) })
}

fn resource(
    key: &ResourceKey,
    Fights { fields, remedies, policy_revision, policy_text: applied }: Fights,
) -> ResourceFights {
    let side = |side: &Side| FightSide {
        writer: side.writer.to_string(),
        value_json: present::brief_json(side.value.as_ref()),
        return_count: side.returns.try_into().unwrap_or(i32::MAX),
    };
    let fight = |fight: &FieldFight| Fight {
        path: fight.path.to_string(),
        sides: fight.sides.iter().map(side).collect(),
        expire_time: Some(present::timestamp(fight.until)),
    };
    ResourceFights {
        resource: Some(present::resource(key)),
        fights: present::fitting(fields.iter().map(fight), present::LIST_BYTES / 4),
        remedies: remedies
            .into_iter()
            .map(|(winner, policy_text)| Remedy {
                winner: winner.to_string(),
                in_force: policy_text.trim_end() == applied.trim_end(),
                policy_text,
            })
            .collect(),
        policy_revision,
    }
}
