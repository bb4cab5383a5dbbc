//! Words the verdicts of one decision, once, for both the answer and the history.

use super::note::Note;
use super::summary::summary;
use super::words::Explainer;
use crate::document::{Path, Text};
use crate::engine::decide::{Verdict, Verdicts, Why, is_blocked};
use crate::engine::model::{Action, FieldValue, Outcome, Reason, Warning, annotation_of};
use crate::engine::read::{Reading, undeclared_of_deployers};
use crate::engine::tree::{Effect, ROOT, SiteId, Tree};

/// One pattern can match every item of a long list.
const MOST_IGNORED_TRAITS: usize = 5;

pub struct Account<'v> {
    pub notes: Vec<Note<'v>>,
    pub warnings: Vec<Warning>,
    pub summary: String,
}

/// `is_fighting` says whether the caller is in a fight over a field once this decision is counted.
pub fn account<'v>(
    reading: &'v Reading<'v>,
    verdicts: &'v Verdicts<'v>,
    outcome: Outcome,
    is_fighting: &dyn Fn(SiteId) -> bool,
    flipping: &[SiteId],
) -> Account<'v> {
    let tree = &reading.tree;
    let explainer = Explainer { tree, proposal: reading.proposal, is_rejected: outcome == Outcome::Rejected };
    let (mut notes, mut warnings) = (Vec::new(), reading.inputs.overridden.warnings.clone());
    let is_quiet =
        |verdict: &Verdict<'_>| matches!(verdict.why, Why::InSync | Why::Unverifiable) && !reading.proposal.explain_all;
    if !verdicts.by_site.iter().flatten().all(is_quiet) {
        for (id, verdict) in tree.subtree(ROOT).filter_map(|id| Some((id, verdicts.by_site[id].as_ref()?))) {
            if !is_quiet(verdict) && is_worth_telling(tree, verdicts, id, verdict) {
                notes.push(note(reading, &explainer, id, verdict));
                if reading.declarer.is_some() && verdict.via.is_none() {
                    warnings.extend(explainer.warning_for(id, verdict, is_fighting));
                }
            }
        }
    }
    notes.extend(tree.unaddressable.iter().map(|path| unaddressable(path)));
    warnings.extend(verdicts.outside_range.iter().map(|(id, value, bound)| explainer.outside_range(*id, value, bound)));
    warnings.extend(tree.ids().filter_map(|id| explainer.ignored_trait(id)).take(MOST_IGNORED_TRAITS));
    warnings.extend(flipping.iter().map(|id| explainer.flipping(*id)).chain(explainer.missing_version(&reading.head)));
    if !explainer.is_rejected {
        warnings.extend(reading.sharing.iter().map(|sharing| explainer.stays(sharing)));
        warnings.extend(
            undeclared_of_deployers(reading).iter().map(|(deployer, paths)| explainer.undeclared(deployer, paths)),
        );
    }
    Account { summary: summary(outcome, &notes, &warnings), notes, warnings }
}

/// The resource itself is no field, and is listed only if no field can carry its reason.
fn is_worth_telling(tree: &Tree<'_>, verdicts: &Verdicts<'_>, id: SiteId, verdict: &Verdict<'_>) -> bool {
    if id == ROOT {
        return verdict.why != Why::Created
            && (verdict.reason().rejects() || tree.exists() || verdicts.by_site[1..].iter().all(Option::is_none));
    }
    verdict.why != Why::Forgotten
        && (tree[id].wish != Some(FieldValue::EmptyList)
            || verdict.reason() == Reason::MustBeAbsent
            || verdict.reason().rejects())
}

fn note<'v>(reading: &Reading<'_>, explainer: &Explainer<'_>, id: SiteId, verdict: &'v Verdict<'v>) -> Note<'v> {
    let path = reading.tree.path(id);
    let from_annotation =
        reading.tree[id].desired.and_then(|_| annotation_of(&reading.inputs.overridden.in_force, &path));
    let annotation = from_annotation.map(|entry| entry.annotation.clone()).unwrap_or_default();
    Note {
        subject: Some((id, verdict)),
        reason: verdict.reason(),
        action: match verdict.effect.as_ref().filter(|_| !explainer.is_rejected) {
            Some(Effect::Set(_)) => Action::Set,
            Some(Effect::Remove) => Action::Remove,
            Some(Effect::LeaveOut) | None => Action::None,
        },
        is_blocked: is_blocked(reading, verdict) || verdict.reason().rejects(),
        message: explainer.sentence(id, verdict, &annotation),
        rule: verdict.ruling.rule.map(|rule| rule.name.clone()).unwrap_or_default(),
        annotation,
        path,
        reverted: if verdict.is_revert && verdict.effect.is_some() {
            explainer.other_writer(id)
        } else {
            Text::default()
        },
    }
}

fn unaddressable<'v>(path: &Path) -> Note<'v> {
    let message = "This path names no field that can be removed: it leads into a value that is one field, to a key \
        field or the version field, or to an item in a way that the policy does not name items. Write the path as a reason \
        or `blame` shows it, or send the whole value without that part.";
    Note {
        subject: None,
        path: path.clone(),
        reason: Reason::Invalid,
        action: Action::None,
        is_blocked: true,
        message: message.to_owned(),
        rule: Text::default(),
        annotation: Text::default(),
        reverted: Text::default(),
    }
}
