//! The sentences: what happened to which value, who or what decided, and what to do about it.

mod reasons;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};

pub use warnings::outside_range;

use crate::document::{Path, Value};
use crate::engine::decide::{Bound, Ruling, Verdict, Via};
use crate::engine::model::{Action, FieldDecision, FieldValue, Outcome, Proposal, Reason, Warning, name_some};
use crate::engine::read::{ROOT, SiteId, Tree};

pub const UNADDRESSABLE: &str = "This path names no field that can be removed: it leads into a value that is one field, to a key \
    field or the version field, or to an item in a way that the policy does not name items. Write the path as a reason or \
    `blame` shows it, or send the whole value without that part.";

pub struct Explainer<'a> {
    pub tree: &'a Tree<'a>,
    pub proposal: &'a Proposal,
    pub is_rejected: bool,
}

impl Explainer<'_> {
    pub fn sentence(&self, id: SiteId, verdict: &Verdict<'_>, annotation: &str) -> String {
        let mut text = match verdict.via {
            None => self.reason(id, verdict),
            Some((via, other)) => {
                let (wanted, other_name) = (self.wanted_change(id), name(self.tree, other));
                let link = match via {
                    Via::Displaces => format!("Not {wanted}, as that would also replace {other_name}"),
                    Via::Adjusts => format!("Not {wanted}, as {other_name} would have to be adjusted with it"),
                    Via::Within => format!("Not {wanted}, as {other_name} is not created"),
                    Via::CreatedWith => {
                        format!("Not {wanted}, as a creation is whole or not at all and {other_name} cannot be sent")
                    }
                    Via::Neighbour => format!("Not {wanted}, as items known by their place wait for {other_name}"),
                };
                format!("{link}. {}", self.cause(other, verdict))
            }
        };
        if self.is_rejected && verdict.effect.is_some() && !verdict.reason().rejects() {
            text = format!("Not sent, as the request is rejected. Otherwise: {text}");
        }
        if !annotation.is_empty() {
            text.push_str(&format!(" The value comes from the annotation {annotation}."));
        }
        text
    }

    /// What the caller is after, to follow "Not".
    fn wanted_change(&self, id: SiteId) -> String {
        match &self.tree[id].wish {
            None if id == ROOT => "created".to_owned(),
            None => "removed".to_owned(),
            Some(FieldValue::Order(_)) => "reordered".to_owned(),
            Some(FieldValue::Exists | FieldValue::EmptyList) => "created".to_owned(),
            Some(_) if self.tree[id].segment.is_item() && self.tree[id].live.is_none() => "added".to_owned(),
            Some(_) => format!("set to {}", self.desired(id)),
        }
    }

    fn desired(&self, id: SiteId) -> String {
        self.tree[id].wish.as_ref().map_or("nothing".to_owned(), |wish| show_wish(self.tree, id, wish))
    }

    fn live(&self, id: SiteId) -> String {
        match (self.tree.observe(id), self.tree.live_value(id)) {
            _ if self.tree[id].shape.is_write_only() => "a value that it does not show".to_owned(),
            (Some(FieldValue::Exists), Some(live)) => live.kind().to_owned(),
            (Some(wish), _) => show_wish(self.tree, id, &wish),
            (None, Some(default)) => format!("nothing, which means {}", show(self.tree, id, default)),
            (None, None) => "nothing".to_owned(),
        }
    }
}

/// The rule in a sentence, with its `because`.
fn rule(ruling: Ruling<'_>) -> String {
    match ruling.rule.map(|rule| (&rule.name, &rule.because)) {
        None => "the default rule".to_owned(),
        Some((name, because)) => {
            let name = if name.starts_with("rules[") { name.to_string() } else { format!("the rule {name}") };
            because.as_ref().map_or(name.clone(), |because| format!("{name} ({because})"))
        }
    }
}

fn name(tree: &Tree<'_>, id: SiteId) -> String {
    if id == ROOT { "the resource".to_owned() } else { tree.path(id).to_string() }
}

fn show(tree: &Tree<'_>, id: SiteId, value: &Value) -> String {
    if tree[id].is_secret || tree[id].shape.holds_secret(value) {
        "a sensitive value".to_owned()
    } else {
        value.brief()
    }
}

fn show_wish(tree: &Tree<'_>, id: SiteId, wish: &FieldValue) -> String {
    match wish {
        FieldValue::Value(value) => show(tree, id, value),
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
fn bound(tree: &Tree<'_>, id: SiteId, bound: &Bound) -> String {
    let side = if bound.is_max { "maximum" } else { "minimum" };
    let field = bound.field.as_ref().map(|field| format!(" ({field})")).unwrap_or_default();
    format!("the {side} {}{field}", show(tree, id, &bound.value))
}

/// One line, fit for a log or a status condition.
pub fn summary(outcome: Outcome, fields: &[FieldDecision], warnings: &[Warning]) -> String {
    let mut groups = BTreeMap::<_, Vec<&FieldDecision>>::new();
    for field in fields.iter().filter(|field| field.reason != Reason::InSync) {
        let group = match field.reason {
            reason if reason.rejects() => (0, "refused", Some(reason)),
            _ if field.action != Action::None => (1, "sends", None),
            reason if field.is_blocked => (2, "blocked on", Some(reason)),
            Reason::Pending => (3, "waits for", None),
            _ if outcome == Outcome::Rejected => continue,
            reason => (4, "leaves", Some(reason)),
        };
        groups.entry(group).or_default().push(field);
    }
    let mut parts: Vec<_> = groups
        .into_iter()
        .map(|((_, verb, reason), fields)| {
            let shown = |field: &&FieldDecision| {
                if field.path.is_root() { "the resource".to_owned() } else { field.path.to_string() }
            };
            let paths: Vec<_> = fields
                .iter()
                .enumerate()
                .map(|(at, field)| if at < 3 { shown(field) } else { String::new() })
                .collect();
            let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
            format!("{verb} {}{reason}", name_some(paths.iter().map(String::as_str)))
        })
        .collect();
    if parts.is_empty() {
        parts.push(if outcome == Outcome::Create { "sends an empty document" } else { "all is in sync" }.to_owned());
    }
    let codes: BTreeSet<_> = warnings.iter().map(|warning| warning.code.name()).collect();
    if !codes.is_empty() {
        parts.push(format!("warns {}", Vec::from_iter(codes).join(", ")));
    }
    format!("{outcome}: {}", parts.join("; "))
}
