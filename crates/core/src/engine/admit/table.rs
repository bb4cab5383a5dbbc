//! The first row that fits decides a change.

use crate::document::{Text, Value};
use crate::engine::model::{Exemption, Hold, ObservedField, OpenPatch, Review};
use crate::engine::read::{Difference, Inputs, ROOT, Relation, Tree, View, relation_to};
use crate::policy::expression::{Binding, ExpressionError, Variable};
use crate::policy::{Limit, Mode, Rule, names_manager};

#[derive(Clone)]
pub enum Ruled<'a> {
    Passes,
    /// By a hold or a pause. The whole write is refused.
    Held(&'a Hold),
    Kept(&'a Rule),
    /// It passes, and this manager will set it back.
    Claimed(Text),
    /// It passes, as the policy cannot say whether it should.
    Undecided(ExpressionError),
}

pub struct Judge<'a> {
    pub inputs: &'a [Inputs<'a>; 2],
    pub review: &'a Review,
    pub before: Tree<'a>,
    pub after: Tree<'a>,
}

/// The holds or the pauses over a change.
#[derive(Clone, Copy)]
struct Cover<'a> {
    other: Option<&'a Hold>,
    is_own: bool,
}

impl<'a> Judge<'a> {
    /// `patches` are those of the broker's that the write carries.
    pub fn rule_on(&mut self, changes: &[Difference], pauses: &'a [Hold], patches: &[&OpenPatch]) -> Vec<Ruled<'a>> {
        let user = &self.review.user;
        let (holds, own_pauses) = (self.holds_over(changes, user), self.pauses_over(changes, pauses.iter(), user));
        let mut rulings = Vec::from_iter(
            changes.iter().enumerate().map(|(at, change)| self.row(change, holds[at], own_pauses[at].other)),
        );
        // Holds and pauses bind a patch as they do its manager. To its own fields the broker has applied the rules.
        for patch in patches {
            let binds = |pause: &&Hold| !pause.exceptions.iter().any(|name| names_manager(name, &patch.manager));
            let its_holds = self.holds_over(changes, &patch.manager);
            let writes = self.after.ids().flat_map(|id| self.after[id].writes());
            let first_sent = writes.filter(|write| write.is_part_of(patch.id)).map(|write| write.since).min();
            let its_pauses = self.pauses_over(changes, pauses.iter().filter(binds), user);
            for (at, change) in changes.iter().enumerate() {
                let relation = relation_to(patch, change, &self.before, &self.after);
                if relation != Relation::Foreign && !matches!(rulings[at], Ruled::Passes) {
                    let is_own = relation != Relation::Added || holds[at].is_own;
                    // The broker has made the patch with the earlier holds in view.
                    let is_unmet = |hold: &&Hold| relation != Relation::Own || Some(hold.since) >= first_sent;
                    let hold = Cover { other: holds[at].other.and(its_holds[at].other).filter(is_unmet), is_own };
                    let ruled = self.row(change, hold, its_pauses[at].other);
                    if !matches!(ruled, Ruled::Held(_)) {
                        rulings[at] = ruled;
                    }
                }
            }
        }
        rulings
    }

    fn holds_over(&mut self, changes: &[Difference], user: &Text) -> Vec<Cover<'a>> {
        self.before.mark_holds_anew(self.inputs[0].holds.iter(), user);
        self.after.mark_holds_anew(self.inputs[1].holds.iter(), user);
        self.covers(changes, user)
    }

    fn pauses_over(
        &mut self,
        changes: &[Difference],
        pauses: impl Iterator<Item = &'a Hold> + Clone,
        user: &Text,
    ) -> Vec<Cover<'a>> {
        self.before.mark_holds_anew(pauses.clone(), user);
        self.after.mark_holds_anew(pauses, user);
        self.covers(changes, user)
    }

    fn covers(&self, changes: &[Difference], user: &Text) -> Vec<Cover<'a>> {
        let cover = |change: &Difference| {
            let marks =
                [(&self.before, change.was), (&self.after, change.site)].map(|(tree, id)| (tree, tree[id].holds));
            let other = marks
                .iter()
                .find_map(|(tree, marks)| Some(tree.holds[marks.other.or(marks.inside.filter(|_| !change.is_order))?]));
            let any = || self.before.holds.iter().copied().rfind(|hold| hold.holder.as_ref() != Some(user));
            Cover {
                other: if change.site == ROOT { any() } else { other },
                is_own: marks.iter().any(|(_, marks)| marks.own.is_some()),
            }
        };
        changes.iter().map(cover).collect()
    }

    fn row(&self, change: &Difference, hold: Cover<'a>, pause: Option<&'a Hold>) -> Ruled<'a> {
        let (exemption, shape) = (self.review.exemption, &self.after[change.site].shape);
        let held = hold.other.filter(|_| self.before.exists());
        let pause = pause.filter(|_| exemption < Exemption::Pauses);
        let may_be_restrained = change.site != ROOT && shape.rules().any(|(_, rule)| self.is_restrained_by(rule));
        let rule = match held.or(pause).is_some() || may_be_restrained {
            true => self.rule(change),
            false => Ok(None),
        };
        let is_never = |rule: &Rule| rule.owner.is_none() && rule.mode == Mode::Never;
        match (rule, held) {
            (Ok(Some(rule)), _) if is_never(rule) => Ruled::Passes,
            (_, Some(hold)) => Ruled::Held(hold),
            _ if exemption >= Exemption::AllButHolds => Ruled::Passes,
            (Err(error), _) => pause.map_or(Ruled::Undecided(error), Ruled::Held),
            (Ok(rule), _) => {
                let is_owner = rule.and_then(|rule| rule.owner.as_ref()).is_some_and(|owner| self.is_named(owner));
                let keeps = |rule: &&Rule| {
                    may_be_restrained
                        && !is_owner
                        && !hold.is_own
                        && self.is_restrained_by(rule)
                        && self.keeps(change, rule.mode)
                };
                let stopped =
                    pause.filter(|_| !is_owner).map(Ruled::Held).or_else(|| rule.filter(keeps).map(Ruled::Kept));
                stopped
                    .or_else(|| self.claimant(change).filter(|_| !hold.is_own).map(Ruled::Claimed))
                    .unwrap_or(Ruled::Passes)
            }
        }
    }

    fn is_named(&self, name: &str) -> bool {
        [&self.review.writer, &self.review.user].into_iter().any(|own| names_manager(name, own))
    }

    fn is_restrained_by(&self, rule: &Rule) -> bool {
        rule.restrain.iter().any(|name| name == "*" || self.is_named(name))
    }

    fn keeps(&self, change: &Difference, mode: Mode) -> bool {
        let ([_, new], writer) = (&change.values, &self.review.writer);
        let is_wrong_way = |limit: Limit| {
            let values = self.before.live_value(change.was).zip(self.after.live_value(change.site));
            values.and_then(|(old, new)| self.after[change.site].shape.order(old, new)) == Some(limit.good_side())
        };
        match mode {
            // As for a manager, a new item is created with all its fields.
            Mode::Initial => !self.before.is_missing_unit(change.was),
            Mode::OnChange => {
                let own =
                    self.observed(change).and_then(|field| field.values.iter().find(|last| last.writer == *writer));
                !writer.is_empty()
                    && own.is_some_and(|own| own.digest == new.digest)
                    && self.old_writer(change) != *writer
            }
            Mode::AtLeast | Mode::AtMost => mode.limit().is_some_and(is_wrong_way),
            Mode::Never | Mode::Immutable | Mode::Enforce | Mode::Absent => false,
        }
    }

    fn observed(&self, change: &Difference) -> Option<&'a ObservedField> {
        self.inputs[0].stored.head.observed.field(&self.review.uid, &change.path)
    }

    /// The target credits a value that was kept to the writer whom it was kept from, so what was observed counts first.
    pub fn old_writer(&self, change: &Difference) -> Text {
        let [old, _] = &change.values;
        let latest = self.observed(change).and_then(|field| field.values.first());
        latest.filter(|latest| latest.digest == old.digest).unwrap_or(old).writer.clone()
    }

    fn claimant(&self, change: &Difference) -> Option<Text> {
        let tree = &self.after;
        let sites = tree.subtree(change.site).take(if change.is_order { 1 } else { usize::MAX });
        let mut claims = sites.flat_map(|id| tree[id].entries().iter().map(move |entry| (id, entry)));
        let (_, entry) = claims.find(|(id, entry)| {
            entry.has_claim() && entry.manager != self.review.writer && !tree.shows(*id, entry.declared())
        })?;
        Some(entry.manager.clone()).filter(|_| change.site != ROOT)
    }

    fn rule(&self, change: &Difference) -> Result<Option<&'a Rule>, ExpressionError> {
        for (_, rule) in self.after[change.site].shape.rules() {
            if rule.when.as_ref().map_or(Ok(true), |when| when.holds(&|variable| self.bind(change, variable)))? {
                return Ok(Some(rule));
            }
        }
        Ok(None)
    }

    /// `live` is the earlier document. The later one is both `desired` and `next`.
    fn bind(&self, change: &Difference, variable: Variable) -> Binding {
        let ([earlier, later], view) =
            (self.inputs.each_ref().map(|inputs| &inputs.overridden.variables), &View::of_live());
        let is_item = [Variable::Item, Variable::OuterItem].contains(&variable);
        if [Variable::Desired, Variable::Next].contains(&variable) {
            later.bind(Variable::Live)
        } else if variable == Variable::DesiredValue {
            Binding::Json(self.after[change.site].live.cloned().unwrap_or_default())
        } else if variable == Variable::Writer {
            Binding::Json(Value::Text(self.old_writer(change)))
        } else if is_item
            && self.after[self.after[change.site].unit].live.is_some()
            && !self.after.is_missing_unit(change.site)
        {
            later.bind_at(&self.after, change.site, view, variable)
        } else {
            earlier.bind_at(&self.before, change.was, view, variable)
        }
    }
}
