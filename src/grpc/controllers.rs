//! What a controller may learn with no more than its grant to propose: what it has, and when to ask again.

use futures_util::{Stream, StreamExt, stream};

use super::access::{Caller, Permission};
use super::request::{self, Checked};
use super::{present, token};
use crate::broker::{Broker, Wakeup};
use crate::engine::Selector;
use crate::policy::names_manager;
use crate::proto::{self, ListDeclaredRequest, ListDeclaredResponse, WatchWakeupsRequest, WatchWakeupsResponse};
use crate::store::ListedResource;

const RESOURCES_PER_PAGE: usize = 500;

pub(super) async fn declared(
    broker: &Broker,
    caller: &Caller,
    request: ListDeclaredRequest,
) -> Checked<ListDeclaredResponse> {
    let (scope, manager) =
        (request::optional_name("scope", &request.scope)?, request::name("manager", &request.manager)?);
    caller.may_propose_in(&scope, &manager)?;
    let reach = caller.proposes_in(&scope)?;
    let asked = format!("{scope}\0{manager}");
    let after = token::decode("page_token", asked.as_bytes(), &request.page_token)?;
    let selector = Selector { scope: Some(scope), manager: manager.clone(), ..Selector::default() };
    let page = broker.list((selector, reach), None, after, RESOURCES_PER_PAGE).await?;
    let is_own = |found: &&ListedResource| {
        found.managers.iter().any(|name| *name == manager)
            && caller.may_as(Permission::Propose, &manager, &found.key).is_ok()
    };
    let present = |found: &ListedResource| proto::DeclaredResource {
        resource: Some(present::resource(&found.key)),
        sets: found.sets.iter().filter(|(name, _)| *name == manager).map(|(_, set)| set.clone()).collect(),
    };
    Ok(ListDeclaredResponse {
        resources: page.resources.iter().filter(is_own).map(present).collect(),
        next_page_token: token::encode(asked.as_bytes(), page.next),
    })
}

pub(super) async fn wakeups(
    broker: &Broker,
    caller: Caller,
    request: WatchWakeupsRequest,
) -> Checked<impl Stream<Item = Checked<WatchWakeupsResponse>> + use<>> {
    let (scope, controller) =
        (request::optional_name("scope", &request.scope)?, request::name("manager", &request.manager)?);
    let wakeups = broker.wakeups(scope.clone(), caller.proposes_in(&scope)?).await?;
    let later = stream::try_unfold((wakeups, caller, controller), |(mut wakeups, caller, controller)| async move {
        let mut response = WatchWakeupsResponse::default();
        while !response.everyone && response.managers.is_empty() {
            for wakeup in wakeups.next().await? {
                match wakeup {
                    Wakeup::Everyone => response.everyone = true,
                    Wakeup::Manager(name, key) => {
                        if names_manager(&controller, &name) && caller.may_as(Permission::Propose, &name, &key).is_ok()
                        {
                            response.managers.push(name);
                        }
                    }
                }
            }
        }
        Checked::Ok(Some((response, (wakeups, caller, controller))))
    });
    Ok(stream::iter([Ok(WatchWakeupsResponse { everyone: true, managers: Vec::new() })]).chain(later))
}
