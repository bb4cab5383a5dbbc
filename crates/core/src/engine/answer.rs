//! The answer: the outcome, and a reason for each field.

use chrono::TimeDelta;

use crate::document::{Path, Text, Value};
use crate::engine::decide::{Verdict, Verdicts, Why, is_blocked};
use crate::engine::explain::Explainer;
use crate::engine::model::{
    Action, Decision, FOREVER, FieldDecision, FieldValue, Outcome, Owner, OwnerBasis, Proposal, REDACTED, Reason, Time,
    Warning,
};
use crate::engine::read::{Effect, Overridden, ROOT, Reading, SiteId, Tree, View, annotation_of};
use crate::engine::record::Recorded;
use crate::engine::{explain, patch};
use crate::policy::Policy;

/// When to ask again if nothing says how long a field will be stuck.
const DEFAULT_REQUEUE: TimeDelta = TimeDelta::minutes(5);

pub fn decision(
    reading: &Reading<'_>,
    verdicts: &Verdicts<'_>,
    outcome: Outcome,
    recorded: &Recorded,
    overridden: &Overridden<'_>,
) -> Decision {
    let tree = reading.tree;
    let has_patch = matches!(outcome, Outcome::Create | Outcome::Update);
    let effects = if has_patch { verdicts.effects(tree) } else { Vec::new() };
    let reporter = Reporter {
        reading,
        recorded,
        overridden,
        next: reading.after(&effects),
        is_rejected: outcome == Outcome::Rejected,
    };

    let (mut fields, mut warnings, mut ends) = (Vec::new(), overridden.warnings.clone(), Vec::new());
    let is_quiet =
        |verdict: &Verdict<'_>| matches!(verdict.why, Why::InSync | Why::Unverifiable) && !reading.proposal.explain_all;
    if !verdicts.by_site.iter().flatten().all(is_quiet) {
        for (id, verdict) in tree.subtree(ROOT).filter_map(|id| Some((id, verdicts.by_site[id].as_ref()?))) {
            if !is_quiet(verdict) && reporter.is_worth_telling(verdicts, id, verdict) {
                fields.push(reporter.field(id, verdict));
                warnings.extend(reporter.warning(id, verdict));
                ends.extend(
                    (verdict.is_stuck() || is_blocked(reading, verdict)).then(|| known_end(tree, &verdict.why)),
                );
            }
        }
    }
    fields.extend(tree.unaddressable.iter().map(|path| unaddressable(path)));
    warnings.extend(
        verdicts.outside_range.iter().map(|(id, value, bound)| explain::outside_range(tree, *id, value, bound)),
    );

    let patch = has_patch.then(|| patch::write(reading, verdicts));
    let has_document =
        reading.proposal.include_document && (has_patch || tree.exists()) && outcome != Outcome::Rejected;
    let earliest = ends.iter().flatten().min().map_or(DEFAULT_REQUEUE, |end| *end - tree.now());
    let (patch, update_mask) = patch.map(|patch| (patch.body, patch.update_mask)).unzip();
    Decision {
        id: None,
        outcome,
        format: reading.format,
        patch,
        document: has_document.then(|| patch::document(reading, verdicts, effects)),
        update_mask: update_mask.unwrap_or_default(),
        summary: explain::summary(outcome, &fields, &warnings),
        fields,
        warnings,
        requeue_after: (!ends.is_empty() && outcome != Outcome::Rejected).then_some(earliest),
    }
}

/// The answer to a read of a resource that has since been recreated.
pub fn of_replaced_resource(policy: &Policy, proposal: &Proposal) -> Decision {
    Decision {
        id: None,
        outcome: Outcome::Wait,
        format: proposal.format.unwrap_or(policy.format),
        patch: None,
        document: None,
        update_mask: Vec::new(),
        fields: Vec::new(),
        warnings: Vec::new(),
        summary: format!("WAIT: uid {} belongs to a resource that has been replaced; read it again", proposal.uid),
        requeue_after: Some(DEFAULT_REQUEUE),
    }
}

fn known_end(tree: &Tree<'_>, why: &Why) -> Option<Time> {
    match why {
        Why::InFlight(site) | Why::ListInFlight(site) => tree[*site].in_flight.as_ref().map(|write| write.until),
        Why::Held(hold) => Some(tree.holds[*hold].until).filter(|until| *until != FOREVER),
        Why::BackingOff(until) | Why::Unseen(until) => Some(*until),
        _ => None,
    }
}

fn unaddressable(path: &Path) -> FieldDecision {
    FieldDecision {
        path: path.clone(),
        action: Action::None,
        reason: Reason::Invalid,
        message: explain::UNADDRESSABLE.to_owned(),
        owners: Vec::new(),
        desired: None,
        live: None,
        next: None,
        rule: Text::default(),
        annotation: Text::default(),
        is_blocked: true,
    }
}

struct Reporter<'a> {
    reading: &'a Reading<'a>,
    recorded: &'a Recorded,
    overridden: &'a Overridden<'a>,
    next: View,
    is_rejected: bool,
}

impl Reporter<'_> {
    /// The resource itself is no field, and is listed only if no field can carry its reason.
    fn is_worth_telling(&self, verdicts: &Verdicts<'_>, id: SiteId, verdict: &Verdict<'_>) -> bool {
        if id == ROOT {
            return verdict.effect.is_none()
                && (verdict.reason().rejects() || verdicts.by_site[1..].iter().all(Option::is_none));
        }
        verdict.why != Why::Forgotten
            && (self.reading.tree[id].wish != Some(FieldValue::EmptyList)
                || verdict.why == Why::MustBeAbsent
                || verdict.reason().rejects())
    }

    fn explainer(&self) -> Explainer<'_> {
        Explainer { tree: self.reading.tree, proposal: self.reading.proposal, is_rejected: self.is_rejected }
    }

    fn field(&self, id: SiteId, verdict: &Verdict<'_>) -> FieldDecision {
        let (tree, site) = (self.reading.tree, &self.reading.tree[id]);
        let path = tree.path(id);
        let from_annotation = site.desired.and_then(|_| annotation_of(&self.overridden.in_force, &path));
        let annotation = from_annotation.map(|entry| entry.annotation.clone()).unwrap_or_default();
        let has_secret = tree.policy.has_secrets && tree.subtree(id).any(|inner| tree[inner].is_secret);
        let shown = |value: Option<&Value>| {
            value
                .map(|value| if has_secret || site.shape.holds_secret(value) { REDACTED.into() } else { value.clone() })
        };
        FieldDecision {
            action: match &verdict.effect {
                Some(Effect::Set(_)) if !self.is_rejected => Action::Set,
                Some(Effect::Remove) if !self.is_rejected => Action::Remove,
                _ => Action::None,
            },
            reason: verdict.reason(),
            message: self.explainer().sentence(id, verdict, &annotation),
            owners: self.owners(id, verdict),
            desired: shown(site.desired.filter(|_| id != ROOT)),
            live: shown(site.live),
            next: shown(self.next.value(tree, id).filter(|_| id != ROOT)),
            rule: verdict.ruling.rule.map(|rule| rule.name.clone()).unwrap_or_default(),
            is_blocked: is_blocked(self.reading, verdict) || verdict.reason().rejects(),
            annotation,
            path,
        }
    }

    /// The hold's holder, else the rule's owner, else the claim's holders.
    fn owners(&self, id: SiteId, verdict: &Verdict<'_>) -> Vec<Owner> {
        let tree = self.reading.tree;
        let stopping_hold = if let Why::Held(hold) = verdict.why { Some(hold) } else { None };
        let holds = [stopping_hold, tree[id].holds.other, tree[id].holds.own]
            .into_iter()
            .flatten()
            .map(|hold| tree.holds[hold]);
        if let Some((name, until)) = holds.filter_map(|hold| Some((hold.holder.clone()?, hold.until))).next() {
            return vec![Owner { name, basis: OwnerBasis::Hold, until: Some(until) }];
        }
        let claim = |name: &Text| Owner { name: name.clone(), basis: OwnerBasis::Claim, until: None };
        let mut owners: Vec<_> = match (&verdict.why, verdict.ruling.rule.and_then(|rule| rule.owner.clone())) {
            (Why::OwnedByOther(rivals), _) => rivals.iter().map(|rival| claim(&rival.manager)).collect(),
            (_, Some(name)) => vec![Owner { name, basis: OwnerBasis::Rule, until: None }],
            _ => self.recorded.fields[id]
                .iter()
                .flat_map(|field| &field.entries)
                .filter(|entry| entry.has_claim)
                .map(|entry| claim(&entry.manager))
                .collect(),
        };
        owners.sort_by(|a, b| a.name.cmp(&b.name));
        owners.dedup();
        owners
    }

    fn warning(&self, id: SiteId, verdict: &Verdict<'_>) -> Option<Warning> {
        let (tree, proposal) = (self.reading.tree, self.reading.proposal);
        if proposal.is_edit || verdict.via.is_some() {
            return None;
        }
        let last_applied = tree[id].entry(&proposal.manager).and_then(|entry| entry.last_applied.as_ref());
        let is_new_value = || !tree.same_or_both_missing(id, last_applied, tree[id].wish.as_ref());
        let entry = self.recorded.entry(id, &proposal.manager);
        let fight = entry.filter(|entry| entry.fight_until.is_some_and(|until| tree.now() < until));
        match verdict.why {
            Why::Adopted | Why::InitialOnly if is_new_value() && !self.is_rejected => {
                Some(self.explainer().disregarded(id, verdict))
            }
            Why::Rewritten { was_ignored: true } => Some(self.explainer().not_applied(id)),
            Why::BackingOff(_) => fight.map(|entry| self.explainer().fight(id, entry)),
            _ if verdict.is_revert && verdict.effect.is_some() => fight.map(|entry| self.explainer().fight(id, entry)),
            _ => None,
        }
    }
}
