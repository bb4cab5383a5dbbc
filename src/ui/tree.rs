//! A resource's fields as a tree. Of a large one only the top is drawn, and each branch has a view of its own.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};

use super::address::Address;
use super::layout::{self, Palette};
use crate::proto::FieldOwnership;
use crate::show;

const MOST_DRAWN_WHOLE: usize = 400;
const BRANCHES_PER_PAGE: usize = 200;
/// A larger branch with one owner and no trouble starts closed.
const MOST_OPEN: usize = 6;
const MOST_OWNERS_NAMED: usize = 4;

#[derive(Default)]
struct Branch<'f> {
    field: Option<&'f FieldOwnership>,
    below: IndexMap<&'f str, Branch<'f>>,
    /// These three are of all the fields at and below it.
    count: usize,
    troubles: usize,
    owners: BTreeSet<&'f str>,
}

pub struct Tree<'f> {
    place: &'f Address,
    root: Branch<'f>,
    pub palette: Palette,
}

/// In the order of `show::owner_labels`.
fn names(field: &FieldOwnership) -> Vec<&str> {
    match () {
        () if !field.owners.is_empty() => field.owners.iter().map(|owner| &*owner.name).collect(),
        () if !field.wishes.is_empty() => field.wishes.iter().map(|wish| &*wish.manager).collect(),
        () => Vec::from_iter(Some(&*field.writer).filter(|writer| !writer.is_empty())),
    }
}

impl<'f> Branch<'f> {
    fn add(&mut self, steps: &[&'f str], field: &'f FieldOwnership) {
        self.count += 1;
        self.troubles += usize::from(show::is_troubled(field));
        self.owners.extend(names(field));
        match steps.split_first() {
            Some((step, rest)) => self.below.entry(step).or_default().add(rest, field),
            None => self.field = Some(field),
        }
    }

    /// The first branch from here that has a field or a fork, and the steps to it.
    fn past_single_steps(&self) -> (String, &Self) {
        match self.below.first().filter(|_| self.below.len() == 1 && self.field.is_none()) {
            Some((step, only)) => {
                let (more, end) = only.past_single_steps();
                (format!("{step}{more}"), end)
            }
            None => (String::new(), self),
        }
    }
}

impl<'f> Tree<'f> {
    /// `names` get the first colours.
    pub fn new(place: &'f Address, fields: &'f [FieldOwnership], mut names: IndexSet<String>) -> Self {
        let mut root = Branch::default();
        fields.iter().for_each(|field| root.add(&show::steps(&field.path), field));
        names.extend(root.owners.iter().map(ToString::to_string));
        Self { place, palette: Palette(names), root }
    }

    pub fn owners(&self, field: &FieldOwnership) -> Markup {
        html! { @for (name, label) in names(field).into_iter().zip(show::owner_labels(field)) { (self.palette.tag(name, &label)) " " } }
    }

    /// `filter` is the view's `path`.
    pub fn render(&self, filter: &str, skip: usize) -> Markup {
        let (mut start, mut top) = (String::new(), &self.root);
        while let Some((step, only)) =
            top.below.first().filter(|(_, only)| top.below.len() == 1 && !only.below.is_empty())
        {
            (start, top) = (start + step, only);
        }
        let next = skip.saturating_add(BRANCHES_PER_PAGE);
        html! {
            @if !start.is_empty() { p.path { (layout::path(&start)) } }
            ul.tree { @for (step, branch) in top.below.iter().skip(skip).take(BRANCHES_PER_PAGE) { (self.branch(&start, step, branch)) } }
            @if top.below.len() > next { p {
                a href=(self.place.url("resource", &[("path", filter), ("skip", &next.to_string())])) {
                    "The next of " (top.below.len() - next) " more"
                }
            } }
        }
    }

    fn branch(&self, above: &str, step: &str, branch: &Branch<'_>) -> Markup {
        let (more, branch) = branch.past_single_steps();
        let (path, label) = (format!("{above}{step}{more}"), format!("{}{more}", step.trim_start_matches('.')));
        let about = html! {
            " " span.aside { (show::count(branch.count, "field")) } " "
            @for name in branch.owners.iter().take(MOST_OWNERS_NAMED) { (self.palette.tag(name, name)) " " }
            @if branch.owners.len() > MOST_OWNERS_NAMED { "and " (branch.owners.len() - MOST_OWNERS_NAMED) " more " }
            @if branch.troubles > 0 { strong.mark { (branch.troubles) " unmet" } }
        };
        html! { li {
            @if let Some(field) = branch.field.filter(|_| branch.below.is_empty()) {
                (self.leaf(&label, field))
            } @else if self.root.count > MOST_DRAWN_WHOLE {
                a.path href=(self.place.url("resource", &[("path", &path)])) { (layout::path(&label)) } (about)
            } @else {
                details data-key=(path) open[branch.count <= MOST_OPEN || branch.owners.len() > 1 || branch.troubles > 0] {
                    summary { span.path { (layout::path(&label)) } (about) }
                    ul.tree {
                        @if let Some(field) = branch.field { li { (self.leaf("(itself)", field)) } }
                        @for (step, below) in &branch.below { (self.branch(&path, step, below)) }
                    }
                }
            }
        } }
    }

    fn leaf(&self, label: &str, field: &FieldOwnership) -> Markup {
        html! {
            (self.place.field_link(&field.path, label)) " " code { (show::field_value(field)) } " " (self.owners(field))
            @if show::is_troubled(field) { strong.mark { "unmet" } }
            @for note in show::notes(field) { div.aside { (note) } }
        }
    }
}
