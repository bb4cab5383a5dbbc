//! Blame, a page of fields at a time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use prost::Message;
use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, Weighter};

use crate::broker::Blame;
use crate::document::{Pattern, Value};
use crate::engine::blame::{FieldBlame, ManagersWish};
use crate::engine::{Manager, REDACTED, Time};
use crate::grpc::access::{Caller, Permission};
use crate::grpc::present::{self, brief_json, timestamp};
use crate::grpc::request::{self, Checked};
use crate::grpc::{Api, token};
use crate::proto::{BlameRequest, BlameResponse, FieldOwnership, Override, Refusal, UnfinishedWrite, Wish};

const DEFAULT_PAGE: usize = 1_000;

const LISTINGS_BYTES: u64 = 24 << 20;
const LISTING_LIFE: Duration = Duration::from_secs(60);

/// All the pages of one answer.
pub struct Listing {
    made: Instant,
    /// What each page has besides its fields.
    rest: BlameResponse,
    at: Time,
    /// By path, and encoded, which takes far less room.
    fields: Vec<(String, Box<[u8]>)>,
}

/// Answers of several pages that are being read, by their request and time. Making one costs as much as all its pages.
pub type Listings = Cache<(Vec<u8>, Time), Arc<Listing>, ByBytes>;

#[derive(Clone)]
pub struct ByBytes;

impl Weighter<(Vec<u8>, Time), Arc<Listing>> for ByBytes {
    fn weight(&self, _: &(Vec<u8>, Time), listing: &Arc<Listing>) -> u64 {
        let fields = listing.fields.iter().map(|(path, field)| 64 + path.len() + field.len());
        (fields.sum::<usize>() + 4 * listing.rest.encoded_len()) as u64
    }
}

pub fn listings() -> Listings {
    let options = OptionsBuilder::new().shards(1).estimated_items_capacity(64).weight_capacity(LISTINGS_BYTES).build();
    Cache::with_options(options.expect("both capacities are set"), ByBytes, Default::default(), Default::default())
}

pub(super) async fn page(api: &Api, caller: &Caller, request: BlameRequest) -> Checked<BlameResponse> {
    let asked = BlameRequest { page_size: 0, page_token: String::new(), ..request.clone() }.encode_to_vec();
    let key = request::resource(request.resource.as_ref())?;
    caller.may_on(Permission::Read, &key)?;
    let (path, size) =
        (request::optional_pattern("path", &request.path)?, request::page_size(request.page_size, DEFAULT_PAGE)?);
    let (page_time, after) = token::decode::<(Time, String)>("page_token", &asked, &request.page_token)?.unzip();
    let known = page_time.and_then(|at| api.listings.get(&(asked.clone(), at)));
    let listing = match known.filter(|known| known.made.elapsed() < LISTING_LIFE) {
        Some(known) => known,
        None => {
            let at = page_time.or(request::time("time", request.time.as_ref())?);
            let blame = api.broker.blame(&key, at, &caller.reads()).await?;
            api.broker.compute_under(&blame.share.clone(), move || Arc::new(listing(&blame, path))).await?
        }
    };

    let left = &listing.fields[after.map_or(0, |after| listing.fields.partition_point(|(path, _)| *path <= after))..];
    let fields = left.iter().take(size).filter_map(|(_, field)| FieldOwnership::decode(&**field).ok());
    let fields = present::fitting(fields, present::LIST_BYTES);
    let next = fields.last().filter(|_| fields.len() < left.len()).map(|last| (listing.at, &last.path));
    let next_page_token = token::encode(&asked, next);
    if next.is_some() && api.listings.peek(&(asked.clone(), listing.at)).is_none_or(|old| !Arc::ptr_eq(&old, &listing))
    {
        api.listings.insert((asked, listing.at), Arc::clone(&listing));
    }
    Ok(BlameResponse { fields, next_page_token, ..listing.rest.clone() })
}

fn listing(blame: &Blame, path: Option<Pattern>) -> Listing {
    let is_on_path = |field: &&FieldBlame| {
        path.as_ref()
            .is_none_or(|path| path.covers(&field.path) || (path.touches(&field.path) && !field.path.is_root()))
    };
    let fields = blame.fields.iter().filter(is_on_path).map(ownership);
    let fields = fields.map(|field| (field.path.clone(), field.encode_to_vec().into())).collect();
    let refusals = blame.head.refusals.iter().map(|refusal| Refusal {
        manager: refusal.manager.to_string(),
        summary: refusal.summary.to_string(),
        create_time: Some(timestamp(refusal.since)),
    });
    let rest = BlameResponse {
        time: Some(timestamp(blame.at)),
        holds: blame.head.holds.iter().map(present::hold).collect(),
        pauses: blame.pauses.iter().map(present::pause).collect(),
        overrides: blame.head.managers.iter().flat_map(overrides).collect(),
        refusals: refusals.collect(),
        deleted: blame.head.observed.is_deleted,
        ..BlameResponse::default()
    };
    Listing { made: Instant::now(), rest, at: blame.at, fields }
}

fn overrides(manager: &Manager) -> impl Iterator<Item = Override> {
    manager.overrides.iter().map(|in_force| Override {
        manager: manager.name.to_string(),
        name: in_force.name.to_string(),
        annotation: in_force.annotation.to_string(),
        path: in_force.path.as_ref().map(ToString::to_string).unwrap_or_default(),
        value_json: brief_json(Some(in_force.value.as_ref().unwrap_or(&Value::from(REDACTED)))),
    })
}

fn ownership(field: &FieldBlame) -> FieldOwnership {
    let wish = |wish: &ManagersWish| Wish {
        manager: wish.manager.to_string(),
        value_json: brief_json(wish.value.as_ref()),
        unmet_reason: present::reason(wish.unmet),
        rule: wish.rule.to_string(),
        annotation: wish.annotation.to_string(),
        fight_expire_time: wish.fight_until.map(timestamp),
        kept_since_time: wish.kept_since.map(timestamp),
    };
    let writes = field.writes.iter().map(|write| UnfinishedWrite {
        manager: write.manager.to_string(),
        decision_id: write.decision_id.map(|id| id.to_string()).unwrap_or_default(),
        value_json: brief_json(write.value.as_ref()),
        create_time: Some(timestamp(write.since)),
        expire_time: write.accepted_until.map(timestamp),
    });
    FieldOwnership {
        path: field.path.to_string(),
        value_json: brief_json(field.value.as_ref()),
        writer: field.writer.to_string(),
        user: field.user.to_string(),
        write_time: field.written_at.map(timestamp),
        owners: field.owners.iter().map(|(owner, _)| present::owner(owner)).collect(),
        owned_since_time: field.owners.iter().map(|(_, since)| *since).min().map(timestamp),
        wishes: field.wishes.iter().map(wish).collect(),
        writes: writes.collect(),
    }
}
