//! Takes and lists holds, and says whom one binds. A hold that binds nobody must not look like one that does.

use chrono::TimeDelta;
use futures_util::{StreamExt, TryStreamExt};

use super::load::LoadedResource;
use super::{Actor, Broker, BrokerError, Intervention, agents, gates};
use crate::document::{Path, Pattern, PatternSet, Segment, Step, Text, nearest};
use crate::engine::known_kinds::{NEEDED_BY_PODS, known_kind};
use crate::engine::known_writers::is_short_for;
use crate::engine::{Field, FieldValue, Hold, ResourceKey, Selector, State, intervene, name_some};
use crate::policy::{Policy, TERRAFORM_PREFIX};
use crate::proto::Agent;
use crate::show;
use crate::store::Reach;

pub(super) const UNBOUND: &str = "nothing stops Flux, Helm or kubectl here";

/// Whom a hold or a pause binds, and what may be wrong with it.
#[derive(Default)]
pub struct Advice {
    pub binds: String,
    pub warnings: Vec<String>,
}

/// What the state shows of a hold.
struct Taken {
    hold: Hold,
    is_kubernetes: bool,
    is_known: bool,
    warnings: Vec<String>,
}

impl Broker {
    pub async fn hold(
        &self,
        on: Intervention<'_>,
        holder: Text,
        paths: Vec<Pattern>,
        length: TimeDelta,
        because: Text,
    ) -> Result<(Hold, Advice), BrokerError> {
        self.refresh_agents().await?;
        let (key, reads, agents) = (on.key, &on.actor.reads, self.0.agents.of_scope(&on.key.scope));
        let is_watched = agents.iter().any(|agent| agents::watches(agent, key));
        if !is_watched {
            self.check_scope(key, reads).await?;
        }
        let validate_only = on.validate_only;
        let step = move |loaded: &LoadedResource| {
            let (state, since) = (&*loaded.concealed_state()?, loaded.snapshot.now);
            let is_observed = state.head.observed.version != 0;
            let policy = loaded.policy_or_default(is_watched || is_observed)?;
            let hold = Hold::new(Some(holder.clone()), paths.clone(), because.clone(), since, since + length);
            let commit = intervene::hold(state, hold.clone())?;
            let mut warnings = Vec::new();
            if loaded.reads.has(&loaded.key) {
                // Where others write too, a path that no manager declares may well be right.
                if loaded.key.kind.starts_with(TERRAFORM_PREFIX) {
                    warnings = unknown_attributes(policy, &paths);
                } else if !is_watched && state.fields.iter().any(|field| !field.entries.is_empty()) {
                    warnings = undeclared(state, policy, &paths);
                }
                let mut users = state.head.observed.users.iter().map(|(user, _)| user);
                let longer = users
                    .clone()
                    .find(|user| is_short_for(&holder, user))
                    .filter(|_| users.all(|user| *user != holder));
                warnings.extend(longer.map(|user| show::other_name(&holder, user)));
            }
            let is_known = !state.fields.is_empty() || is_observed;
            let taken = Taken { hold, is_kubernetes: policy.reads_managed_fields, is_known, warnings };
            Ok((taken, Some(commit).filter(|_| !validate_only)))
        };
        let Taken { hold, is_kubernetes, is_known, warnings } = self.transact(key, on.actor.into(), None, step).await?;

        let mut advice = if is_kubernetes { at_the_gate(&agents, key, &hold) } else { Advice::default() };
        if advice.binds.is_empty() {
            binds_without_a_gate(&key.kind).clone_into(&mut advice.binds);
        }
        advice.warnings.extend(warnings);
        if !is_known {
            // An agent tells only of changes, so a name that is not known may well be right.
            match self.names_near(key, reads).await?.first() {
                _ if is_watched => advice.binds += " The broker has not seen this object change yet.",
                // A name that is near may well be that of another region's resource.
                _ if key.kind.starts_with(TERRAFORM_PREFIX) => advice.warnings.push(format!(
                    "no wrapped apply has changed {key} yet; the hold binds if that is its ARN, self link or id, and not if \
                     it is its address in Terraform"
                )),
                Some(near) => {
                    advice.warnings.push(format!("no manager declares a field of {key} yet; did you mean {near}?"))
                }
                None => advice.warnings.push(format!("no manager declares a field of {key} yet")),
            }
        }
        Ok((hold, advice))
    }

    /// A scope that was forgotten or mistyped must not look like a hold.
    async fn check_scope(&self, key: &ResourceKey, reads: &Reach) -> Result<(), BrokerError> {
        let everywhere = Selector { kind: key.kind.clone(), name: key.name.clone(), ..Selector::default() };
        let known = self.list((everywhere, reads.clone()), None, None, 100).await.map(|page| page.resources);
        let known = known.unwrap_or_default().into_iter().filter(|found| found.key.name == key.name);
        let mut scopes = self.0.agents.scopes(|agent| {
            agents::watches(agent, key) && reads.has(&ResourceKey { scope: agent.scope.as_str().into(), ..key.clone() })
        });
        scopes.extend(known.map(|found| found.key.scope.to_string()));
        if scopes.is_empty() || scopes.contains(key.scope.as_str()) {
            return Ok(());
        }
        // In a scope that is named and in use, it may be for a resource that is yet to come.
        let own = Selector { scope: Some(key.scope.clone()), ..Selector::default() };
        if !key.scope.is_empty() && self.0.store.count_selected(&own).await?.1 {
            return Ok(());
        }
        Err(BrokerError::UnclearScope(format!(
            "{} {} is known or watched only in other scopes: {}; pass one as --scope",
            key.kind,
            key.name,
            name_some(scopes.iter().map(|scope| format!("'{scope}'")))
        )))
    }

    /// Each of `keys` with its holds in force.
    pub async fn holds_of(&self, keys: Vec<ResourceKey>) -> Result<Vec<(ResourceKey, Vec<Hold>)>, BrokerError> {
        let read = |key: ResourceKey| async move {
            let step = |loaded: &LoadedResource| {
                let holds = loaded.state().into_iter().flat_map(|state| &state.head.holds);
                Ok((Vec::from_iter(holds.filter(|hold| hold.is_active(loaded.snapshot.now)).cloned()), None))
            };
            self.transact(&key, (&Actor::default()).into(), None, step).await.map(|holds| (key, holds))
        };
        futures_util::stream::iter(keys).map(read).buffered(16).try_collect().await
    }
}

fn at_the_gate(agents: &[Agent], key: &ResourceKey, hold: &Hold) -> Advice {
    let (kind, namespace, known) = (key.kind.as_str(), key.namespace(), known_kind(&key.kind));
    let unbound = |why: String| Advice { binds: String::new(), warnings: vec![format!("{UNBOUND}: {why}")] };
    if let Some(gap) = gates::gap(agents, kind, namespace) {
        return unbound(gap.to_string());
    }
    if known.is_some_and(|known| known.is_namespaced != namespace.is_some()) {
        let fault =
            if namespace.is_none() { "lacks its namespace; pass -n" } else { "has a namespace, and its kind has none" };
        return unbound(format!("the name {} {fault}", key.name));
    }
    let meets = |keys: &[&str]| {
        let path = Path::from_iter(keys.iter().map(|key| Segment::Key((*key).into())));
        hold.paths.iter().any(|held| held.covers(&path) || held.overlaps(&Pattern::from(&path)))
    };
    let mut warnings = never_bound(&hold.paths);
    if known.is_some_and(|known| !known.template.is_empty() && meets(known.template)) {
        let unseen =
            NEEDED_BY_PODS.iter().filter(|needed| gates::gap_for_deletion(agents, needed, namespace).is_some());
        let unseen = name_some(Vec::from_iter(unseen).into_iter());
        if !unseen.is_empty() {
            warnings.push(format!(
                "what the pod template names can still be deleted: the gate does not see deletions of {unseen}"
            ));
        }
    }
    let mut routes =
        agents.iter().flat_map(|agent| &agent.routes).filter(|route| route.kinds.iter().any(|own| own == kind));
    if meets(&["spec", "replicas"]) && routes.all(|route| route.unseen_scale_kinds.iter().any(|own| own == kind)) {
        warnings.push(
            "an autoscaler or `kubectl scale` can still change the count: the gate does not see `scale`".to_owned(),
        );
    }
    Advice { binds: "It binds every other writer, through the gate.".to_owned(), warnings }
}

/// A warning for each of `paths` that the gate never stops a write to.
pub(super) fn never_bound(paths: &[Pattern]) -> Vec<String> {
    let starts_with = |path: &Pattern, keys: &[&str]| {
        path.0.starts_with(&Vec::from_iter(keys.iter().map(|key| Step::Literal(Segment::Key((*key).into())))))
    };
    let is_free = |path: &&Pattern| starts_with(path, &["status"]) || starts_with(path, &["metadata", "finalizers"]);
    paths.iter().filter(is_free).map(|path| format!("the gate stops no write to {path}")).collect()
}

pub(super) fn binds_without_a_gate(kind: &str) -> &'static str {
    if kind.starts_with(TERRAFORM_PREFIX) {
        "It binds Terraform where that runs through `fieldwarden terraform`, and no other writer."
    } else {
        "It binds the managers that ask the broker."
    }
}

/// A policy that is drafted from a provider's schema says of each attribute whether it is required.
fn unknown_attributes(policy: &Policy, paths: &[Pattern]) -> Vec<String> {
    let attributes = policy.fields.iter().filter(|field| field.required.is_some()).map(|field| &field.pattern);
    let attributes = Vec::from_iter(attributes);
    let is_unknown = |path: &&Pattern| !attributes.is_empty() && !attributes.iter().any(|known| known.overlaps(path));
    let warning = |path: &Pattern| {
        let known = Vec::from_iter(attributes.iter().map(|known| known.to_string().replace("[*]", "[0]")));
        let near = nearest(&path.to_string(), known.iter().map(String::as_str));
        let near = near.first().map(|near| format!("; did you mean {near}?")).unwrap_or_default();
        format!("the type has no attribute at {path}, so that holds nothing{near}")
    };
    paths.iter().filter(is_unknown).map(warning).collect()
}

/// A hold on a misspelt path protects nothing, and would not say so.
fn undeclared(state: &State, policy: &Policy, paths: &[Pattern]) -> Vec<String> {
    // A path may lead into an atomic value, but a mere presence above it says nothing of its spelling.
    let is_one_value =
        |field: &Field| field.entries.iter().filter_map(|entry| entry.declared()).any(FieldValue::is_single);
    let is_unused = |path: &Pattern| {
        let (as_given, by_place) = (PatternSet::from_iter([path]), PatternSet::from_iter([&any_place(path)]));
        // Which item of a keyed list is at a place, only the next read can say.
        let has_named_items =
            |field: &Field| !field.path.segments().iter().any(|segment| matches!(segment, Segment::Index(_)));
        !state.fields.iter().any(|field| {
            as_given.covers(&field.path)
                || (has_named_items(field) && by_place.covers(&field.path))
                || (is_one_value(field) && path.touches(&field.path))
        })
    };
    let unused = paths.iter().filter(|path| policy.with_aliased(std::slice::from_ref(path)).iter().all(is_unused));
    let warning = |path: &Pattern| {
        let declared: Vec<_> = state.fields.iter().take(5_000).map(|field| field.path.to_string()).collect();
        let near = nearest(&path.to_string(), declared.iter().map(String::as_str))
            .first()
            .map(|near| format!("; did you mean {near}?"));
        format!("no manager declares a field at {path} yet{}", near.unwrap_or_default())
    };
    unused.take(5).map(warning).collect()
}

fn any_place(path: &Pattern) -> Pattern {
    let step =
        |step: &Step| if matches!(step, Step::Literal(Segment::Index(_))) { Step::AnyItem } else { step.clone() };
    Pattern(path.0.iter().map(step).collect())
}
