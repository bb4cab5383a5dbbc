//! Puts a write to the table of results, as if a manager had asked for it.
//!
//! The table runs twice: with no rule, and with those that restrain the writer. Only what differs between the two is
//! amended, so whatever else the broker would do for a manager stays out of the write.

use std::collections::HashMap;

use super::holds::Bond;
use super::{Judged, Ruled};
use crate::document::{Path, Segment, Value};
use crate::engine::decide::{Decider, Undecided, Verdict, Verdicts, Why, settle_unasked};
use crate::engine::model::{EngineError, FieldValue, Hold, Observed, Reason, Review, Round, State};
use crate::engine::read::{Difference, Inputs, Instead, LinedUp, Reading, Sides, View};
use crate::engine::tree::{ROOT, SiteId, Tree, is_unlisted};
use crate::engine::writers::{Hint, Writer, as_manager};
use crate::policy::{Mode, PatchFormat};

/// The write, and what is known beside it.
pub struct Case<'a, 'w> {
    pub review: &'a Review,
    pub sides: &'a Sides,
    pub observed: &'a Observed,
    /// With the pauses.
    pub holds: Vec<&'a Hold>,
    pub write: &'w mut LinedUp<'a>,
}

/// What the table makes of the write.
struct Run {
    next: View,
    is_valid: bool,
}

impl<'a> Case<'a, '_> {
    fn writer(&self) -> Writer<'a> {
        Writer([&self.review.writer, &self.review.user])
    }

    /// One for each change, and then one for each other field that has to move with them.
    pub fn judge(mut self, bonds: &[Bond<'a>]) -> Result<Vec<Judged>, EngineError> {
        let changes = std::mem::take(&mut self.write.changes);
        let (before, after) = (&self.write.before, &self.write.after);
        let may_matter = |(change, bond): (&Difference, &Bond<'_>)| {
            let mut sites = after.subtree(change.site);
            bond.hold.or(bond.pause).is_some() || (!bond.is_free && sites.any(|id| self.may_be_ruled(id)))
        };
        if !before.exists() || !after.exists() || !changes.iter().zip(bonds).any(may_matter) {
            // A creation or a deletion stands for all its fields.
            let ruled = |change: &Difference, bond: &Bond<'_>| match bond.hold.or(bond.pause) {
                Some(hold) if change.site == ROOT => Ruled::Held(hold.clone()),
                _ => Ruled::Passes,
            };
            return Ok(changes
                .into_iter()
                .zip(bonds)
                .map(|(change, bond)| Judged::new(ruled(&change, bond), change))
                .collect());
        }

        let (policy, environment, review) = (after.policy, after.environment, self.review);
        let mut proposal =
            self.sides.as_proposal([&review.writer, &review.user], review.context.as_ref(), &review.annotations);
        proposal.format = Some(PatchFormat::JsonPatch);
        proposal.remove = changes
            .iter()
            .filter(|change| after[change.site].live.is_none())
            .map(|change| change.path.clone())
            .collect();
        let nothing = State::default();
        let inputs = Inputs::new(&nothing, policy, &proposal, environment);
        let mut reading = Reading::new(&inputs)?;
        reading.is_adopting = false;
        let sites = Vec::from_iter(changes.iter().map(|change| reading.tree.find(&change.path)));
        for (change, site) in changes.iter().zip(&sites) {
            site.iter().for_each(|site| self.remember(&mut reading, change, *site));
        }

        let free = run(&reading, &settle_unasked(&reading));
        let rulings = changes
            .iter()
            .zip(bonds)
            .zip(&sites)
            .map(|((change, bond), site)| self.before_rules(&reading, &free.next, change, bond, *site));
        let rulings = Vec::from_iter(rulings);
        let mut judged =
            Vec::from_iter(rulings.into_iter().zip(changes).map(|(ruled, change)| Judged::new(ruled, change)));
        if review.round == Round::Last {
            judged
                .iter_mut()
                .filter(|one| !matches!(one.ruled, Ruled::Held(_)))
                .for_each(|one| one.ruled = Ruled::Passes);
            return Ok(judged);
        }
        self.bind(&mut reading, &judged, bonds, &sites);
        let verdicts = settle_unasked(&reading);
        let bound = run(&reading, &verdicts);

        let tree = &reading.tree;
        for (one, site) in judged.iter_mut().zip(&sites) {
            let Some(site) = *site else { continue };
            if let Some(keeping) = keeping_verdict(tree, &verdicts, &one.change, site) {
                one.ruled = Ruled::of(keeping);
                one.put(tree, site, &bound.next);
            }
        }
        // A reconciler will send it again, and what a webhook has added is not the writer's doing. So the rest need not wait.
        let after = &self.write.after;
        for one in judged.iter_mut().filter(|one| matches!(one.ruled, Ruled::Held(_))) {
            if review.is_reconciler || (!one.change.is_order && is_unlisted(after, one.change.site)) {
                one.keep(after[one.change.site].is_visible);
            }
        }
        self.keep_out_successors(&mut judged);
        if free.is_valid && (!bound.is_valid || judged.iter().any(|one| one.instead.is_some())) {
            self.complete(&mut judged, &reading, &verdicts, [&free, &bound]);
        }
        Ok(judged)
    }

    /// A renamed container is a removal and an addition. If only the first were kept back, both would run.
    fn keep_out_successors(&self, judged: &mut [Judged]) {
        let LinedUp { before, after, .. } = &*self.write;
        let list_of = |path: &Path| match path.segments() {
            [list @ .., Segment::Item { .. }] => Some(path.prefix(list.len())),
            _ => None,
        };
        let restored = judged.iter().filter(|one| one.instead.is_some() && after[one.change.site].live.is_none());
        let held = restored.filter_map(|one| {
            let Ruled::Held(hold) = &one.ruled else { return None };
            Some((list_of(&one.change.path)?, hold.clone()))
        });
        let held = HashMap::<_, _>::from_iter(held);
        for one in judged.iter_mut().filter(|one| one.instead.is_none() && before[one.change.was].live.is_none()) {
            if let Some(hold) = list_of(&one.change.path).and_then(|list| held.get(&list)) {
                one.ruled = Ruled::Held(hold.clone());
                one.keep(true);
            }
        }
    }

    fn may_be_ruled(&self, id: SiteId) -> bool {
        let site = &self.write.after[id];
        site.shape.rules().any(|(_, rule)| rule.restrains(self.writer().0))
            || site.entries().iter().any(|entry| entry.has_claim())
    }

    /// Gives the sites of `change` the entries that a manager with this writer's past would have.
    fn remember(&self, reading: &mut Reading<'_>, change: &Difference, site: SiteId) {
        let (stored, name) = (&self.write.after, &self.review.writer);
        let known = self.observed.field(&self.review.uid, &change.path);
        let own = known.and_then(|field| field.values.iter().find(|last| !name.is_empty() && last.writer == *name));
        // The server's default, in the place of a field that the writer has dropped, is no new wish.
        let is_unasked = !change.is_order && is_unlisted(stored, change.site);
        let hint = match own {
            _ if !name.is_empty() && change.values[0].writer == *name => Hint::WroteLive,
            _ if is_unasked => Hint::WroteSame,
            Some(own) if own.digest == change.values[1].digest => Hint::WroteSame,
            Some(_) => Hint::WroteOther,
            None => Hint::None,
        };
        let tree = &mut reading.tree;
        if let Some(default) = stored.live_value(change.site).filter(|_| tree[site].is_removed) {
            (tree[site].is_removed, tree[site].wish) = (false, Some(FieldValue::Value(default.clone())));
        }
        for id in Vec::from_iter(tree.subtree(site).take(if change.is_order { 1 } else { usize::MAX })) {
            let entry = stored.find(&tree.path(id)).and_then(|id| self.writer().entry(stored, id));
            let entry = entry.filter(|_| !(is_unasked && matches!(hint, Hint::WroteSame)));
            let entry = as_manager(tree, id, name, entry, &hint);
            tree.field_mut(id).entries = vec![entry];
        }
        tree[site].known_writer = Some(change.values[0].writer.clone());
    }

    /// All that needs only the change's rule, and not its mode.
    fn before_rules(
        &self,
        reading: &Reading<'_>,
        next: &View,
        change: &Difference,
        bond: &Bond<'_>,
        site: Option<SiteId>,
    ) -> Ruled {
        let vetoes = Default::default();
        let decider = Decider::new(reading, Some(next), &vetoes, None);
        let (rule, error) = match site.map(|site| decider.look_up(site)) {
            Some(Ok(ruling)) => (ruling.rule, None),
            Some(Err(Undecided::Failed(error, _))) => (None, Some(error)),
            Some(Err(Undecided::WantsNext)) | None => (None, None),
        };
        // An exception frees nothing from a hold or a pause.
        let rule = rule.filter(|rule| !rule.is_of_exception);
        if rule.is_some_and(|rule| rule.owner.is_none() && rule.mode == Mode::Never) {
            return Ruled::Passes;
        }
        let is_owner = rule.is_some_and(|rule| rule.is_owned_by(self.writer().0));
        if let Some(hold) = bond.hold.or(if is_owner { None } else { bond.pause }) {
            return Ruled::Held(hold.clone());
        }
        if bond.is_free {
            return Ruled::Passes;
        }
        let stored = &self.write.after;
        let restrains = stored[change.site].shape.rules().any(|(_, rule)| rule.restrains(self.writer().0));
        if let Some(error) = error.filter(|_| restrains) {
            return Ruled::Undecided(error);
        }
        // A claim outlasts the rule under which it was taken, and a hold or pause keeps its manager from writing.
        let will_revert = |id: SiteId, manager| {
            let ruling = reading.tree.find(&stored.path(id)).or(site).map(|id| decider.ruling_for(id, manager));
            ruling.is_some_and(|ruling| ruling.is_ok_and(|ruling| ruling.mode.enforces())) && bond.pause.is_none()
        };
        for id in crate::engine::writers::sites_of(stored, change) {
            for entry in
                stored[id].entries().iter().filter(|entry| entry.has_claim() && entry.manager != self.review.writer)
            {
                if !stored.shows(id, entry.declared()) && will_revert(id, &entry.manager) {
                    return Ruled::Claimed(entry.manager.clone());
                }
            }
        }
        Ruled::Passes
    }

    /// Lets the rules and the holds bind the second run.
    fn bind<'r>(&self, reading: &mut Reading<'r>, judged: &[Judged], bonds: &[Bond<'_>], sites: &[Option<SiteId>])
    where
        'a: 'r,
    {
        let tree = &mut reading.tree;
        tree.mark_holds_anew(self.holds.iter().copied(), &self.review.user);
        reading.may_restrain = vec![true; tree.len()];
        for ((one, bond), site) in judged.iter().zip(bonds).zip(sites) {
            let Some(site) = *site else { continue };
            for id in Vec::from_iter(tree.subtree(site).take(if one.change.is_order { 1 } else { usize::MAX })) {
                reading.may_restrain[id] = !bond.is_free;
                if !matches!(one.ruled, Ruled::Held(_)) {
                    tree[id].holds = Default::default();
                }
            }
        }
    }

    /// Moves what has to move with the fields that stay, or finds that nothing can make the write valid.
    fn complete(
        &mut self,
        judged: &mut Vec<Judged>,
        reading: &Reading<'_>,
        verdicts: &Verdicts<'_>,
        [free, bound]: [&Run; 2],
    ) {
        let tree = &reading.tree;
        for (id, verdict) in
            verdicts.by_site.iter().enumerate().filter_map(|(id, verdict)| Some((id, verdict.as_ref()?)))
        {
            let reason = verdict.reason();
            let is_moved = free.next.as_sent(tree, id) != bound.next.as_sent(tree, id);
            let ruled = match () {
                _ if reason.rejects() => Ruled::Invalid(reason),
                _ if !is_moved => continue,
                _ if matches!(reason, Reason::Adjusted | Reason::Clamped) => Ruled::Moved(reason),
                // It would need an adjustment that cannot be made.
                _ if verdict.via.is_some() && reason.is_blocked() => Ruled::Invalid(reason),
                _ => continue,
            };
            let path = tree.path(id);
            if judged.iter().any(|one| {
                one.instead.is_some()
                    && path.starts_with(&one.change.path)
                    && matches!(ruled, Ruled::Invalid(_))
                    && !reason.rejects()
            }) {
                continue;
            }
            let at = judged.iter().position(|one| one.change.path == path).unwrap_or_else(|| {
                let change = Difference::at(&mut self.write.before, &mut self.write.after, path);
                judged.push(Judged::new(Ruled::Passes, change));
                judged.len() - 1
            });
            let one = &mut judged[at];
            if matches!(ruled, Ruled::Moved(_)) {
                one.put(tree, id, &bound.next);
            }
            if !matches!(one.ruled, Ruled::Held(_)) {
                one.ruled = ruled;
            }
        }
    }
}

fn run(reading: &Reading<'_>, verdicts: &Verdicts<'_>) -> Run {
    let effects = verdicts.effects(&reading.tree);
    Run { next: View::new(&reading.tree, effects.into_iter(), reading.declarer), is_valid: !verdicts.rejects() }
}

/// The verdict by which a rule keeps `change` out. A value that the policy cannot order passes.
fn keeping_verdict<'v, 'a>(
    tree: &Tree<'_>,
    verdicts: &'v Verdicts<'a>,
    change: &Difference,
    site: SiteId,
) -> Option<&'v Verdict<'a>> {
    let keeps = |verdict: &&Verdict<'_>| {
        let reason = verdict.unadjusted.unwrap_or(verdict.reason());
        verdict.ruling.rule.is_some()
            && verdict.why != Why::Forgotten
            && matches!(reason, Reason::InitialOnly | Reason::DriftKept | Reason::Satisfied | Reason::Released)
    };
    let mut sites = tree.subtree(site).take(if change.is_order { 1 } else { usize::MAX });
    sites.find_map(|id| verdicts.by_site[id].as_ref().filter(keeps))
}

impl Judged {
    /// The field gets what `next` has.
    fn put(&mut self, tree: &Tree<'_>, id: SiteId, next: &View) {
        let value = next.as_sent(tree, id);
        if self.change.is_order || !tree[id].is_visible || value == tree.as_read(id) {
            return self.keep(tree[id].is_visible);
        }
        self.instead = Some(Instead::Value(value.cloned()));
        [self.stays] = tree.shown(id, [value]);
    }

    /// A mask must never be written, so a `writeOnly` value is left out instead.
    fn keep(&mut self, is_visible: bool) {
        self.stays = self.change.values[0].shown.clone();
        self.instead = Some(match () {
            () if self.change.is_order => Instead::OldOrder,
            () if is_visible => Instead::OldValue,
            () => Instead::Value(None::<Value>),
        });
    }
}

impl Ruled {
    fn of(verdict: &Verdict<'_>) -> Self {
        let (reason, rule) = (verdict.unadjusted.unwrap_or(verdict.reason()), verdict.ruling.rule);
        Self::Kept {
            reason,
            mode: verdict.ruling.mode,
            is_adopted: verdict.why == Why::Adopted,
            rule: rule.map(|rule| rule.name.clone()).unwrap_or_default(),
            under: crate::engine::explain::rule(verdict.ruling),
        }
    }
}
