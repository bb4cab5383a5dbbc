//! What would another policy have made of a call? It compares the resource as each answer would leave it.

use super::model::{Admission, Decision, Digest, EngineError, Environment, Proposal, REDACTED, Reason, Review, State};
use super::read::{items, members};
use super::{admit, propose};
use crate::document::{Path, Value};
use crate::policy::{Form, ListKind, Policy, Secrecy, Shape};

/// Limit (policies): Differences that a shadow policy keeps of one call: {}. The rest are left out.
const MOST_FIELDS: usize = 20;
const MOST_VALUE_BYTES: usize = 200;

/// No `Debug`: the documents may hold secrets.
pub enum Call {
    Propose(Proposal),
    Admit(Review),
}

/// One place that the two policies would leave differently. It holds nothing that either calls secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Divergence {
    /// Empty if only the outcomes differ.
    pub path: Path,
    /// The candidate would take away something that the policy in force leaves.
    pub is_removal: bool,
    pub rank: Rank,
    /// Under the policy in force, and under the candidate.
    pub sides: [Side; 2],
}

/// What a reader must see first is the lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Rank {
    /// Of an object or an item, by its depth.
    Removal(usize),
    /// What the caller asks for fares otherwise.
    #[default]
    Declared,
    Undeclared,
    /// A value that the target fills in by itself.
    ServerDefault,
}

impl Rank {
    pub fn is_grave(self) -> bool {
        self <= Self::Declared
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Side {
    /// Of the whole call, or the error that it would fail with.
    pub outcome: String,
    pub reason: Option<Reason>,
    pub value: Option<Value>,
}

struct Answered {
    outcome: String,
    result: Option<Value>,
    decision: Option<Decision>,
}

impl Call {
    pub fn writer(&self) -> &str {
        match self {
            Self::Propose(proposal) => &proposal.manager,
            Self::Admit(review) => {
                if review.writer.is_empty() {
                    &review.user
                } else {
                    &review.writer
                }
            }
        }
    }

    fn before(&self) -> Option<&Value> {
        match self {
            Self::Propose(proposal) => proposal.live.as_ref(),
            Self::Admit(review) => review.before.as_ref(),
        }
    }

    fn asked(&self) -> Option<&Value> {
        match self {
            Self::Propose(proposal) => Some(&proposal.desired),
            Self::Admit(review) => review.after.as_ref(),
        }
    }

    fn answer(&self, state: &State, policy: &Policy, environment: Environment<'_>) -> Result<Answered, EngineError> {
        match self {
            Self::Propose(proposal) => {
                let decision = propose(state, policy, proposal, environment)?.decision;
                let result = decision.applied_to(proposal.live.as_ref()).unwrap_or_default();
                Ok(Answered { outcome: decision.outcome.to_string(), result, decision: Some(decision) })
            }
            Self::Admit(review) => {
                let (outcome, result) = match admit(state, policy, review, environment)?.admission {
                    Admission::Passes => ("PASS", review.after.clone()),
                    Admission::Amended(document) => ("AMEND", Some(document)),
                    Admission::Refused => ("REFUSE", review.before.clone()),
                };
                Ok(Answered { outcome: outcome.to_owned(), result, decision: None })
            }
        }
    }
}

/// Gives the few places of the lowest [`Rank`]. `policies` are the one in force and the candidate.
pub fn compare(state: &State, policies: [&Policy; 2], call: &Call, environment: Environment<'_>) -> Vec<Divergence> {
    let answers = policies.map(|policy| {
        let failed = |error: EngineError| Answered {
            outcome: error.to_string(),
            result: call.before().cloned(),
            decision: None,
        };
        call.answer(state, policy, environment).unwrap_or_else(failed)
    });
    let mut walk = Walk {
        answers: &answers,
        has_secrets: policies.iter().any(|policy| policy.has_secrets),
        digests: environment,
        found: Vec::new(),
        differing: 0,
    };
    let [old, new] = answers.each_ref().map(|answer| answer.result.as_ref());
    walk.compare(&policies.map(Policy::root), &Path::default(), [old, new, call.before(), call.asked()]);
    if walk.found.is_empty() && answers[0].outcome != answers[1].outcome {
        walk.add(&Path::default(), false, Rank::Declared, [None, None]);
    }
    walk.found
}

struct Walk<'a> {
    answers: &'a [Answered; 2],
    has_secrets: bool,
    digests: Environment<'a>,
    found: Vec<Divergence>,
    /// Those that there was no room for too.
    differing: usize,
}

impl Walk<'_> {
    /// `values` are those of the two results, the one from before, and the one that was asked for.
    fn compare(
        &mut self,
        shapes: &[Shape<'_>; 2],
        path: &Path,
        values @ [old, new, before, asked]: [Option<&Value>; 4],
    ) {
        if old == new {
            return;
        }
        let both = || [old, new].into_iter().flatten();
        let secrecy = |shape: &Shape<'_>| {
            both().map(|value| shape.secrecy_of(&shape.opened_live(value))).max().unwrap_or_default()
        };
        let holds_secret = |shape: &Shape<'_>| secrecy(shape) == Secrecy::Sensitive;
        let is_open = old.is_some()
            && new.is_some()
            && !shapes.iter().any(|shape| shape.is_sensitive() || (self.has_secrets && may_derive(shape)));
        // An item's name has some of its values, so one policy must not name what the other hides.
        let naming = [(0, 1), (1, 0)].into_iter().find(|(own, other)| {
            both().all(|value| shapes[*own].form(value) == Form::Items)
                && !holds_secret(&shapes[*other])
                && (shapes[*own].list_kind() != &ListKind::Set || secrecy(&shapes[*other]) == Secrecy::Plain)
        });
        let parts = match naming {
            Some((own, _)) if is_open => Some(values.map(|value| items(&shapes[own], value))),
            _ if is_open && both().all(|value| value.as_object().is_some()) => {
                Some(values.map(|value| members(&shapes[0], value)))
            }
            _ => None,
        };
        let known = self.differing;
        if let Some(parts @ [old_parts, new_parts, ..]) = &parts {
            let added = new_parts.iter().filter(|(identity, _)| !old_parts.contains_key(*identity));
            for (identity, (name, _)) in old_parts.iter().chain(added) {
                let values = parts.each_ref().map(|parts| parts.get(identity).map(|(_, value)| *value));
                if self.has_secrets && name.is_item() && values[2..] == [None, None] {
                    continue;
                }
                self.compare(&shapes.each_ref().map(|shape| shape.child(name)), &path.child(name.clone()), values);
            }
        }
        if self.differing == known {
            let length = |value: Option<&Value>| value.map(|value| value.as_list().map_or(0, <[_]>::len));
            let is_removal = before.is_some() && length(new) < length(old).min(length(before));
            let is_secret = shapes.iter().any(|shape| holds_secret(shape) || (self.has_secrets && may_derive(shape)));
            // An alias or an override may have brought a secret here from elsewhere.
            let is_foreign = |value| self.has_secrets && ![before, asked].contains(&Some(value));

            let is_hidden = shapes.iter().any(|shape| secrecy(shape) == Secrecy::Hidden || shape.may_derive_secret());
            let shown = |value| self.shown(&shapes[0], value, is_secret || is_foreign(value), is_hidden);
            let is_default = |value| shapes.iter().any(|shape| shape.is_filled_in(value));
            let rank = match () {
                () if asked.is_none() && both().all(is_default) => Rank::ServerDefault,
                () if is_removal && old.is_some_and(Value::is_container) => Rank::Removal(path.segments().len()),
                () if asked.is_some() || self.is_decided(path) => Rank::Declared,
                () => Rank::Undeclared,
            };
            self.add(path, is_removal, rank, [old, new].map(|value| value.map(shown)));
        }
    }

    /// Whether either answer has a reason for this very place, as for a drop.
    fn is_decided(&self, path: &Path) -> bool {
        let mut fields = self.answers.iter().flat_map(|answer| &answer.decision).flat_map(|decision| &decision.fields);
        fields.any(|field| field.path == *path)
    }

    fn shown(&self, shape: &Shape<'_>, value: &Value, is_secret: bool, is_hidden: bool) -> Value {
        if is_secret {
            REDACTED.into()
        } else if is_hidden {
            let digest =
                self.digests.digest_key.digest(self.digests.resource, &value.canonical(), &shape.canonical(value));
            Value::Text(Digest { is_hidden, ..digest }.shown())
        } else if self.has_secrets && value.is_container() {
            // Something in it may have been derived from a secret.
            Value::empty_object()
        } else {
            value.cut_short(MOST_VALUE_BYTES)
        }
    }

    fn add(&mut self, path: &Path, is_removal: bool, rank: Rank, [old, new]: [Option<Value>; 2]) {
        self.differing += 1;
        let place = self.found.partition_point(|found| found.rank <= rank);
        if place >= MOST_FIELDS {
            return;
        }
        let sides = [(&self.answers[0], old), (&self.answers[1], new)].map(|(answer, value)| {
            let mut fields = answer.decision.iter().flat_map(|decision| &decision.fields);
            let field = fields.find(|field| path.starts_with(&field.path) || field.path.starts_with(path));
            Side { outcome: answer.outcome.clone(), reason: field.map(|field| field.reason), value }
        });
        self.found.insert(place, Divergence { path: path.clone(), is_removal, rank, sides });
        self.found.truncate(MOST_FIELDS);
    }
}

/// Whether a value here may be worked out from others.
fn may_derive(shape: &Shape<'_>) -> bool {
    shape.follows().is_some() || shape.range().is_some() || shape.pending().is_some() || shape.text().is_some()
}
