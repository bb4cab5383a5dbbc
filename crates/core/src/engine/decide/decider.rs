//! One pass over all fields, given a guess at `next`.

use super::groups::Turn;
use std::cell::{Cell, OnceCell, RefCell};

use foldhash::HashMap;

use super::verdict::{Fault, Ruling, Verdict, Why};
use super::verdicts::Verdicts;
use crate::document::{Text, Value};
use crate::engine::model::Entry;
use crate::engine::read::{Reading, View};
use crate::engine::tree::{Effect, SiteId, Tree};
use crate::policy::expression::{Binding, Expression, ExpressionError, Variable};
use crate::policy::{Mode, Rule};

/// Changes that must not be sent, each with its reason.
pub type Vetoes<'a> = HashMap<SiteId, Verdict<'a>>;

/// Whether a rule's condition holds, by the rule's place and the site that it reads, if any.
type Conditions = HashMap<(usize, Option<SiteId>), Result<bool, ExpressionError>>;

pub struct Decider<'a, 'r> {
    pub reading: &'a Reading<'a>,
    pub tree: &'a Tree<'a>,
    /// `None` in the first round, which leaves out the fields that depend on it.
    pub next: Option<&'r View>,
    pub vetoes: &'r Vetoes<'a>,
    /// Set if only one update group may be sent.
    pub turn: Option<&'r Turn>,
    pub verdicts: Verdicts<'a>,
    /// Some field was left out for want of `next`.
    pub wants_next: Cell<bool>,
    /// The caller leaves a resource from which it may take nothing.
    pub spares_everything: OnceCell<bool>,
    conditions: RefCell<Conditions>,
}

/// The field is left out of this pass, which does not know `next` yet.
pub struct WantsNext;

/// Why a field has no ruling.
pub enum Undecided<'a> {
    WantsNext,
    Failed(ExpressionError, Option<&'a Rule>),
}

impl<'a> Undecided<'a> {
    /// The verdict of a field that differs from live.
    pub fn verdict(self) -> Result<Verdict<'a>, WantsNext> {
        let Self::Failed(error, rule) = self else { return Err(WantsNext) };
        Ok(Verdict::stays(Why::PolicyError(Fault::Expression(error)), Ruling { rule, ..Ruling::DEFAULT }))
    }
}

impl<'a, 'r> Decider<'a, 'r> {
    pub fn new(
        reading: &'a Reading<'a>,
        next: Option<&'r View>,
        vetoes: &'r Vetoes<'a>,
        turn: Option<&'r Turn>,
    ) -> Self {
        Self {
            reading,
            tree: &reading.tree,
            next,
            vetoes,
            turn,
            verdicts: Verdicts::none(&reading.tree),
            wants_next: Cell::new(false),
            spares_everything: OnceCell::new(),
            conditions: RefCell::default(),
        }
    }

    pub fn manager(&self) -> &'a Text {
        &self.reading.proposal.manager
    }

    pub fn own_entry(&self, id: SiteId) -> Option<&'a Entry> {
        self.reading.own_entry(id)
    }

    pub fn verdict(&self, id: SiteId) -> Option<&Verdict<'a>> {
        self.verdicts.by_site[id].as_ref()
    }

    pub fn effect(&self, id: SiteId) -> Option<&Effect> {
        self.verdict(id)?.effect.as_ref()
    }

    /// `next`, unless this round has to do without.
    pub fn next(&self) -> Option<&'r View> {
        self.wants_next.set(self.wants_next.get() || self.next.is_none());
        self.next
    }

    /// What binds the caller at a site. A writer that has not asked is bound only by a rule that restrains it.
    pub fn ruling(&self, id: SiteId) -> Result<Ruling<'a>, Undecided<'a>> {
        let Some(user) = &self.reading.proposal.unasked_by else { return self.look_up(id) };
        if self.reading.may_restrain.get(id) != Some(&true) {
            return Ok(Ruling::DEFAULT);
        }
        match self.look_up(id) {
            // Nothing else would ever add the item, so it comes with all its fields, as at a creation.
            Ok(Ruling { mode: Mode::Initial, .. }) if self.tree.is_missing_unit(id) => Ok(Ruling::DEFAULT),
            Ok(ruling) if ruling.rule.is_some_and(|rule| rule.restrains([self.manager(), user])) => Ok(ruling),
            Err(Undecided::WantsNext) => Err(Undecided::WantsNext),
            Ok(_) | Err(Undecided::Failed(..)) => Ok(Ruling::DEFAULT),
        }
    }

    /// The first rule whose path covers the site and whose condition holds for the caller.
    pub fn look_up(&self, id: SiteId) -> Result<Ruling<'a>, Undecided<'a>> {
        self.first_rule(id, self.manager(), |place, when| {
            let is_per_field = [Variable::DesiredValue, Variable::LiveValue, Variable::Key, Variable::Writer]
                .into_iter()
                .any(|v| when.reads(v));
            let is_per_item =
                [Variable::Item, Variable::OuterItem, Variable::LiveOuterItem].into_iter().any(|v| when.reads(v));
            let scope = if is_per_field { Some(id) } else { self.tree[id].item.filter(|_| is_per_item) };
            let view = self.view_for(when)?;
            let mut known = self.conditions.borrow_mut();
            Some(known.entry((place, scope)).or_insert_with(|| when.holds(&|v| self.bind(id, view, v))).clone())
        })
    }

    /// The ruling, and whether the field has a value to follow.
    pub fn ruling_and_following(&self, id: SiteId) -> Result<(Ruling<'a>, bool), Undecided<'a>> {
        let ruling = self.ruling(id)?;
        let Some(follows) = self.tree[id].shape.follows() else { return Ok((ruling, false)) };
        let next = self.view_for(follows).ok_or(Undecided::WantsNext)?;
        let followed = follows.evaluate(&|variable| self.bind(id, next, variable));
        followed.map(|value| (ruling, value.is_some())).map_err(|error| Undecided::Failed(error, None))
    }

    /// The ruling for another manager, as far as the caller's request can tell.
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
        let rules_from = |start: usize| self.tree[id].shape.rules().filter(move |(place, _)| *place >= start);
        let first_from = |start| {
            for (place, rule) in rules_from(start) {
                let applies = rule.when.as_ref().map_or(Some(Ok(true)), |when| holds(place, when));
                if applies.ok_or(Undecided::WantsNext)?.map_err(|error| Undecided::Failed(error, Some(rule)))? {
                    return Ok(Ruling { rule: Some(rule), mode: rule.mode_for(manager) });
                }
            }
            Ok(Ruling::DEFAULT)
        };
        // An exception cannot undo `never` or `immutable`. For a writer that does not ask, it can only keep more out.
        let layers = if self.reading.proposal.unasked_by.is_none() { &self.tree.policy.layers[..] } else { &[] };
        for start in layers.iter().copied().rev() {
            if rules_from(start).any(|(_, rule)| rule.mode_for(manager).is_final()) {
                let broader = first_from(start)?;
                if broader.mode.is_final() {
                    return Ok(broader);
                }
            }
        }
        first_from(0)
    }

    /// The `next` that `expression` is to see; any will do if it reads none.
    pub fn view_for(&self, expression: &Expression) -> Option<&View> {
        if expression.reads_next() { self.next() } else { Some(&self.reading.before) }
    }

    pub fn bind(&self, id: SiteId, next: &View, variable: Variable) -> Binding {
        self.reading.variables.bind_at(self.tree, id, next, variable)
    }

    /// Stops what is sent at and below `id`. The fields inside share the reason.
    pub fn stop_subtree(&mut self, id: SiteId, obstacle: &Verdict<'a>) {
        for site in self.tree.subtree(id) {
            if let Some(verdict) = self.verdicts.by_site[site].as_mut().filter(|verdict| verdict.effect.is_some()) {
                verdict.stop(obstacle);
            }
        }
    }
}
