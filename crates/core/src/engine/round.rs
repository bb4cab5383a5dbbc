//! One pass over all fields, given a guess at `next`.

use std::cell::{Cell, RefCell};

use foldhash::HashMap;

use super::facts::Facts;
use super::patch::View;
use super::tree::{SiteId, Tree};
use super::verdict::{Effect, Fault, Ruling, Verdict, Why};
use super::{Entry, Proposal, Warning, Wish};
use crate::document::{Segment, Text, Value};
use crate::policy::expression::{Binding, Expression, ExpressionError, Variable};
use crate::policy::{PatchFormat, Rule};

/// What stays the same from round to round.
pub struct Case<'a> {
    pub tree: &'a Tree<'a>,
    pub facts: &'a Facts<'a>,
    pub proposal: &'a Proposal,
    pub format: PatchFormat,
    /// This is the caller's first proposal for a resource that exists.
    pub is_adopting: bool,
    /// Live, with the values in flight or queued.
    pub awaited: Vec<(SiteId, Effect)>,
    pub before: View,
    /// For each list with a write in flight, a site of such a write.
    pub busy_lists: HashMap<SiteId, SiteId>,
    /// For each object that goes with the removals in flight inside it, a site of one of them.
    pub emptying: HashMap<SiteId, SiteId>,
}

/// Changes that must not be sent, each with its reason.
pub type Vetoes<'a> = HashMap<SiteId, Verdict<'a>>;

/// Whether a rule's condition holds, by the rule's place and the site that it reads, if any.
type Conditions = HashMap<(usize, Option<SiteId>), Result<bool, ExpressionError>>;

pub struct Round<'a, 'r> {
    pub case: &'a Case<'a>,
    pub tree: &'a Tree<'a>,
    /// `None` in the first round, which leaves out the fields that depend on it.
    pub next: Option<&'r View>,
    pub vetoes: &'r Vetoes<'a>,
    pub findings: Findings<'a>,
    /// Some field was left out for want of `next`.
    pub wants_next: Cell<bool>,
    conditions: RefCell<Conditions>,
}

/// What a round decides.
#[derive(Default)]
pub struct Findings<'a> {
    pub verdicts: Vec<Option<Verdict<'a>>>,
    /// For a site with no verdict of its own, the site above whose verdict speaks for it.
    pub covered_by: Vec<Option<SiteId>>,
    pub warnings: Vec<Warning>,
    /// Changes that turned out to need an adjustment that cannot be made.
    pub new_vetoes: Vec<(SiteId, Verdict<'a>)>,
}

/// Why a field has no ruling.
pub enum Undecided<'a> {
    WantsNext,
    Failed(ExpressionError, Option<&'a Rule>),
}

impl<'a> Undecided<'a> {
    /// The verdict of a field that differs from live, if it can be given yet.
    pub fn verdict(self) -> Option<Verdict<'a>> {
        let Self::Failed(error, rule) = self else { return None };
        Some(Verdict::stays(Why::PolicyError(Fault::Expression(error)), Ruling { rule, ..Ruling::DEFAULT }))
    }
}

impl<'a, 'r> Round<'a, 'r> {
    pub fn new(case: &'a Case<'a>, next: Option<&'r View>, vetoes: &'r Vetoes<'a>) -> Self {
        let sites = case.tree.len();
        let findings = Findings { verdicts: vec![None; sites], covered_by: vec![None; sites], ..Findings::default() };
        Self {
            case,
            tree: case.tree,
            next,
            vetoes,
            findings,
            wants_next: Cell::new(false),
            conditions: RefCell::default(),
        }
    }

    pub fn manager(&self) -> &'a Text {
        &self.case.proposal.manager
    }

    pub fn is_edit(&self) -> bool {
        self.case.proposal.is_edit
    }

    /// What is remembered of the caller's earlier proposals. An edit has none.
    pub fn own_entry(&self, id: SiteId) -> Option<&'a Entry> {
        self.tree[id].entry(self.manager()).filter(|_| !self.is_edit())
    }

    pub fn verdict(&self, id: SiteId) -> Option<&Verdict<'a>> {
        self.findings.verdicts[id].as_ref()
    }

    pub fn effect(&self, id: SiteId) -> Option<&Effect> {
        self.verdict(id)?.effect.as_ref()
    }

    /// Whether the caller's wish differs from its last-applied, or takes back an unconfirmed write:
    /// that write may have landed, so even the value from before counts as a change.
    pub fn is_changed(&self, id: SiteId) -> bool {
        let (Some(entry), Some(wish)) = (self.own_entry(id), &self.tree[id].wish) else {
            return !self.is_in_unchanged_secret(id);
        };
        let is_wish = |other: &Option<Wish>| other.as_ref().is_some_and(|other| self.tree.same(id, other, wish));
        let has_unconfirmed =
            self.tree[id].writes().iter().any(|write| write.is_unconfirmed_wish_of(&entry.manager, self.tree.now()));
        !is_wish(&entry.last_applied) || (has_unconfirmed && !is_wish(&entry.declared))
    }

    /// A digest cannot be split when a policy divides its value, but it can tell that nothing in it has changed.
    fn is_in_unchanged_secret(&self, id: SiteId) -> bool {
        let is_unchanged = |above: SiteId| match (
            self.own_entry(above).and_then(|entry| entry.last_applied.as_ref()),
            self.tree[above].desired,
        ) {
            (Some(digest @ Wish::Secret(_)), Some(desired)) => {
                self.tree.same(above, digest, &Wish::Value(desired.clone()))
            }
            _ => false,
        };
        self.tree.upwards(id).skip(1).any(is_unchanged)
    }

    /// `next`, unless this round has to do without.
    pub fn next(&self) -> Option<&'r View> {
        self.wants_next.set(self.wants_next.get() || self.next.is_none());
        self.next
    }

    /// The first rule whose path covers the site and whose condition holds for the caller.
    pub fn ruling(&self, id: SiteId) -> Result<Ruling<'a>, Undecided<'a>> {
        self.first_rule(id, self.manager(), |place, when| {
            let is_per_field =
                [Variable::DesiredValue, Variable::LiveValue, Variable::Writer].into_iter().any(|v| when.reads(v));
            let scope = if is_per_field { Some(id) } else { self.tree[id].item.filter(|_| when.reads(Variable::Item)) };
            let view = self.view_for(when)?;
            let mut known = self.conditions.borrow_mut();
            Some(known.entry((place, scope)).or_insert_with(|| when.holds(&|v| self.bind(id, view, v))).clone())
        })
    }

    /// The same for another manager, as far as the caller's request can tell.
    pub fn ruling_for(&self, id: SiteId, manager: &Text) -> Result<Ruling<'a>, Undecided<'a>> {
        self.first_rule(id, manager, |_, when| {
            let view = self.view_for(when)?;
            Some(when.holds(&|v| {
                if v == Variable::Manager {
                    Binding::Json(Value::Text(manager.clone()))
                } else {
                    self.bind(id, view, v)
                }
            }))
        })
    }

    fn first_rule(
        &self,
        id: SiteId,
        manager: &str,
        holds: impl Fn(usize, &Expression) -> Option<Result<bool, ExpressionError>>,
    ) -> Result<Ruling<'a>, Undecided<'a>> {
        for (place, rule) in self.tree[id].shape.rules() {
            let applies = rule.when.as_ref().map_or(Some(Ok(true)), |when| holds(place, when));
            if applies.ok_or(Undecided::WantsNext)?.map_err(|error| Undecided::Failed(error, Some(rule)))? {
                return Ok(Ruling { rule: Some(rule), mode: rule.mode_for(manager) });
            }
        }
        Ok(Ruling::DEFAULT)
    }

    /// The `next` that `expression` is to see; any will do if it reads none.
    pub fn view_for(&self, expression: &Expression) -> Option<&View> {
        if expression.reads(Variable::Next) || expression.reads(Variable::Item) {
            self.next()
        } else {
            Some(&self.case.before)
        }
    }

    pub fn bind(&self, id: SiteId, next: &View, variable: Variable) -> Binding {
        self.case.facts.bind_at(self.tree, id, next, variable)
    }

    /// Stops what is sent at and below `id`. The fields inside share the reason.
    pub fn stop_subtree(&mut self, id: SiteId, obstacle: &Verdict<'a>) {
        for site in self.tree.subtree(id) {
            if let Some(verdict) = self.findings.verdicts[site].as_mut().filter(|verdict| verdict.effect.is_some()) {
                verdict.stop(obstacle);
            }
        }
    }
}

impl Findings<'_> {
    /// The places that the patch writes.
    pub fn sends(&self) -> impl Iterator<Item = (SiteId, &Effect)> {
        self.verdicts.iter().enumerate().filter_map(|(id, verdict)| Some((id, verdict.as_ref()?.effect.as_ref()?)))
    }

    /// What the patch does. An order that is not sent still says where new items go.
    pub fn effects(&self, tree: &Tree<'_>) -> Vec<(SiteId, Effect)> {
        let mut effects: Vec<_> = self.sends().map(|(id, effect)| (id, effect.clone())).collect();
        let new_items = effects.iter().filter(|(id, _)| tree[*id].segment.is_item() && tree[*id].live.is_none());
        let mut lists: Vec<_> = new_items.map(|(id, _)| tree[*id].parent).collect();
        lists.sort_unstable();
        lists.dedup();
        for list in lists
            .into_iter()
            .filter(|list| self.verdicts[*list].as_ref().is_some_and(|verdict| verdict.effect.is_none()))
        {
            if let Some(Wish::Order(declared)) = &tree[list].wish {
                effects.push((list, Effect::Set(Wish::Order(placing_new_items(tree, list, declared)))));
            }
        }
        effects
    }
}

/// The declared items in live's order, each new one just before the next declared one that is there.
fn placing_new_items(tree: &Tree<'_>, list: SiteId, declared: &[Segment]) -> std::sync::Arc<[Segment]> {
    let mut next_in_live = usize::MAX;
    let mut placed: Vec<_> = declared
        .iter()
        .rev()
        .map(|item| {
            let in_live = tree.child(list, item).filter(|item| tree[*item].live.is_some());
            next_in_live = in_live.map_or(next_in_live, |item| tree[item].live_index);
            (next_in_live, item.clone())
        })
        .collect();
    placed.reverse();
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, item)| item).collect()
}
