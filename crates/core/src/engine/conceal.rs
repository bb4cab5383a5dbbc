//! Takes what a policy hides or calls sensitive out of what was stored under an earlier one.

use std::sync::Arc;

use super::model::{
    Change, Contests, Digest, Environment, Event, EventKind, Field, FieldValue, Observed, REDACTED, Reason, State,
    is_stand_in,
};
use super::tree::{SiteId, Tree};
use crate::document::{Path, Segment, Selector, Value};
use crate::policy::{Policy, Secrecy};

const LEFT_OUT: &str = "The message is left out, as it may quote a value that is no longer shown.";

/// For one resource.
pub struct Concealer<'a> {
    tree: Tree<'a>,
}

impl<'a> Concealer<'a> {
    pub fn new(policy: &'a Policy, environment: Environment<'a>) -> Self {
        Self { tree: Tree::bare(policy, environment, None, 0) }
    }

    /// Says whether it has changed any.
    pub fn events(&mut self, events: &mut [Event]) -> bool {
        let changes = events.iter().flat_map(|event| &event.changes);
        self.add_sites(changes.filter_map(|change| change.path.as_path()));
        events.iter_mut().map(|event| usize::from(self.event(event))).sum::<usize>() > 0
    }

    /// Says whether it has changed it. Its fields keep their names, so it serves for showing, and not for deciding.
    pub fn state(&mut self, state: &mut State) -> bool {
        let before = state.clone();
        self.add_sites(state.fields.iter().map(|field| field.path.clone()));
        state.fields.retain(|field| self.nameable_part(&field.path) == field.path);
        for field in &mut state.fields {
            *field = Arc::new(self.field(Field::clone(field)));
        }
        self.observed(Arc::make_mut(&mut state.head.observed));
        self.contests(Arc::make_mut(&mut state.head.contests));
        for in_force in state.head.managers.iter_mut().flat_map(|manager| &mut manager.overrides) {
            if in_force.is_secret_under(self.tree.policy) {
                in_force.value = None;
            }
        }
        if *state == before {
            return false;
        }
        // The mark of a value in the clear is not keyed.
        state.head.managers.iter_mut().for_each(|manager| manager.flips.clear());
        true
    }

    pub(super) fn observed(&mut self, observed: &mut Observed) {
        self.add_sites(observed.wants.iter().map(|want| want.path.clone()));
        observed.wants.retain(|want| self.nameable_part(&want.path) == want.path);
        for want in &mut observed.wants {
            let id = self.tree.site_at(&want.path);
            want.values.iter_mut().flatten().for_each(|value| *value = self.value(id, value));
        }
        self.add_sites(observed.fields.iter().map(|field| field.path.clone()));
        observed.fields.retain(|field| self.nameable_part(&field.path) == field.path);
        for field in &mut observed.fields {
            let id = self.tree.site_at(&field.path);
            for value in field.values.iter_mut().flat_map(|last| &mut last.shown) {
                let (is_item, shown) = (self.tree[id].segment.is_item(), self.value(id, value));
                // An item that was cut short is not known to be a secret, only to have been there.
                let is_cut_item =
                    is_item && value.as_str().is_some_and(|text| text.starts_with('{') && text.ends_with('…'));
                *value = if is_cut_item && shown != *value { Value::empty_object() } else { shown };
            }
        }
    }

    pub(super) fn contests(&mut self, contests: &mut Contests) {
        self.add_sites(contests.0.keys().cloned());
        contests.0.retain(|path, _| self.nameable_part(path) == *path);
        for (path, side) in contests.sides_mut() {
            let id = self.tree.site_at(path);
            side.last.shown.iter_mut().for_each(|value| *value = self.value(id, value));
        }
    }

    fn add_sites(&mut self, paths: impl Iterator<Item = Path>) {
        for path in paths {
            self.tree.site_at(&path);
        }
        self.tree.mark_derived_secrets();
    }

    fn field(&mut self, mut field: Field) -> Field {
        let id = self.tree.site_at(&field.path);
        for stored in field.values_mut() {
            *stored = match stored.as_value().map(|value| (value, self.value(id, value))) {
                Some((value, shown)) if shown != *value => {
                    FieldValue::Secret(Digest { is_hidden: shown != REDACTED.into(), ..self.tree.digest(id, value) })
                }
                _ => self.tree.seal(id, stored),
            };
        }
        field
    }

    fn value(&self, id: SiteId, value: &Value) -> Value {
        let shape = &self.tree[id].shape;
        // What was cut short cannot be looked into.
        let is_cut = |text: &str| text.ends_with('…') && (text.starts_with(['{', '[']) || shape.text().is_some());
        if value.as_str().is_some_and(is_cut) && shape.may_conceal() {
            return REDACTED.into();
        }
        let opened = if is_stand_in(value) { value.clone() } else { shape.opened_live(value) };
        match self.tree.shown(id, [Some(&opened)]) {
            [Some(shown)] if shown != opened && !value.is_empty_container() => shown,
            _ => value.clone(),
        }
    }

    /// `path` as far as the first item whose name spells a secret.
    fn nameable_part(&self, path: &Path) -> Path {
        let mut shape = self.tree.policy.root();
        let length = path.segments().iter().position(|segment| {
            shape = shape.child(segment);
            match segment {
                Segment::Item { selector: Selector::Value(value), .. } => shape.secrecy_of(value) != Secrecy::Plain,
                Segment::Item { selector: Selector::Keys(keys), .. } => {
                    keys.iter().any(|(key, _)| shape.key(key).is_sensitive())
                }
                Segment::Key(_) | Segment::Index(_) => false,
            }
        });
        length.map_or_else(|| path.clone(), |length| path.prefix(length))
    }

    fn event(&mut self, event: &mut Event) -> bool {
        let before = event.clone();
        for change in &mut event.changes {
            let Some(path) = change.path.as_path() else { continue };
            let (id, nameable) = (self.tree.site_at(&path), self.nameable_part(&path));
            // A change of owner has names for values.
            if event.kind != EventKind::OwnerChange {
                for value in [&mut change.before, &mut change.after].into_iter().flatten() {
                    *value = self.value(id, value);
                }
            }
            if nameable != path {
                change.path = (&nameable).into();
                event.summary = "the summary is left out, as it may name a value that is no longer shown".to_owned();
            }
        }
        let concealed = event.changes.iter().zip(&before.changes).filter(|(new, old)| new != old);
        let concealed: foldhash::HashSet<_> = concealed.map(|(new, _)| new.path.clone()).collect();
        for change in event.changes.iter_mut().filter(|change| !change.message.is_empty()) {
            if concealed.contains(&change.path)
                || (!concealed.is_empty() && may_quote_others(change))
                || self.is_warning_on_secret(change)
            {
                change.message = LEFT_OUT.to_owned();
            }
        }
        // A target's error often quotes what it was sent.
        if let Some((start, _)) =
            event.summary.split_once(" did not happen: ").filter(|_| event.kind == EventKind::Confirmation)
        {
            event.summary = format!("{start} did not happen");
        }
        *event != before
    }

    /// A warning has no values beside it that could show whether it quotes one.
    fn is_warning_on_secret(&mut self, change: &Change) -> bool {
        let Some(path) = change.path.as_path().filter(|path| change.reason.is_none() && !path.is_root()) else {
            return false;
        };
        let id = self.tree.site_at(&path);
        let site = &self.tree[id];
        let is_secret = site.secrecy.max(site.shape.secrecy()) != Secrecy::Plain
            || (site.shape.is_atomic() && site.shape.may_conceal());
        is_secret && !change.message.contains("a sensitive value")
    }
}

/// These quote a rival's value or a bound.
fn may_quote_others(change: &Change) -> bool {
    let reasons = [
        Reason::OwnedByOther,
        Reason::PolicyError,
        Reason::OutOfRange,
        Reason::Invalid,
        Reason::Clamped,
        Reason::Adjusted,
    ];
    change.reason.is_some_and(|reason| reasons.contains(&reason))
}
