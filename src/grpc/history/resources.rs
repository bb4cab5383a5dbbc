//! Resources, a page at a time.

use prost::Message;

use crate::broker::{Broker, Standing};
use crate::engine::standing;
use crate::grpc::access::Caller;
use crate::grpc::request::{self, Checked, bad};
use crate::grpc::{present, token};
use crate::proto::{
    Block, ListResourcesRequest, ListResourcesResponse, ManifestSet, ResourceCondition, ResourceSummary,
};
use crate::store::{Condition, ListedResource, Search};

const MOST_WORDS: usize = 10;
const CONDITIONS: [(ResourceCondition, Condition); 5] = [
    (ResourceCondition::Blocked, Condition::Blocked),
    (ResourceCondition::Fighting, Condition::Fighting),
    (ResourceCondition::Held, Condition::Held),
    (ResourceCondition::Overridden, Condition::Overridden),
    (ResourceCondition::InFlight, Condition::InFlight),
];

pub(super) async fn page(
    broker: &Broker,
    caller: &Caller,
    request: ListResourcesRequest,
) -> Checked<ListResourcesResponse> {
    let asked = ListResourcesRequest { page_size: 0, page_token: String::new(), ..request.clone() }.encode_to_vec();
    let wanted: ResourceCondition = request::known("condition", request.condition)?;
    let min_age = request::duration("min_in_flight_age", request.min_in_flight_age.as_ref())?;
    if min_age.is_some() && wanted != ResourceCondition::InFlight {
        return Err(bad("min_in_flight_age", "needs the condition IN_FLIGHT"));
    }
    let condition = CONDITIONS.iter().find(|(named, _)| *named == wanted);
    let condition = condition.map(|(_, condition)| (*condition, min_age.unwrap_or_default()));
    let words = request.search.split_whitespace().map(|word| Ok(request::name("search", word)?.to_string()));
    let search = Search { words: words.take(MOST_WORDS + 1).collect::<Checked<_>>()?, has_gone: request.include_gone };
    if search.words.len() > MOST_WORDS {
        return Err(bad("search", format!("is over the limit of {MOST_WORDS} words")));
    }
    let selector = request::selector(request.selector.as_ref())?;
    let size = request::page_size(request.page_size, super::DEFAULT_PAGE)?;
    let reads = caller.reads_some(&selector.kind, selector.scope.as_deref(), &selector.name)?;
    let after = token::decode("page_token", &asked, &request.page_token)?;
    let page = broker.search(search, (selector, reads), condition, after, size).await?;

    let summaries = page.resources.iter().zip(broker.standings(&page.resources).await?).map(summary);
    let mut resources = present::fitting(summaries, present::LIST_BYTES);
    let next = if resources.len() < page.resources.len() {
        Some(page.resources[resources.len() - 1].position.clone())
    } else {
        page.next
    };
    // What had blocked it may have ended.
    resources.retain(|found| wanted == ResourceCondition::Unspecified || found.conditions.contains(&wanted.into()));
    Ok(ListResourcesResponse { resources, next_page_token: token::encode(&asked, next) })
}

fn summary((resource, Standing { holds, is_deleted, blocks }): (&ListedResource, Standing)) -> ResourceSummary {
    let is_freed = blocks.as_ref().is_some_and(Vec::is_empty);
    let applies = |condition: &Condition| {
        resource.conditions.contains(condition) && !(*condition == Condition::Blocked && is_freed)
    };
    ResourceSummary {
        resource: Some(present::resource(&resource.key)),
        managers: resource.managers.clone(),
        sets: resource.sets.iter().cloned().map(|(manager, name)| ManifestSet { manager, name }).collect(),
        conditions: CONDITIONS
            .iter()
            .filter(|(_, condition)| applies(condition))
            .map(|(named, _)| (*named).into())
            .collect(),
        update_time: Some(present::timestamp(resource.updated_at)),
        gone: resource.is_gone || is_deleted,
        holds: present::fitting(holds.iter().map(present::hold), present::LIST_BYTES / 4),
        blocks: present::fitting(blocks.into_iter().flatten().map(block), present::LIST_BYTES / 4),
    }
}

fn block(standing::Block { manager, path, reason, cause, until }: standing::Block) -> Block {
    Block {
        manager: manager.to_string(),
        path: path.to_string(),
        reason: present::reason(reason),
        cause,
        expire_time: until.map(present::timestamp),
    }
}
