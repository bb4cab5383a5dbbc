//! The decision model: `(state, policy, request, now) -> (decision, state, events)`. It reads no clock and stores nothing.
//!
//! Each entry point, such as [`propose`], is a short list of steps. A step imports only from those before it:
//!
//! 1. `model` has the types.
//! 2. `tree` divides documents into fields, and compares values as the policy says.
//! 3. `reshape` carries a state over to a new policy.
//! 4. `learn` brings the state up to date with what has landed.
//! 5. `read` lines up a request's documents with that state.
//! 6. `decide` gives each field a verdict.
//! 7. `patch` spells the result in each format.
//! 8. `explain` words the reasons.
//! 9. `record` makes the new state and its events.

// A new mode, reason or state must not fall into an arm that was written for the others.
#![deny(clippy::wildcard_enum_match_arm)]

mod admit;
mod answer;
pub mod blame;
mod conceal;
mod confirm;
mod decide;
mod explain;
pub mod fights;
pub mod intervene;
mod learn;
mod model;
mod observe;
mod patch;
mod propose;
mod read;
mod record;
mod reshape;
pub mod shadow;
pub mod standing;
mod tree;
mod unread;
mod watched;
mod writers;

pub use admit::{Admitted, admit, held};
pub use conceal::Concealer;
pub use confirm::confirm;
pub use model::{
    Action, Admission, Aftermath, Applied, Blurred, Change, Claim, Commit, Confirmation, Contest, Contests, Custody,
    Decision, Digest, DigestKey, EngineError, Entry, Environment, Event, EventKind, Exemption, FOREVER, Field,
    FieldDecision, FieldValue, Fight, FightStage, Flip, Footprint, Fought, Head, Hold, Holds, Intent, Kept, LastValue,
    MAX_MANAGERS, Manager, Observation, Observed, ObservedField, OpenPatch, Original, Outcome, OverrideInForce, Owner,
    OwnerBasis, Passed, Pause, Pin, Preconditions, Proposal, Purpose, REDACTED, Reason, Refusal, Removal, ResourceKey,
    Review, Rewrite, Round, Selector, SetBacks, Side, Source, Stage, Stance, Standing, State, Stop, Stops, Takeover,
    Time, Told, VERSION_OF_THE_DELETED, Versions, Want, Warning, WarningCode, Write, WriteResult, format_time,
    known_kinds, known_writers, name_or_resource, name_some,
};
pub use observe::{newer_than, observe};
pub use propose::{Decided, propose};
pub use reshape::{concealed, reshaped};
pub use unread::{Unread, UnreadMembers};
pub use writers::writer_of;
