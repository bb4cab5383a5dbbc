//! May a write go ahead, although its writer has not asked? In doubt it may.

mod table;
mod telling;

use std::sync::Arc;

use super::model::{Admission, Commit, EngineError, Environment, Exemption, Hold, Passed, Proposal, Review, State};
use super::read::{Difference, Inputs, Tree, carried_patches, differences, keeping, marks, pinned_before};
use super::record;
use crate::document::Value;
use crate::policy::Policy;
use crate::policy::expression::within_budget;
use table::{Judge, Ruled};

/// Fewer than a write has still tell it from most others.
const MOST_MARKS: usize = 256;

/// No `Debug`: an amended document may hold secrets.
pub struct Admitted {
    pub admission: Admission,
    /// For the writer.
    pub messages: Vec<String>,
    /// To be kept for whoever observes the write.
    pub passed: Option<Passed>,
    pub commit: Option<Commit>,
}

pub fn admit(
    stored: &State,
    policy: &Policy,
    review: &Review,
    environment: Environment<'_>,
) -> Result<Admitted, EngineError> {
    let reads = [&review.before, &review.after].map(|live| Proposal {
        manager: review.writer.clone(),
        desired: Value::empty_object(),
        live: live.clone(),
        uid: review.uid.clone(),
        context: review.context.clone(),
        annotations: review.annotations.clone(),
        ..Proposal::default()
    });
    // Holds and pauses bind different writers here, so the trees learn of them apart.
    let stored = &*pinned_before(stored, policy, review.before.as_ref());
    let unpaused = Environment { pauses: &[], ..environment };
    within_budget(|| {
        decide(&reads.each_ref().map(|read| Inputs::new(stored, policy, read, unpaused)), review, environment.pauses)
    })?
}

fn decide<'a>(inputs: &'a [Inputs<'a>; 2], review: &'a Review, pauses: &'a [Hold]) -> Result<Admitted, EngineError> {
    let (mut before, mut after) = (Tree::new(&inputs[0])?, Tree::new(&inputs[1])?);
    let changes = match before.exists() && after.exists() {
        true => differences(&mut before, &mut after)?,
        false => vec![Difference::of_resource()],
    };
    let patches = carried_patches(&inputs[0].state().head, &mut before, &after, review.version, &review.writer);
    let mut judge = Judge { inputs, review, before, after };
    let rulings = if review.exemption == Exemption::All {
        vec![Ruled::Passes; changes.len()]
    } else {
        judge.rule_on(&changes, pauses, &patches)
    };
    let ruled = Vec::from_iter(changes.iter().zip(&rulings));

    let kept =
        Vec::from_iter(ruled.iter().filter(|(_, ruled)| matches!(ruled, Ruled::Kept(_))).map(|(change, _)| *change));
    let is_refused = rulings.iter().any(|ruled| matches!(ruled, Ruled::Held(_)));
    let admission = match () {
        () if is_refused => Admission::Refused,
        () if kept.is_empty() => Admission::Passes,
        () => Admission::Amended(keeping(judge.after.policy, [review.before.as_ref(), review.after.as_ref()], &kept)),
    };
    let going = ruled.iter().filter(|(_, ruled)| review.warn_only || !(is_refused || matches!(ruled, Ruled::Kept(_))));
    let mut marks = marks(going.map(|(change, _)| *change));
    marks.truncate(MOST_MARKS);
    let is_watched = !marks.is_empty() && review.version != 0 && !review.validate_only;

    let told = Vec::from_iter(ruled.into_iter().filter(|(_, ruled)| !is_refused || matches!(ruled, Ruled::Held(_))));
    Ok(Admitted {
        messages: telling::messages(&judge, &told),
        passed: is_watched.then(|| Passed { writer: review.writer.clone(), user: review.user.clone(), marks }),
        commit: (admission != Admission::Passes && !review.validate_only).then(|| commit(&judge, &told)).flatten(),
        admission,
    })
}

/// `None` if the history has this write already.
fn commit(judge: &Judge<'_>, told: &[(&Difference, &Ruled<'_>)]) -> Option<Commit> {
    let (review, stored, policy, now) = (judge.review, &judge.inputs[0].stored, judge.after.policy, judge.after.now());
    let (stop, event) = telling::record(judge, told);
    let mut state = State::clone(stored);
    state.head.stops.add(stop).then_some(())?;
    for (change, _) in told.iter().filter(|(_, ruled)| matches!(ruled, Ruled::Kept(_)) && !review.warn_only) {
        let standing = change.values[0].clone().cut_short();
        Arc::make_mut(&mut state.head.observed).note_kept(&review.uid, &change.path, standing, now, policy.fight);
    }
    record::tidy(&mut state, policy, now, None);
    Some(Commit::new(stored, state, vec![event], &review.writer))
}
