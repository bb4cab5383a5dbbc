//! Whether a resource is wholly one manager's, and what other deployers have in it.

use std::collections::BTreeMap;

use super::reading::Reading;
use super::remains::{Part, remains};
use crate::document::{Path, PatternSet, Segment, Text, Value};
use crate::engine::model::{Custody, Entry, Head, Intent, Manager, Proposal, Time};
use crate::engine::tree::{ROOT, SiteId, Tree, all_entries, entries_of, manager_of, time_of};
use crate::policy::Form;

/// Why a resource stays although its manager asks to delete it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sharing {
    OtherSet(Text),
    Manager(Text),
    Deployer(Text),
    /// What the manager has not declared.
    Content(Vec<Path>),
    /// It has only added to what someone else made.
    AddOn,
    Contains(Text),
}

impl Sharing {
    /// `None` unless the caller asks to delete only what is its own, and has a part in the resource or controls it.
    pub fn of(tree: &Tree<'_>, head: &Head, proposal: &Proposal) -> Option<Self> {
        let custody = proposal.custody.as_ref().filter(|_| proposal.intent == Intent::Delete && tree.exists())?;
        let unknown = Manager { name: proposal.manager.clone(), ..Manager::default() };
        let manager = head.manager(&proposal.manager).unwrap_or(&unknown);
        let entries = || tree.ids().flat_map(|id| tree[id].entries());
        let first_came = entries()
            .filter(|entry| entry.manager == manager.name && entry.is_active())
            .map(|entry| entry.since)
            .min()
            .or(custody.is_controller.then(Time::default))?;

        if manager.sets.contains(&custody.set)
            && let Some(other) = manager.sets.iter().find(|set| **set != custody.set)
        {
            return Some(Self::OtherSet(other.clone()));
        }
        let since = manager.deployed_at.unwrap_or(first_came);
        // An apply that changes no value has no time.
        let deployer = runs(tree, custody, &manager.name).find(|(_, time)| time.is_none_or(|time| time > since));
        if let Some((deployer, _)) = deployer.filter(|_| !custody.deletes_shared) {
            return Some(Self::Deployer(deployer));
        }
        if let Some(other) = entries().find(|entry| entry.manager != manager.name && entry.declared().is_some()) {
            return Some(Self::Manager(other.manager.clone()));
        }
        if !custody.contains.is_empty() {
            return Some(Self::Contains(custody.contains.clone()));
        }
        if custody.deletes_shared || custody.is_controller || (manager.has_created && !custody.is_shareable) {
            return None;
        }
        let no_content = PatternSet::from_iter(&custody.no_content);
        let content = Vec::from_iter(undeclared(tree, &manager.name).filter(|path| !no_content.covers(path)));
        if content.is_empty() {
            (!manager.has_created && has_only_added(tree, custody, &manager.name)).then_some(Self::AddOn)
        } else {
            Some(Self::Content(content))
        }
    }

    /// Whether the manager takes nothing out at all. What it created the resource with goes only for the sake of other
    /// people's content, as the rest may be valid and mean something else.
    pub fn spares_everything(&self, reading: &Reading<'_>) -> bool {
        let (tree, name) = (&reading.tree, &reading.proposal.manager);
        let no_content = PatternSet::from_iter(reading.proposal.custody.iter().flat_map(|custody| &custody.no_content));
        let is_others_content = |id: SiteId| {
            tree[id].entries().iter().any(|entry| entry.manager != *name && entry.declared().is_some())
                && !no_content.covers(&tree.path(id))
        };
        let stays_for_content = match self {
            Self::Manager(_) => tree.ids().any(is_others_content),
            Self::Content(_) => true,
            Self::OtherSet(_) | Self::Deployer(_) | Self::AddOn | Self::Contains(_) => false,
        };
        reading.head.manager(name).is_some_and(|manager| manager.has_created) && !stays_for_content
    }

    /// Whether another deployer has set the field at `id` too.
    pub fn is_deployed(reading: &Reading<'_>, id: SiteId) -> bool {
        deployer_of(&reading.tree, reading.proposal, id).is_some()
    }
}

/// When another deployer last wrote, or the earliest time if none has.
pub fn latest_deployment(tree: &Tree<'_>, custody: &Custody, manager: &str) -> Time {
    runs(tree, custody, manager).filter_map(|(_, time)| time).max().unwrap_or_default()
}

/// Each other deployer, with when it last wrote or ran.
fn runs<'t>(tree: &'t Tree<'_>, custody: &'t Custody, manager: &'t str) -> impl Iterator<Item = (Text, Option<Time>)> {
    let written = deployments(tree, custody, manager).map(|entry| (manager_of(entry), time_of(entry)));
    written.chain(custody.last_run.iter().map(|(name, time)| (name.clone(), Some(*time))))
}

/// A Namespace or a ServiceAccount has no content, so one label on it would otherwise declare all of it.
fn has_only_added(tree: &Tree<'_>, custody: &Custody, manager: &str) -> bool {
    let bookkeeping = PatternSet::from_iter(&custody.bookkeeping);
    let values =
        tree.ids().filter(|id| tree[*id].live_form == Some(Form::Single) && !bookkeeping.covers(&tree.path(*id)));
    let mut own = values.filter_map(|id| tree[id].entry(manager).filter(|entry| entry.is_active())).peekable();
    own.peek().is_some() && own.all(Entry::has_added)
}

/// In a manager's first proposal: for each other deployer, what that has set and the manager neither declares nor drops.
pub fn undeclared_of_deployers(reading: &Reading<'_>) -> BTreeMap<Text, Vec<Path>> {
    let (mut found, proposal) = (BTreeMap::<_, Vec<_>>::new(), reading.proposal);
    let is_first = reading.is_adopting && proposal.intent == Intent::Declare;
    let custody = proposal
        .custody
        .as_ref()
        .filter(|custody| is_first && deployments(&reading.tree, custody, &proposal.manager).next().is_some());
    // They need sites, which the tree of the decision must not gain.
    let Some((custody, mut tree)) = custody.and_then(|custody| Some((custody, Tree::new(reading.inputs).ok()?))) else {
        return found;
    };
    let bookkeeping = PatternSet::from_iter(&custody.bookkeeping);
    for path in undeclared(&reading.tree, &proposal.manager).filter(|path| !bookkeeping.covers(path)) {
        let id = tree.site_at(&path);
        if let Some(deployer) = deployer_of(&tree, proposal, id) {
            found.entry(deployer).or_default().push(path);
        }
    }
    found
}

fn undeclared(tree: &Tree<'_>, manager: &str) -> impl Iterator<Item = Path> + use<> {
    let judge = |id: SiteId| match tree[id].live_form {
        _ if tree[id].desired.is_none() && !tree[id].entry(manager).is_some_and(Entry::is_active) => Part::Unclaimed,
        Some(Form::Single) | None => Part::Ignored,
        Some(Form::Members | Form::Items) => Part::Entered,
    };
    Vec::from_iter(remains(tree, ROOT, &judge).into_iter().map(|remnant| remnant.path)).into_iter()
}

fn deployer_of(tree: &Tree<'_>, proposal: &Proposal, id: SiteId) -> Option<Text> {
    let custody = proposal.custody.as_ref()?;
    let mut entries = entries_of(tree, all_entries(tree), id).into_iter();
    entries.find(|entry| is_deployment(entry, custody, &proposal.manager)).map(manager_of)
}

fn deployments<'t>(tree: &'t Tree<'_>, custody: &'t Custody, manager: &'t str) -> impl Iterator<Item = &'t Value> {
    all_entries(tree).iter().filter(move |entry| is_deployment(entry, custody, manager))
}

/// An entry of `managedFields` is a deployer's if that is known by name, or has applied content.
fn is_deployment(entry: &Value, custody: &Custody, manager: &str) -> bool {
    let has_content = || {
        let members = entry.get("fieldsV1").and_then(Value::as_object).into_iter().flat_map(|fields| fields.iter());
        let mut paths =
            members.filter_map(|(name, _)| Some(Path::from_iter([Segment::Key(name.strip_prefix("f:")?.into())])));
        paths.any(|path| !custody.no_content.iter().any(|pattern| pattern.covers(&path)))
    };
    let (name, is_apply) = (manager_of(entry), entry.get("operation").and_then(Value::as_str) == Some("Apply"));
    name != manager
        && entry.get("subresource").is_none()
        && (custody.deployers.contains(&name) || (is_apply && has_content()))
}
