//! What else live has in an item, a `whole` object or the resource, besides what managers put there.

use super::differences::{items, members};
use crate::document::{Path, Segment, Value};
use crate::engine::model::hash;
use crate::engine::tree::{ROOT, SiteId, Tree};
use crate::policy::{Form, Shape};

/// More undeclared values than this in the items of one patch are not followed.
const MOST_MARKS: usize = 64;

/// What the caller of [`remains`] makes of a site.
pub enum Part {
    /// It does not count, and neither does anything in it.
    Ignored,
    /// It does not count, but what is in it may.
    Entered,
    Unclaimed,
}

/// A value or an item that the policy does not put down to the target.
pub struct Remnant<'a> {
    pub path: Path,
    /// `None` for a `writeOnly` value that live does not show.
    value: Option<&'a Value>,
}

impl Remnant<'_> {
    /// The same for the same value at the same place. It is keyed, as the value may be a secret.
    fn mark(&self, tree: &Tree<'_>) -> i64 {
        let value = self.value.map(Value::canonical).unwrap_or_default();
        let digest = tree.environment.digest_key.digest(tree.environment.resource, &value, &value);
        hash(&format!("{} {:?}", self.path, digest.exact))
    }
}

/// What is in `unit` apart from its keys, what the target fills in, and what `judge` accounts for.
pub fn remains<'a>(tree: &Tree<'a>, unit: SiteId, judge: &dyn Fn(SiteId) -> Part) -> Vec<Remnant<'a>> {
    let mut walk = Walk { tree, judge, found: Vec::new() };
    if let Some(live) = tree[unit].live {
        walk.parts(Some(unit), &tree[unit].shape, &tree.path(unit), live);
    }
    let is_unshown = |id: &SiteId| {
        tree[*id].live.is_none()
            && tree.hidden(*id).is_some()
            && tree.upwards(*id).take_while(|above| *above != unit).all(|above| !matches!(judge(above), Part::Ignored))
    };
    let unshown = tree.subtree(unit).skip(1).filter(is_unshown).map(|id| Remnant { path: tree.path(id), value: None });
    let mut found = walk.found;
    found.extend(unshown);
    let fields = tree.subtree(unit).chain(tree.upwards(unit)).filter_map(|id| tree[id].field.as_ref());
    let came_back: foldhash::HashSet<_> = fields.flat_map(|field| &field.filled_in).collect();
    found.retain(|remnant| came_back.is_empty() || !came_back.contains(&remnant.mark(tree)));
    found
}

/// For the outermost item or `whole` object around each of `written`, the marks of what is neither declared nor written in it.
/// `written` is in order.
/// `None` if there are too many.
pub fn undeclared_marks(tree: &Tree<'_>, written: &[SiteId]) -> Option<Vec<(SiteId, i64)>> {
    let outermost = |id| tree.upwards(id).filter(|above| *above != ROOT && tree[*above].is_unit).last();
    let judge = |id: SiteId| match tree[id].live_form {
        _ if tree[id].wish.is_none() && tree[id].entries().is_empty() && written.binary_search(&id).is_err() => {
            Part::Unclaimed
        }
        Some(Form::Single) => Part::Ignored,
        Some(Form::Members | Form::Items) | None => Part::Entered,
    };
    let mut marks = Vec::new();
    for unit in std::collections::BTreeSet::from_iter(written.iter().copied().filter_map(outermost)) {
        let found = remains(tree, unit, &judge);
        if marks.len() + found.len() > MOST_MARKS {
            return None;
        }
        marks.extend(found.iter().map(|remnant| (unit, remnant.mark(tree))));
    }
    Some(marks)
}

/// Notes what a write's answer has in the items around `written` that was not `found` there before it.
pub fn note_filled_in(tree: &mut Tree<'_>, written: &[SiteId], found: &[i64]) {
    for (unit, mark) in undeclared_marks(tree, written).unwrap_or_default() {
        if tree[unit].field.is_some() && !found.contains(&mark) {
            let marks = &mut tree.field_mut(unit).filled_in;
            marks.insert(0, mark);
            marks.truncate(MOST_MARKS);
        }
    }
}

struct Walk<'w, 'a> {
    tree: &'w Tree<'a>,
    judge: &'w dyn Fn(SiteId) -> Part,
    found: Vec<Remnant<'a>>,
}

impl<'a> Walk<'_, 'a> {
    fn parts(&mut self, site: Option<SiteId>, shape: &Shape<'_>, path: &Path, value: &'a Value) {
        let keys = site.map_or(&[][..], |id| self.tree.key_fields(id));
        let parts = if value.as_list().is_some() { items(shape, Some(value)) } else { members(shape, Some(value)) };
        for (segment, value) in parts.into_values() {
            if !segment.key().is_some_and(|key| keys.contains(key)) {
                let inner = site.and_then(|id| self.tree.child(id, &segment));
                self.part(inner, &shape.child(&segment), path, segment, value);
            }
        }
    }

    fn part(&mut self, site: Option<SiteId>, shape: &Shape<'_>, above: &Path, segment: Segment, value: &'a Value) {
        let part = site.map_or(Part::Unclaimed, self.judge);
        let is_nothing = site.is_some_and(|id| self.tree[id].is_version || self.tree[id].is_cleared);
        if matches!(part, Part::Ignored) || is_nothing || shape.is_filled_in(value) {
            return;
        }
        let is_unit = segment.is_item() || shape.is_whole();
        let path = above.child(segment);
        if shape.form(value) != Form::Single && (matches!(part, Part::Entered) || !is_unit) {
            self.parts(site, shape, &path, value);
        } else if is_unit || !value.is_empty_container() {
            self.found.push(Remnant { path, value: Some(value) });
        }
    }
}
