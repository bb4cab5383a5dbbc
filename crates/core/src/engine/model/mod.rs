//! What is asked, answered, stored and recorded: the types and their transitions.

mod answer;
mod entry;
mod event;
mod field;
mod hold;
mod override_in_force;
pub mod owners;
mod reason;
mod request;
mod resource;
mod reverts;
mod secret;
mod state;
mod time;
mod value;
mod wording;
mod write;

pub use answer::{Action, Decision, FieldDecision, Outcome, Warning, WarningCode};
pub use entry::{Applied, Claim, Entry, Footprint, Original, Rewrite, Stance, Standing};
pub use event::{Change, Commit, Event, EventKind, name_changes};
pub use field::Field;
pub use hold::{Hold, Holds};
pub use override_in_force::{OverrideInForce, annotation_of};
pub use owners::{Owner, OwnerBasis};
pub use reason::Reason;
pub use request::{Confirmation, EngineError, Environment, Intent, MAX_MANAGERS, Proposal, Source, WriteResult};
pub use resource::ResourceKey;
pub use reverts::Reverts;
pub use secret::{Digest, DigestKey, REDACTED};
pub use state::{Head, Manager, OpenPatch, Refusal, State};
pub use time::{FOREVER, Time, format_time};
pub use value::FieldValue;
pub use wording::{name_or_resource, name_some};
pub use write::{Purpose, Stage, Write};
