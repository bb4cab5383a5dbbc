//! Follows the values of the writers that are watched, and counts their set-backs.

use std::sync::Arc;

use chrono::TimeDelta;

use super::model::known_writers::{
    Deployer, is_autoscaler, is_control_plane, is_control_plane_manager, is_hook, is_short_lived,
};
use super::model::{Environment, Head, LastValue, Observation, hash};
use super::read::Difference;
use super::tree::{SiteId, Tree, is_scaled};
use crate::document::{Path, Value};
use crate::policy::{FightTerms, Policy, Shape};

/// A writer that removes its own value, or scales to zero, leaves no name. So a schedule that does that each night,
/// and undoes it each morning, would look like a fight with someone unknown.
const LESS_THAN_DAILY: TimeDelta = TimeDelta::hours(22);

/// One observed write.
pub struct Watched<'a> {
    pub observation: &'a Observation,
    pub policy: &'a Policy,
    pub environment: Environment<'a>,
}

impl Watched<'_> {
    /// `trees` have the earlier and the later document. A change that `is_managers` was counted when it was proposed.
    pub fn note_changes(
        &self,
        head: &mut Head,
        [before, after]: [&Tree<'_>; 2],
        changes: Vec<Difference>,
        is_managers: impl Fn(SiteId) -> bool,
    ) {
        let is_hook = self.observation.after.as_ref().is_some_and(is_hook);
        for Difference { path, was, site, values: [old, new], .. } in changes {
            let old = stamped(old, self.observation.before.as_ref(), is_scaled(before, was));
            let new = stamped(new, self.observation.after.as_ref(), is_scaled(after, site));
            let set_back = Arc::make_mut(&mut head.observed).note(&path, [old, new], self.environment.now);
            if let Some(values) = set_back.filter(|_| !is_hook && !is_managers(site)) {
                self.count(head, &path, &after[site].shape, values);
            }
        }
    }

    /// The resource's existence counts as a value.
    pub fn note_creation_or_deletion(&self, head: &mut Head, writer: LastValue) {
        let (root, observed) = (Path::default(), Arc::make_mut(&mut head.observed));
        let (is_routine, new) = match &self.observation.after {
            Some(object) => (
                is_short_lived(&self.environment.resource.kind, object),
                LastValue { digest: owners(object), shown: Some(Value::empty_object()), ..writer },
            ),
            None => (is_control_plane(&writer.user) || is_control_plane_manager(&writer.writer), writer),
        };
        if is_routine {
            return observed.fields.retain(|field| field.path != root);
        }
        let known = observed.fields.iter().find(|field| field.path == root).and_then(|field| field.values.first());
        let old = match known {
            Some(known) if known.shown.is_some() != new.shown.is_some() => known.clone(),
            _ if new.shown.is_some() => LastValue::default(),
            _ => LastValue { digest: 1, shown: Some(Value::empty_object()), ..LastValue::default() },
        };
        let new = stamped(new, self.observation.after.as_ref(), false);
        if let Some(values) = observed.note(&root, [old, new], self.environment.now) {
            self.count(head, &root, &self.policy.root(), values);
        }
    }

    fn count(&self, head: &mut Head, path: &Path, shape: &Shape<'_>, values: [LastValue; 2]) {
        let ([replaced, own], now) = (&values, self.environment.now);
        let wants = || head.observed.wants.iter().filter(|want| want.path == *path);
        // It was made before a writer was stopped here, and is only seen late.
        if wants().any(|want| self.observation.version <= want.version) {
            return;
        }
        if wants().any(|want| want.writer == own.name()) {
            Arc::make_mut(&mut head.observed).wants.retain(|want| want.path != *path || want.writer != own.name());
        }
        // A rule that names an owner must not hide a fight which goes on in spite of it.
        let is_going_on = head.contests.0.get(path).is_some_and(|contest| contest.is_announced);
        let is_owner = shape.rules().any(|(_, rule)| rule.is_owned_by([&own.writer, &own.user]));
        if is_autoscaler(&own.writer) || (is_owner && !is_going_on) {
            return;
        }
        let mut terms = shape.fight_terms();
        let may_be_own =
            replaced.name().is_empty() && replaced.shown.as_ref().is_none_or(|value| *value == Value::Int(0));
        if may_be_own && terms.within == FightTerms::DEFAULT.within {
            terms.within = LESS_THAN_DAILY;
        }
        Arc::make_mut(&mut head.contests).count(path, values, now, terms);
    }
}

fn stamped(value: LastValue, object: Option<&Value>, is_scaling: bool) -> LastValue {
    let stamp = Deployer::with_field_manager(&value.writer).zip(object).and_then(|(tool, object)| tool.stamp(object));
    LastValue { deployer: stamp.unwrap_or_default(), is_scaling, ..value }.cut_short()
}

/// An object that is made for another owner is another object: the one before went along with its own.
fn owners(object: &Value) -> u64 {
    let references = object.get("metadata").and_then(|metadata| metadata.get("ownerReferences"));
    hash(&references.map(Value::to_string).unwrap_or_default()).cast_unsigned() | 1
}
