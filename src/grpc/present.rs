//! Turns the broker's values into those of the API that several services share.

pub(super) use fieldwarden_client::wire::present::*;

use crate::proto;
use crate::store::Pause;

pub(super) fn pause(pause: &Pause) -> proto::Pause {
    let proto::Hold { paths, because, create_time, expire_time, .. } = hold(&pause.hold);
    let selector = proto::Selector {
        kind: pause.selector.kind.to_string(),
        scope: pause.selector.scope.as_ref().map(ToString::to_string),
        name: pause.selector.name.to_string(),
        manager: pause.selector.manager.to_string(),
    };
    let (start_time, exceptions) =
        (pause.starts.map(timestamp), pause.exceptions.iter().map(ToString::to_string).collect());
    proto::Pause {
        id: pause.id.to_string(),
        selector: Some(selector),
        paths,
        because,
        create_time,
        expire_time,
        start_time,
        exceptions,
        set_by: pause.set_by.to_string(),
    }
}
