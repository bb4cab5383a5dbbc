//! Finds the fields in which two documents differ, as the policy divides and compares them.

use foldhash::HashMap;
use indexmap::IndexMap;

use crate::document::{Path, Segment, Selector, Value};
use crate::engine::model::{Change, EngineError, Field, LastValue, Observed, hash};
use crate::engine::tree::{ROOT, SiteId, Size, Tree, sole_writer};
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

    /// Whatever the two documents have at `path`.
    pub fn at(before: &mut Tree<'_>, after: &mut Tree<'_>, path: Path) -> Self {
        let [was, site] = [before.site_at(&path), after.site_at(&path)];
        Self { path, was, site, is_order: false, values: [value_at(before, was, None), value_at(after, site, None)] }
    }

    /// The same for the same value at the same place, whoever works it out.
    pub fn mark(&self) -> i64 {
        hash(&format!("{} {}", self.path, self.values[1].digest))
    }

    pub fn change(&self) -> Change {
        let [before, after] = self.values.each_ref().map(|value| value.shown.clone());
        Change { before, after, ..Change::at(&self.path) }
    }
}

pub fn marks<'d>(differences: impl IntoIterator<Item = &'d Difference>) -> Vec<i64> {
    let mut marks = Vec::from_iter(differences.into_iter().map(Difference::mark));
    marks.sort_unstable();
    marks
}

/// A place that may differ. For the order of a list, the names of the items that stay, as each document has them.
type Candidate = (Path, Option<[Value; 2]>);

/// With `is_sent`, the later document is what a writer sends, so a `writeOnly` value in it is no mask.
pub fn differences(before: &mut Tree<'_>, after: &mut Tree<'_>, is_sent: bool) -> Result<Vec<Difference>, EngineError> {
    let mut walk = Walk {
        policy: after.policy,
        is_sent,
        candidates: Vec::new(),
        size: Size::up_to(after.environment.most_fields),
    };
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

/// The fields whose last observed value is not the one that both trees have.
pub fn missed(before: &mut Tree<'_>, after: &mut Tree<'_>, observed: &Observed) -> Vec<Difference> {
    let known = observed.fields.iter().filter(|field| !field.path.is_root());
    let known = Vec::from_iter(known.filter_map(|field| Some((&field.path, field.values.first()?))));
    known.iter().for_each(|(path, _)| _ = after.site_at(path));
    after.mark_derived_secrets();
    let differences = known.into_iter().filter_map(|(path, last)| {
        let mut difference = Difference::at(before, after, path.clone());
        let (now, shape) = (difference.values[1].clone().cut_short(), &after[difference.site].shape);
        // Of an order, or of an item with later changes inside it, the value itself is not kept.
        let is_comparable = !shape.is_ordered() && (last.shown != Some(Value::empty_object()) || now.shown.is_none());
        // A new policy can change a value's digest, or how it is shown.
        let differs = now.digest != last.digest && now.shown != last.shown && !shape.is_never_sent();
        // The value may have become a secret since.
        let [shown] = after.shown(difference.site, [last.shown.as_ref()]);
        difference.values[0] = LastValue { shown, ..last.clone() };
        (is_comparable && differs).then_some(difference)
    });
    differences.collect()
}

fn value_at(tree: &Tree<'_>, id: SiteId, order: Option<Value>) -> LastValue {
    let [shown] = tree.shown(id, [tree[id].live]);
    // The target credits a value that was kept from a writer to that writer.
    let is_kept =
        |field: &&Field| field.has_writers() && !field.writer.is_empty() && tree.shows(id, field.seen.as_ref());
    let remembered = tree[id].field.as_deref().filter(is_kept);
    let digest = order.as_ref().or(tree.live_value(id)).map(|value| tree.digest(id, value).canonical);
    LastValue {
        writer: remembered.map_or_else(|| sole_writer(tree, id), |field| field.writer.clone()),
        digest: digest.map_or(0, |digest| u64::from_be_bytes(std::array::from_fn(|at| digest[at]))),
        shown: order.or(shown),
        ..LastValue::default()
    }
}

struct Walk<'p> {
    policy: &'p Policy,
    is_sent: bool,
    candidates: Vec<Candidate>,
    size: Size,
}

impl Walk<'_> {
    /// An item or `whole` object that comes or goes is one change.
    fn compare(&mut self, shape: &Shape<'_>, path: &Path, values: [Option<&Value>; 2]) {
        let is_unknown = shape.is_write_only() && (!self.is_sent || values[1].is_none());
        if values[0] == values[1] || is_unknown || self.size.is_over() {
            return;
        }
        self.size.add(path.segments().iter().map(Segment::weight).sum());
        let last = path.segments().last();
        let is_whole = matches!(last, Some(Segment::Item { selector: Selector::Value(_), .. }))
            || (values.contains(&None) && (shape.is_whole() || last.is_some_and(Segment::is_item)));
        // An empty object is a field while it is empty, as a selector of everything is.
        let is_empty =
            |value: &Value| value.as_object().is_some_and(|object| object.iter().all(|(_, member)| member.is_null()));
        let is_whole =
            is_whole || (values.contains(&None) && !shape.is_nullable() && values.into_iter().flatten().all(is_empty));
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
        let is_server_set = shape.is_never_sent()
            || self.policy.version_field.as_ref() == Some(path)
            || (self.policy.reads_managed_fields
                && path
                    .segments()
                    .iter()
                    .map(|segment| segment.key().map(|key| key.as_str()))
                    .eq(MANAGED_FIELDS.map(Some)));
        if !is_server_set {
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
