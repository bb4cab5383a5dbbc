//! The sentences: what happened to which value, who or what decided, and what to do about it.

mod account;
mod note;
mod obstacles;
mod reasons;
mod summary;
mod warnings;
mod words;

pub use account::{Account, account};
pub use note::Note;
pub use words::rule;
