//! `updateGroups`: for a target that takes one sort of change in a call.

use super::keys;
use super::load::Reader;
use crate::document::yaml::Node;
use crate::document::{Pattern, Text};

#[derive(Debug)]
pub struct UpdateGroup {
    pub name: Text,
    pub paths: Vec<Pattern>,
}

impl UpdateGroup {
    pub(super) fn read(reader: &mut Reader, node: &Node) -> Self {
        let listed = node.get("path").map(Node::one_or_many).unwrap_or_default();
        if reader.known_keys(node, keys::GROUP) && (listed.is_empty() || node.get("name").is_none()) {
            reader.error(node.mistake("a group needs a `name` and a `path`, as in {name: version, path: version}"));
        }
        Self {
            name: node.get("name").and_then(|name| reader.name(name)).unwrap_or_default(),
            paths: listed.iter().filter_map(|path| reader.path(path)).collect(),
        }
    }
}
