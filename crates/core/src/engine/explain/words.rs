//! How values, places and rules read in a sentence.

use crate::document::{Path, Text, Value};
use crate::engine::decide::{Bound, Ruling};
use crate::engine::model::{FieldValue, Proposal, name_some};
use crate::engine::read::writer;
use crate::engine::tree::{ROOT, SiteId, Tree};

pub struct Explainer<'a> {
    pub tree: &'a Tree<'a>,
    pub proposal: &'a Proposal,
    pub is_rejected: bool,
}

impl Explainer<'_> {
    /// Who last changed the field, unless that is unknown or the caller.
    pub fn other_writer(&self, id: SiteId) -> Text {
        Some(writer(self.tree, id)).filter(|writer| *writer != self.proposal.manager).unwrap_or_default()
    }

    pub fn by_writer(&self, id: SiteId) -> String {
        let writer = self.other_writer(id);
        if writer.is_empty() { String::new() } else { format!(" (by {writer})") }
    }

    pub fn followed(&self, id: SiteId) -> String {
        const LONGEST_QUOTED: usize = 80;
        let source = self.tree[id]
            .shape
            .follows()
            .map(|follows| follows.source())
            .filter(|source| source.len() <= LONGEST_QUOTED);
        source.map_or("what the policy's `follows` gives".to_owned(), |source| format!("`{source}`"))
    }

    /// What the caller is after, to follow "Not".
    pub fn wanted_change(&self, id: SiteId) -> String {
        match &self.tree[id].wish {
            None if id == ROOT => "created".to_owned(),
            None if self.tree[id].desired.is_some() && self.tree[id].defect.is_some() => "changed".to_owned(),
            None => "removed".to_owned(),
            Some(FieldValue::Order(_)) => "reordered".to_owned(),
            Some(FieldValue::Exists | FieldValue::EmptyList) => "created".to_owned(),
            Some(FieldValue::Value(_) | FieldValue::Secret(_))
                if self.tree[id].segment.is_item() && self.tree[id].live.is_none() =>
            {
                "added".to_owned()
            }
            Some(FieldValue::Value(_) | FieldValue::Secret(_)) => format!("set to {}", self.desired(id)),
        }
    }

    pub fn desired(&self, id: SiteId) -> String {
        self.tree[id].wish.as_ref().map_or("nothing".to_owned(), |wish| show_wish(self.tree, id, wish))
    }

    pub fn live(&self, id: SiteId) -> String {
        match (self.tree.observe(id), self.tree.live_value(id)) {
            _ if !self.tree[id].is_visible => "a value that it does not show".to_owned(),
            (Some(FieldValue::Exists), Some(live)) => live.kind().to_owned(),
            (Some(wish), _) => show_wish(self.tree, id, &wish),
            (None, Some(default)) => format!("nothing, which means {}", show(self.tree, id, default)),
            (None, None) => "nothing".to_owned(),
        }
    }
}

/// The rule in a sentence, with its `because`.
pub fn rule(ruling: Ruling<'_>) -> String {
    match ruling.rule.map(|rule| (&rule.name, &rule.because)) {
        None => "the default rule".to_owned(),
        Some((name, because)) => {
            let name = if name.starts_with("rules[") { name.to_string() } else { format!("the rule {name}") };
            because.as_ref().map_or(name.clone(), |because| format!("{name} ({because})"))
        }
    }
}

pub fn name(tree: &Tree<'_>, id: SiteId) -> String {
    if id == ROOT { "the resource".to_owned() } else { tree.path(id).to_string() }
}

pub fn show(tree: &Tree<'_>, id: SiteId, value: &Value) -> String {
    match tree.seal(id, &FieldValue::Value(value.clone())) {
        sealed @ FieldValue::Secret(_) => show_wish(tree, id, &sealed),
        FieldValue::Value(_) | FieldValue::Exists | FieldValue::Order(_) | FieldValue::EmptyList => value.brief(),
    }
}

pub fn show_wish(tree: &Tree<'_>, id: SiteId, wish: &FieldValue) -> String {
    match wish {
        FieldValue::Value(value) => show(tree, id, value),
        FieldValue::Secret(digest) if digest.is_hidden => digest.shown().to_string(),
        FieldValue::Secret(_) => "a sensitive value".to_owned(),
        FieldValue::Exists if tree[id].segment.is_item() => "this item".to_owned(),
        FieldValue::Exists => "an object".to_owned(),
        FieldValue::EmptyList => "an empty list".to_owned(),
        FieldValue::Order(items) => {
            let items: Vec<_> = items.iter().map(|item| Path::default().child(item.clone()).to_string()).collect();
            format!("the order {}", name_some(items.iter().map(String::as_str)))
        }
    }
}

/// Such as `the maximum 20 (scalingConfig.maxSize)`.
pub fn bound(tree: &Tree<'_>, id: SiteId, bound: &Bound) -> String {
    let side = if bound.is_max { "maximum" } else { "minimum" };
    let field = bound.field.as_ref().map(|field| format!(" ({field})")).unwrap_or_default();
    format!("the {side} {}{field}", show(tree, id, &bound.value))
}
