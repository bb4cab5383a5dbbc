//! What is asked, answered, stored and recorded: the types and their transitions.

mod answer;
mod entry;
mod event;
mod field;
mod hold;
mod owners;
mod request;
mod resource;
mod secret;
mod state;
mod time;
mod value;
mod wording;
mod write;

pub use answer::{Action, Decision, FieldDecision, Outcome, Reason, Warning, WarningCode};
pub use entry::{Entry, Rewrite, Standing};
pub use event::{Change, Commit, Event, EventKind, name_changes};
pub use field::Field;
pub use hold::Hold;
pub use owners::{Owner, OwnerBasis, lasting_owners};
pub use request::{Confirmation, EngineError, Environment, MAX_MANAGERS, Proposal, Source, WriteResult};
pub use resource::ResourceKey;
pub use secret::{Digest, DigestKey, REDACTED};
pub use state::{Head, Manager, OpenPatch, OverrideInForce, Refusal, State};
pub use time::{FOREVER, Time, format_time};
pub use value::FieldValue;
pub use wording::name_some;
pub use write::{Purpose, Stage, Write};
