//! Mistakes in `updateGroups`.

use super::Lint;
use crate::document::yaml::Node;

impl Lint<'_> {
    pub(super) fn update_groups(&mut self, root: &Node) {
        let (groups, nodes) = (&self.policy.update_groups, root.get("updateGroups").and_then(|all| all.items().ok()));
        let mut names = foldhash::HashSet::default();
        for (place, (group, node)) in groups.iter().zip(nodes.unwrap_or_default()).enumerate() {
            if !group.name.is_empty() && !names.insert(&group.name) {
                self.error(node.at, format!("two groups are named `{}`; give one of them all the paths", group.name));
            }
            for path in &group.paths {
                let first = self.shape(&path.0).update_group();
                if let Some(why) = self.unreachable(path) {
                    self.warn(node.at, format!("`{path}` is never in this group: {why}"));
                } else if first < place && groups[first].paths.iter().any(|wider| wider.includes(path)) {
                    let name = &groups[first].name;
                    self.warn(node.at, format!("`{path}` is never in this group, as {name} comes first and covers it"));
                }
            }
        }
    }
}
