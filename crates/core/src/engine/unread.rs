//! The parts of live that had no say in a decision, such as `status`. While only those change, the decision stands.
//!
//! It errs on the side of reading. A part counts as unread only if it is a member of plain objects all the way from the
//! root, and nothing in the call or the policy names it. Even then it matters that it is there.

use std::hash::{Hash, Hasher};

use sha2::{Digest, Sha256};

use super::decide::Verdicts;
use super::read::Reading;
use super::tree::{ROOT, SiteId, Tree};
use crate::document::{Path, Segment, Text, Value};
use crate::policy::expression::Variable;
use crate::policy::{Form, MANAGED_FIELDS, managed_fields};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unread {
    pub members: UnreadMembers,
    /// The version field, and the version below which a read is outdated. That much of it is read.
    oldest: Option<(Path, i64)>,
}

/// Members of one object, in the order of their keys. With `None` all of one is unread, and else those parts of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UnreadMembers(pub Vec<(Text, Option<UnreadMembers>)>);

impl Unread {
    /// Only for a decision that sends and stores nothing.
    pub(super) fn of(reading: &Reading<'_>, verdicts: &Verdicts<'_>, known_version: i64) -> Self {
        let (tree, policy) = (&reading.tree, reading.tree.policy);
        let has_holds = !reading.head.holds.is_empty() || !tree.environment.pauses.is_empty();
        let may_be_envelope = tree[ROOT].live.is_some_and(|live| policy.names_nothing_in(live))
            || policy.envelope_member(&reading.proposal.desired).is_some();
        if has_holds
            || may_be_envelope
            || policy.uses.clearing
            || reading.proposal.include_document
            || reading.proposal.is_leaving()
        {
            return Self::default();
        }
        let overridden = policy
            .overrides
            .iter()
            .filter_map(|entry| entry.path.as_ref())
            .map(|path| Vec::from_iter(policy.real_path(path).segments().iter().map_while(Segment::key).cloned()));
        let attributed = tree.managed_fields.are_read.get();
        let more = Vec::from_iter(overridden.chain(attributed.then(|| MANAGED_FIELDS.map(Text::from).into())));
        let named = Vec::from_iter(policy.live_reads.iter().chain(&more).map(Vec::as_slice));
        let finder = Finder { tree, verdicts };
        let members = tree[ROOT].live.and_then(|live| finder.within(Some(ROOT), live, &named)).unwrap_or_default();
        Self {
            members,
            oldest: policy.version_field.clone().filter(|_| known_version != 0).map(|path| (path, known_version)),
        }
    }

    /// The same for two documents that differ only in what is unread.
    pub fn digest(&self, live: &Value) -> [u8; 32] {
        let mut bytes = Bytes(Vec::with_capacity(4 << 10));
        bytes.write_u8(self.is_outdated(live).into());
        // The answer says whether live has them, even if nothing in them was read.
        bytes.write_u8(managed_fields(live).is_some().into());
        self.members.write(live, &mut bytes);
        Sha256::digest(bytes.0).into()
    }

    pub fn is_outdated(&self, live: &Value) -> bool {
        self.oldest.as_ref().is_some_and(|(path, oldest)| {
            live.at(path).and_then(Value::as_version).is_some_and(|version| version < *oldest)
        })
    }
}

impl UnreadMembers {
    fn write(&self, value: &Value, bytes: &mut Bytes) {
        bytes.write_u8(value.as_object().is_some().into());
        let Some(object) = value.as_object() else { return value.hash(bytes) };
        bytes.write_usize(object.iter().len());
        for (key, member) in object.iter() {
            key.hash(bytes);
            match self.0.binary_search_by(|(name, _)| name.cmp(key)).map(|at| &self.0[at].1) {
                Ok(None) => bytes.write_u8(member.is_null().into()),
                Ok(Some(parts)) => parts.write(member, bytes),
                Err(_) => member.hash(bytes),
            }
        }
    }

    /// How many members it names.
    pub fn count(&self) -> usize {
        self.0.iter().map(|(_, parts)| 1 + parts.as_ref().map_or(0, Self::count)).sum()
    }
}

/// What `Hash` writes is never the start of what it writes for another value, so it can stand for the value.
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        0
    }
}

struct Finder<'t, 'a> {
    tree: &'t Tree<'a>,
    verdicts: &'t Verdicts<'t>,
}

impl Finder<'_, '_> {
    /// `named` has the ways from here to what is read although it may have no site.
    fn within(&self, site: Option<SiteId>, live: &Value, named: &[&[Text]]) -> Option<UnreadMembers> {
        let object = live.as_object().filter(|_| site.is_none_or(|id| self.is_plain_object(id)))?;
        let is_read_leaf = |child: &&SiteId| {
            self.tree[**child].live_form.is_some_and(|form| form != Form::Members) && !self.tree[**child].is_version
        };
        let read_leaves = site.map_or(0, |id| self.tree[id].children.iter().filter(is_read_leaf).count());
        if read_leaves == object.iter().len() || named.iter().any(|way| way.is_empty()) {
            return None;
        }
        let member = |(key, value): (&Text, &Value)| {
            let site = site.and_then(|id| self.tree.child(id, &Segment::Key(key.clone())));
            let named = Vec::from_iter(named.iter().filter(|way| way[0] == *key).map(|way| &way[1..]));
            // The version goes only into a patch or a commit.
            let is_unread = named.is_empty() && site.is_none_or(|id| self.tree[id].is_version && self.is_idle(id));
            Some((key.clone(), if is_unread { None } else { Some(self.within(site, value, &named)?) }))
        };
        Some(UnreadMembers(object.iter().filter_map(member).collect())).filter(|unread| !unread.0.is_empty())
    }

    /// Whether the site is only the way to others, and nothing looks at its object as a whole.
    fn is_plain_object(&self, id: SiteId) -> bool {
        let site = &self.tree[id];
        site.live_form == Some(Form::Members) && (id == ROOT || !site.is_unit) && self.is_idle(id) && !site.may_prune()
    }

    fn is_idle(&self, id: SiteId) -> bool {
        let (site, shape) = (&self.tree[id], &self.tree[id].shape);
        let has_condition = |(_, rule): (_, &crate::policy::Rule)| {
            rule.when.as_ref().is_some_and(|when| when.reads(Variable::LiveValue))
        };
        (site.wish.is_none() && site.field.is_none() && site.clash.is_none() && site.defect.is_none())
            && (self.verdicts.by_site[id].is_none() && self.verdicts.covered_by[id].is_none())
            && (site.is_visible && !site.is_removed && site.queued.is_none())
            && !(shape.reads_live() || shape.may_be_absent() || shape.rules().any(has_condition))
    }
}
