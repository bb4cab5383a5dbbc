//! A field that follows a secret, or is bounded by one, would give it away. So it is one too.

use super::{ROOT, SiteId, Tree};
use crate::document::Value;
use crate::policy::expression::{Origin, Read};

impl Tree<'_> {
    pub(in crate::engine::read) fn mark_derived_secrets(&mut self) {
        if !self.policy.has_secrets {
            return;
        }
        loop {
            let derived: Vec<_> =
                self.ids().filter(|id| !self[*id].is_secret && self.derives_from_secret(*id)).collect();
            if derived.is_empty() {
                return;
            }
            derived.into_iter().for_each(|id| self[id].is_secret = true);
        }
    }

    fn derives_from_secret(&self, id: SiteId) -> bool {
        let shape = &self[id].shape;
        let bounds = shape.range().into_iter().flat_map(|range| range.min.iter().chain(&range.max));
        let expressions = bounds.chain(shape.follows()).chain(shape.pending());
        expressions
            .flat_map(|expression| expression.places())
            .any(|read| !read.only_presence && self.reads_secret(id, read))
    }

    fn reads_secret(&self, id: SiteId, read: &Read) -> bool {
        let start = match read.variable.source() {
            Origin::Document | Origin::Next => ROOT,
            Origin::Item => self[id].item.unwrap_or(id),
            Origin::OuterItem | Origin::LiveOuterItem => self.outer_item(id).unwrap_or(id),
            Origin::Annotations => {
                return self.policy.overrides.iter().any(|entry| self.policy.is_secret_override(entry));
            }
            Origin::Other => return false,
        };
        let shape = read.keys.iter().fold(self[start].shape.clone(), |shape, key| shape.key(key));
        let holds_secret = |document: &Value| {
            read.keys.iter().try_fold(document, |v, key| v.get(key)).is_some_and(|v| shape.holds_secret(v))
        };
        let (found, is_exact) = self.follow(start, &read.keys);
        shape.is_sensitive()
            || [self[start].live, self[start].desired].into_iter().flatten().any(holds_secret)
            || if is_exact { self.subtree(found).any(|id| self[id].is_secret) } else { self[found].is_secret }
    }
}
