//! Gives each field a verdict, and completes the patch. `table.rs` is the table of results.

mod absent;
mod asked;
mod changes;
mod claims;
mod complete;
mod creation;
mod decider;
mod dropping;
mod fields;
mod groups;
mod leaving;
mod order;
mod outcome;
mod prune;
mod secrets_in_lists;
mod settle;
mod stops;
mod table;
mod units;
mod verdict;
mod verdicts;
mod wrong_document;

pub use decider::{Decider, Undecided};
pub use outcome::{is_blocked, outcome_of};
pub use settle::{settle, settle_unasked};
pub use verdict::{Bound, Fault, Flaw, Gain, Release, Rival, Ruling, Verdict, Via, Why};
pub use verdicts::Verdicts;
