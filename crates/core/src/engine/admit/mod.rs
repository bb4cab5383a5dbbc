//! May a write go ahead, although its writer has not asked? In doubt it may.

mod holds;
mod remembering;
mod rules;
mod telling;

use super::model::{
    Admission, Commit, EngineError, Environment, Exemption, FieldDecision, Hold, Passed, Reason, Review, Round, State,
};
use super::read::{Difference, Inputs, Instead, LinedUp, Sides, keeping, marks, pinned_before};
use super::writers::Writer;
use crate::document::{Text, Value};
use crate::policy::expression::{ExpressionError, within_budget};
use crate::policy::{Mode, Policy};
use rules::Case;
pub use telling::held;

/// Fewer than a write has still tell it from most others.
const MOST_MARKS: usize = 256;

/// No `Debug`: an amended document may hold secrets.
#[derive(Clone)]
pub struct Admitted {
    pub admission: Admission,
    /// It changes something that is held, and the last round will refuse it if it still does.
    pub is_deferred: bool,
    /// Each that the write changes, or that has to move with those.
    pub fields: Vec<FieldDecision>,
    /// For the writer.
    pub messages: Vec<String>,
    /// To be kept for whoever observes the write.
    pub passed: Option<Passed>,
    pub commit: Option<Commit>,
}

enum Ruled {
    Passes,
    /// By a hold or a pause.
    Held(Hold),
    Kept {
        reason: Reason,
        mode: Mode,
        is_adopted: bool,
        rule: Text,
        under: String,
    },
    /// It moves, so that it fits what is kept.
    Moved(Reason),
    /// It does not fit what is kept.
    Invalid(Reason),
    /// It passes, and this manager will set it back.
    Claimed(Text),
    /// It passes, as the policy cannot say whether it should.
    Undecided(ExpressionError),
}

/// What becomes of one change.
struct Judged {
    change: Difference,
    ruled: Ruled,
    instead: Option<Instead>,
    /// What the field then has, as it may be shown.
    stays: Option<Value>,
}

impl Judged {
    fn new(ruled: Ruled, change: Difference) -> Self {
        Self { stays: change.values[1].shown.clone(), change, ruled, instead: None }
    }

    fn refuses(&self) -> bool {
        matches!(self.ruled, Ruled::Invalid(_)) || (matches!(self.ruled, Ruled::Held(_)) && self.instead.is_none())
    }
}

pub fn admit(
    stored: &State,
    policy: &Policy,
    review: &Review,
    environment: Environment<'_>,
) -> Result<Admitted, EngineError> {
    let documents = [
        review.before.clone(),
        review.after.as_ref().map(|after| without_aliases(policy, review.before.as_ref(), after)),
    ];
    let documents = documents.each_ref().map(Option::as_ref);
    let mut sides = Sides::new(documents).of_uid(&review.uid);
    if policy.rules.iter().any(|rule| rule.restrains([&review.writer, &review.user])) {
        sides = sides.with_every_field();
    }
    let stored = &*pinned_before(stored, policy, review.before.as_ref());
    // Holds and pauses bind different writers here, so the trees learn of them apart.
    let unpaused = Environment { pauses: &[], ..environment };
    within_budget(|| decide(&sides.inputs(stored, policy, unpaused), &sides, documents, review, environment.pauses))?
}

/// So that a hold or a rule meets a field under whichever name it is written.
fn without_aliases(policy: &Policy, before: Option<&Value>, after: &Value) -> Value {
    let root = policy.root();
    if policy.aliases.is_empty() {
        return after.clone();
    }
    let declared = root.declared(after);
    if declared == root.without_nulls(&root.opened_live(after)) {
        after.clone()
    } else {
        root.outgoing(&declared, Some(after), before)
    }
}

fn decide<'a>(
    inputs: &'a [Inputs<'a>; 2],
    sides: &'a Sides,
    documents: [Option<&Value>; 2],
    review: &'a Review,
    pauses: &'a [Hold],
) -> Result<Admitted, EngineError> {
    let mut write = LinedUp::new(inputs, true)?;
    let observed = &inputs[0].stored.head.observed;
    for change in &mut write.changes {
        let latest = observed.field(&review.uid, &change.path).and_then(|field| field.values.first());
        let is_noted = write.before[change.was].field.as_ref().is_some_and(|field| field.has_writers());
        if let Some(latest) = latest.filter(|latest| latest.digest == change.values[0].digest && !is_noted) {
            change.values[0].writer = latest.writer.clone();
        }
    }
    let mut judged = if review.exemption == Exemption::All {
        Vec::from_iter(write.changes.drain(..).map(|change| Judged::new(Ruled::Passes, change)))
    } else {
        let bonds = holds::bonds(&mut write, inputs, review, pauses);
        let binding = pauses.iter().filter(|_| review.exemption < Exemption::Pauses);
        Case { review, sides, observed, holds: inputs[0].holds.iter().chain(binding).collect(), write: &mut write }
            .judge(&bonds)?
    };

    let mut is_deferred = false;
    if review.round == Round::Early && review.before.is_some() && review.after.is_some() {
        for one in judged.iter_mut().filter(|one| matches!(one.ruled, Ruled::Held(_)) && one.refuses()) {
            (one.ruled, is_deferred) = (Ruled::Passes, true);
        }
    }
    let is_refused = judged.iter().any(Judged::refuses);
    let mut amended = judged.iter().filter_map(|one| Some((&one.change.path, one.instead.as_ref()?))).peekable();
    let admission = if is_refused {
        Admission::Refused
    } else if amended.peek().is_some() {
        Admission::Amended(keeping(write.after.policy, documents, amended))
    } else {
        Admission::Passes
    };
    // No observation shows a `writeOnly` value.
    let goes = |one: &&Judged| {
        (review.warn_only || (!is_refused && one.instead.is_none())) && write.after[one.change.site].is_visible
    };
    let mut marks = marks(judged.iter().filter(goes).map(|one| &one.change));
    marks.truncate(MOST_MARKS);
    let is_watched = !marks.is_empty() && (review.version != 0 || review.before.is_none()) && !review.validate_only;

    let fields = Vec::from_iter(judged.iter().map(|one| telling::field(one, review, &write.after, is_refused)));
    let writer = Writer([&review.writer, &review.user]);
    Ok(Admitted {
        messages: telling::messages(&judged, &fields, is_refused),
        passed: is_watched.then(|| Passed {
            writer: telling::shown_writer(review, write.after.policy),
            user: review.user.clone(),
            marks,
        }),
        commit: remembering::commit(&inputs[1], write, review, writer, (&judged, &fields)),
        fields,
        admission,
        is_deferred,
    })
}
