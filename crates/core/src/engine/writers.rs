//! What a restrained writer last asked for. It is kept with the field, as a manager's last-applied value is.
//!
//! A value that the gate lets through counts once it is observed, as the target may yet reject it. One that the write
//! only carries, or that is kept from it, counts at once: no observation would show it.

use std::sync::Arc;

use super::model::{Applied, Claim, Entry, FieldValue, Head, Review, Rewrite, Stance, State};
use super::read::Difference;
use super::tree::{SiteId, Tree, is_applied_by, is_unlisted};
use crate::document::Text;
use crate::policy::{OnDrop, Policy, Rule};

/// A write that only removes, or scales to zero, has no field manager. So it gets the one that its user last had here.
pub fn writer_of(head: &Head, review: &Review) -> Text {
    let earlier =
        || head.observed.users.iter().find(|(user, _)| *user == review.user).map(|(_, writer)| writer.clone());
    if review.writer.is_empty() { earlier().unwrap_or_default() } else { review.writer.clone() }
}

/// A field manager and a user, of which either may be empty.
#[derive(Clone, Copy)]
pub struct Writer<'a>(pub [&'a str; 2]);

impl Writer<'_> {
    pub fn name(&self) -> &str {
        self.0.into_iter().find(|name| !name.is_empty()).unwrap_or_default()
    }

    fn needs_memory_under(&self, rule: &Rule) -> bool {
        rule.restrains(self.0)
            && (rule.mode.sends_only_changes() || rule.on_drop.is_some_and(|drop| drop != OnDrop::Keep))
    }

    pub fn needs_memory(&self, policy: &Policy) -> bool {
        policy.rules.iter().any(|rule| self.needs_memory_under(rule))
    }

    pub fn entry<'t>(&self, tree: &'t Tree<'_>, id: SiteId) -> Option<&'t Entry> {
        tree[id].entry(&Entry::name_of_writer(self.name()))
    }

    fn is_remembered(&self, tree: &Tree<'_>, id: SiteId) -> bool {
        self.entry(tree, id).is_some() || tree[id].shape.rules().any(|(_, rule)| self.needs_memory_under(rule))
    }

    fn change(&self, tree: &mut Tree<'_>, id: SiteId, change: impl FnOnce(&mut Entry)) {
        let name = Entry::name_of_writer(self.name());
        let old = tree[id].entry(&name);
        let mut new = old.cloned().unwrap_or_else(|| Entry::new(&name, tree.now()));
        new.position = tree[id].position;
        change(&mut new);
        if old != Some(&new) {
            let field = tree.field_mut(id);
            field.entries.retain(|entry| entry.manager != name);
            field.entries.push(new);
        }
    }

    /// `tree` has the document after a write that has been stored.
    pub fn note_sent(&self, tree: &mut Tree<'_>, change: &Difference) {
        for id in sites_of(tree, change) {
            if self.name().is_empty() || !self.is_remembered(tree, id) {
                continue;
            }
            let adjusted = self.entry(tree, id).and_then(|entry| entry.footprint.rewrite.as_ref());
            if adjusted.is_some_and(|adjusted| tree.shows(id, adjusted.form.as_ref())) {
                continue;
            }
            match wish_at(tree, id) {
                Some(sent) => self.change(tree, id, |entry| settle(entry, sent)),
                None if self.entry(tree, id).is_some() => {
                    let name = Entry::name_of_writer(self.name());
                    tree.field_mut(id).entries.retain(|entry| entry.manager != name);
                }
                None => {}
            }
        }
    }

    /// `tree` has the document that the writer sent, of which the field at `id` gets `instead`.
    pub fn note_kept(&self, tree: &mut Tree<'_>, id: SiteId, instead: Option<FieldValue>) {
        let wish = wish_at(tree, id).filter(|_| !is_unlisted(tree, id));
        self.change(tree, id, |entry| {
            match wish {
                Some(wish) => {
                    settle(entry, wish.clone());
                    entry.footprint.rewrite =
                        instead.map(|form| Rewrite { sent: wish, form: Some(form), was_ignored: false });
                }
                // It has dropped the field, so whatever it asks for next is a change.
                None => (entry.applied, entry.footprint) = Default::default(),
            }
        });
    }

    /// The write leaves the field at `id` as it is. It may be asking for that value, or only carrying it.
    pub fn note_unchanged(&self, tree: &mut Tree<'_>, id: SiteId, is_own_value: bool) {
        let Some(value) = wish_at(tree, id).filter(|_| self.is_remembered(tree, id)) else { return };
        let is_last =
            self.entry(tree, id).is_some_and(|entry| tree.is_same_wish(id, entry.last_applied(), Some(&value)));
        let is_declared = is_applied_by(tree, id, self.0[0]);
        self.change(tree, id, |entry| match is_declared {
            _ if is_last => {}
            Some(true) => settle(entry, value),
            Some(false) => {}
            None if is_own_value && entry.last_applied().is_none() => settle(entry, value),
            None => entry.footprint.left = Some(value),
        });
    }
}

fn settle(entry: &mut Entry, value: FieldValue) {
    entry.settle(value);
    entry.footprint = Default::default();
}

/// Those in the later document's tree.
pub fn sites_of(tree: &Tree<'_>, change: &Difference) -> Vec<SiteId> {
    tree.subtree(change.site).take(if change.is_order { 1 } else { usize::MAX }).collect()
}

/// A field that a document leaves out has the value that this means, if there is one.
fn wish_at(tree: &Tree<'_>, id: SiteId) -> Option<FieldValue> {
    let default = || tree.live_value(id).filter(|_| tree[id].live.is_none()).cloned().map(FieldValue::Value);
    tree[id].wish.clone().or_else(default).map(|wish| tree.seal(id, &wish))
}

/// What is known of a writer's earlier wish, besides its own entry.
pub enum Hint {
    None,
    /// Live's value is its own.
    WroteLive,
    /// It was seen to write the same as now.
    WroteSame,
    WroteOther,
}

/// The entry that a manager with the writer's past would have. `tree` lines up its wishes with live.
pub fn as_manager(tree: &Tree<'_>, id: SiteId, name: &Text, stored: Option<&Entry>, hint: &Hint) -> Entry {
    let wish = tree[id].wish.clone();
    let carried = stored.and_then(|entry| entry.footprint.left.as_ref());
    let is_as_carried = carried.is_some() && tree.is_same_wish(id, carried, wish.as_ref());
    let (applied, otherwise) = match (stored, hint) {
        _ if is_as_carried => (wish, Applied::Nothing),
        (Some(entry), _) if entry.applied == Applied::Unknown => (None, Applied::Unknown),
        (Some(entry), _) => (entry.last_applied().cloned(), Applied::Nothing),
        (None, Hint::WroteLive) => (tree.observe(id), Applied::Nothing),
        (None, Hint::WroteSame) => (wish, Applied::Nothing),
        (None, Hint::WroteOther) => (None, Applied::Nothing),
        (None, Hint::None) => (None, Applied::Unknown),
    };
    let mut entry = Entry::new(name, tree.now());
    let left = applied.clone().or_else(|| carried.cloned());
    entry.stance = left.clone().map_or(Stance::Released, |value| Stance::Declares(value, Claim::None));
    entry.footprint.left = left;
    entry.applied = applied.map_or(otherwise, Applied::Value);
    entry
}

/// What writers asked of a resource ends with it.
pub fn forget_writers(state: &mut State) {
    for field in state.fields.iter_mut().filter(|field| field.has_writers()) {
        Arc::make_mut(field).entries.retain(|entry| !entry.is_of_writer());
    }
    state.fields.retain(|field| !field.is_empty());
}
