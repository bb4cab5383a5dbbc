//! Finds the fields in which two documents differ, as the policy divides and compares them.

use foldhash::HashMap;
use indexmap::IndexMap;
use sha2::{Digest, Sha256};

use super::attribution::sole_writer;
use super::tree::Size;
use super::{ROOT, SiteId, Tree};
use crate::document::{Path, SHOWN_BYTES, Segment, Selector, Value};
use crate::engine::model::{Change, EngineError, LastValue};
use crate::policy::{Form, MANAGED_FIELDS, Policy, Shape};

pub struct Difference {
    pub path: Path,
    /// In the trees of the earlier and the later document.
    pub was: SiteId,
    pub site: SiteId,
    /// Only the order of the list's items differs here.
    pub is_order: bool,
    /// Before and after, each with its writer if `managedFields` proves one.
    pub values: [LastValue; 2],
}

impl Difference {
    /// The resource itself, which is created or deleted.
    pub fn of_resource() -> Self {
        Self { path: Path::default(), was: ROOT, site: ROOT, is_order: false, values: Default::default() }
    }

    /// The same for the same value at the same place, whoever works it out.
    pub fn mark(&self) -> i64 {
        hash(&format!("{} {}", self.path, self.values[1].digest))
    }

    pub fn change(&self) -> Change {
        let [before, after] =
            self.values.each_ref().map(|value| value.shown.as_ref().map(|shown| shown.cut_short(SHOWN_BYTES)));
        Change { before, after, ..Change::at(&self.path) }
    }
}

pub fn marks<'d>(differences: impl IntoIterator<Item = &'d Difference>) -> Vec<i64> {
    let mut marks = Vec::from_iter(differences.into_iter().map(Difference::mark));
    marks.sort_unstable();
    marks
}

pub fn hash(text: &str) -> i64 {
    let digest = Sha256::digest(text);
    i64::from_be_bytes(std::array::from_fn(|at| digest[at]))
}

/// A place that may differ. For the order of a list, the names of the items that stay, as each document has them.
type Candidate = (Path, Option<[Value; 2]>);

pub fn differences(before: &mut Tree<'_>, after: &mut Tree<'_>) -> Result<Vec<Difference>, EngineError> {
    let mut walk = Walk { policy: after.policy, candidates: Vec::new(), size: Size::default() };
    walk.compare(&after.policy.root(), &Path::default(), [before[ROOT].live, after[ROOT].live]);
    walk.size.check()?;
    let sites: Vec<_> = walk.candidates.iter().map(|(path, _)| [before.site_at(path), after.site_at(path)]).collect();
    before.mark_derived_secrets();
    after.mark_derived_secrets();
    let differences = walk.candidates.into_iter().zip(sites).map(|((path, order), [was, site])| {
        let is_order = order.is_some();
        let [old, new] = order.map_or([None, None], |orders| orders.map(Some));
        Difference { path, was, site, is_order, values: [value_at(before, was, old), value_at(after, site, new)] }
    });
    Ok(differences.filter(|Difference { values: [before, after], .. }| before.digest != after.digest).collect())
}

fn value_at(tree: &Tree<'_>, id: SiteId, order: Option<Value>) -> LastValue {
    let [shown] = tree.shown(id, [tree[id].live]);
    let digest = order.as_ref().or(tree.live_value(id)).map(|value| tree.digest(id, value).canonical);
    LastValue {
        writer: sole_writer(tree, id),
        digest: digest.map_or(0, |digest| u64::from_be_bytes(std::array::from_fn(|at| digest[at]))),
        shown: order.or(shown),
        ..LastValue::default()
    }
}

struct Walk<'p> {
    policy: &'p Policy,
    candidates: Vec<Candidate>,
    size: Size,
}

impl Walk<'_> {
    /// An item or `whole` object that comes or goes is one change.
    fn compare(&mut self, shape: &Shape<'_>, path: &Path, values: [Option<&Value>; 2]) {
        if values[0] == values[1] || shape.is_write_only() || self.size.is_over() {
            return;
        }
        self.size.add(path.segments().iter().map(Segment::weight).sum());
        let last = path.segments().last();
        let is_whole = matches!(last, Some(Segment::Item { selector: Selector::Value(_), .. }))
            || (values.contains(&None) && (shape.is_whole() || last.is_some_and(Segment::is_item)));
        let both_are = |form| !is_whole && values.into_iter().flatten().all(|value| shape.form(value) == form);
        if path.is_root() || both_are(Form::Members) {
            self.compare_parts(shape, path, values.map(|value| members(shape, value)));
        } else if both_are(Form::Items) {
            let items = values.map(|value| items(shape, value));
            self.compare_order(shape, path, &items);
            self.compare_parts(shape, path, items);
        } else {
            self.add(shape, path, None);
        }
    }

    fn compare_parts(&mut self, shape: &Shape<'_>, path: &Path, [before, after]: [Parts<'_>; 2]) {
        let gone = before.iter().filter(|(identity, _)| !after.contains_key(*identity));
        for (identity, (segment, _)) in after.iter().chain(gone) {
            let values = [&before, &after].map(|parts| parts.get(identity).map(|(_, value)| *value));
            if values[0] != values[1] {
                self.compare(&shape.child(segment), &path.child(segment.clone()), values);
            }
        }
    }

    fn compare_order(&mut self, shape: &Shape<'_>, path: &Path, [before, after]: &[Parts<'_>; 2]) {
        if shape.is_ordered() {
            let staying = after.iter().filter(|(identity, _)| before.contains_key(*identity));
            let names: HashMap<_, _> = staying
                .map(|(identity, (segment, _))| (identity, Path::default().child(segment.clone()).to_string()))
                .collect();
            let order = |items: &Parts<'_>| {
                Value::list(items.keys().filter_map(|identity| Some(names.get(identity)?.as_str().into())))
            };
            self.add(shape, path, Some([order(before), order(after)]));
        }
    }

    fn add(&mut self, shape: &Shape<'_>, path: &Path, order: Option<[Value; 2]>) {
        let is_targets = shape.is_never_sent()
            || self.policy.version_field.as_ref() == Some(path)
            || (self.policy.reads_managed_fields
                && path
                    .segments()
                    .iter()
                    .map(|segment| segment.key().map(|key| key.as_str()))
                    .eq(MANAGED_FIELDS.map(Some)));
        if !is_targets {
            self.candidates.push((path.clone(), order));
        }
    }
}

/// By identity, each with its name.
pub type Parts<'v> = IndexMap<Segment, (Segment, &'v Value)>;

pub fn members<'v>(shape: &Shape<'_>, value: Option<&'v Value>) -> Parts<'v> {
    let members = value.and_then(Value::as_object).into_iter().flat_map(|object| object.iter());
    members.map(|(key, value)| (Segment::Key(shape.member_identity(key)), (Segment::Key(key.clone()), value))).collect()
}

pub fn items<'v>(shape: &Shape<'_>, value: Option<&'v Value>) -> Parts<'v> {
    let items = shape.items(value.and_then(Value::as_list).unwrap_or_default());
    items.into_iter().map(|item| (item.identity, (item.segment, item.value))).collect()
}
