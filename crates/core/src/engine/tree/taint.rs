//! A field that follows a secret, or is bounded by one, would give it away. So it is one too.

use super::{ROOT, SiteId, Tree};
use crate::policy::Secrecy;

use crate::policy::expression::{Origin, Read};

impl Tree<'_> {
    pub(in crate::engine) fn mark_derived_secrets(&mut self) {
        if !self.policy.may_derive_secrets() {
            return;
        }
        loop {
            let derived = self.ids().map(|id| (id, self.secrecy_of_sources(id)));
            let raised = Vec::from_iter(derived.filter(|(id, secrecy)| *secrecy > self[*id].secrecy));
            if raised.is_empty() {
                return;
            }
            raised.into_iter().for_each(|(id, secrecy)| self[id].secrecy = secrecy);
        }
    }

    fn secrecy_of_sources(&self, id: SiteId) -> Secrecy {
        let reads = self[id].shape.sources().flat_map(|expression| expression.places());
        reads.filter(|read| !read.only_presence).map(|read| self.secrecy_of_read(id, read)).max().unwrap_or_default()
    }

    fn secrecy_of_read(&self, id: SiteId, read: &Read) -> Secrecy {
        let start = match read.variable.source() {
            Origin::Document | Origin::Next => ROOT,
            Origin::Item => self[id].item.unwrap_or(id),
            Origin::OuterItem | Origin::LiveOuterItem => self.outer_item(id).unwrap_or(id),
            Origin::Annotations => {
                return self
                    .policy
                    .overrides
                    .iter()
                    .map(|entry| self.policy.secrecy_of_override(entry))
                    .max()
                    .unwrap_or_default();
            }
            Origin::Other => return Secrecy::Plain,
        };
        let shape = read.keys.iter().fold(self[start].shape.clone(), |shape, key| shape.key(key));
        let documents = [self[start].live, self[start].desired].into_iter().flatten();
        let values = documents.filter_map(|document| read.keys.iter().try_fold(document, |v, key| v.get(key)));
        let (found, is_exact) = self.follow(start, &read.keys);
        let sites = self.subtree(found).take(if is_exact { usize::MAX } else { 1 }).map(|id| self[id].secrecy);
        let of_place = if shape.is_sensitive() { Secrecy::Sensitive } else { Secrecy::Plain };
        values.map(|value| shape.secrecy_of(value)).chain(sites).fold(of_place, Secrecy::max)
    }
}
