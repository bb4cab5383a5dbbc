//! Holds and pauses in a person's words.

use fieldwarden_core::engine::Selector;

use super::{scope, time};
use crate::proto::{self, Block, Hold, Pause, Reason};

fn paths(paths: &[String]) -> Option<String> {
    (!paths.iter().any(|path| path == "**")).then(|| paths.join(", "))
}

pub fn hold(hold: &Hold) -> String {
    let what = paths(&hold.paths).unwrap_or_else(|| "the whole resource".to_owned());
    format!("{} holds {what} until {}: {}", hold.manager, time(hold.expire_time.as_ref()), hold.because)
}

pub fn pause(pause: &Pause) -> String {
    let proto::Selector { kind, scope: own_scope, name, manager } = pause.selector.clone().unwrap_or_default();
    let resources = match (kind.as_str(), name.as_str()) {
        ("", "") => None,
        (kind, "") => Some(format!("every {kind}")),
        (kind, name) => Some(format!("{kind} {name}").trim_start().to_owned()),
    };
    let target = match (paths(&pause.paths), resources) {
        (Some(paths), Some(resources)) => Some(format!("{paths} of {resources}")),
        (paths, resources) => paths.or(resources),
    };
    let some = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let words = [
        ("All writes", Some(String::new())),
        (" by ", some(&manager)),
        (" to ", target),
        (" in the scope ", own_scope.as_deref().map(|name| scope(name).to_owned())),
        (" are paused", Some(String::new())),
        (" from ", some(&time(pause.start_time.as_ref()))),
        (" until ", some(&time(pause.expire_time.as_ref()))),
        (", except for ", some(&pause.exceptions.join(", "))),
        (": ", Some(pause.because.clone())),
        (". Set by ", some(&pause.set_by)),
    ];
    words.into_iter().filter_map(|(link, words)| Some(format!("{link}{}", words?))).collect()
}

/// Whether it covers anything that `selector` matches.
pub fn is_pause_within(pause: &Pause, selector: &proto::Selector) -> bool {
    let [own, other] = [pause.selector.clone().unwrap_or_default(), selector.clone()].map(|given| Selector {
        kind: given.kind.into(),
        scope: given.scope.map(Into::into),
        name: given.name.into(),
        manager: given.manager.into(),
    });
    own.meets(&other)
}

/// Empty if only a change of policy or of someone's wish ends it.
pub fn block_end(block: &Block) -> String {
    match &block.expire_time {
        None if block.reason() == Reason::Held => "resumed".to_owned(),
        end => time(end.as_ref()),
    }
}
