//! One verdict, in words.

use crate::document::{Path, Text};
use crate::engine::decide::Verdict;
use crate::engine::model::{Action, Reason};
use crate::engine::tree::SiteId;

/// One verdict that is worth telling.
pub struct Note<'v> {
    /// `None` for a path in `remove` that names no field.
    pub subject: Option<(SiteId, &'v Verdict<'v>)>,
    pub path: Path,
    pub reason: Reason,
    pub action: Action,
    /// The caller wants a change and cannot have it.
    pub is_blocked: bool,
    pub message: String,
    pub rule: Text,
    pub annotation: Text,
    /// The writer whose change it undoes, if that is known.
    pub reverted: Text,
}
