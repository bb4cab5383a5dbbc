//! Turns the fields of requests into checked values.

pub(super) use fieldwarden_client::wire::request::*;

use crate::broker::BrokerError;
use crate::proto;
use crate::store::Selector;

pub(super) type Checked<T> = Result<T, BrokerError>;

pub(super) fn bad(field: &str, problem: impl ToString) -> BrokerError {
    BrokerError::bad_field(field, problem)
}

pub(super) fn selector(selector: Option<&proto::Selector>) -> Checked<Selector> {
    let Some(selector) = selector else { return Ok(Selector::default()) };
    Ok(Selector {
        kind: optional_name("selector.kind", &selector.kind)?,
        scope: selector.scope.as_ref().map(|scope| optional_name("selector.scope", scope)).transpose()?,
        name: optional_name("selector.name", &selector.name)?,
        manager: optional_name("selector.manager", &selector.manager)?,
    })
}
