//! What is printed for one object.

use super::Ending;
use super::reconcile::Wish;
use crate::object::Identity;
use fieldwarden_client::proto::{Action, FieldDecision, Outcome, ProposeResponse, Reason};
use fieldwarden_client::{describe_error, show};
use fieldwarden_core::document::escape;

pub struct Report {
    /// The object's own line, and then those of its fields.
    pub lines: Vec<String>,
    pub ending: Ending,
    /// Some of it was not written, so it may still need what the input no longer has.
    pub is_incomplete: bool,
    pub is_removed: bool,
    /// It did not exist, and certainly was not created.
    pub is_uncreated: bool,
    /// It may drop what kubectl applied, which its manager has never seen in a manifest of its own.
    pub is_taking_over: bool,
    /// What has happened to it so far.
    result: Option<&'static str>,
    is_leaving: bool,
    is_dry_run: bool,
}

impl Report {
    pub fn new(identity: &Identity, wish: Wish<'_>, is_dry_run: bool) -> Self {
        Self {
            lines: vec![identity.to_string()],
            ending: Ending::Done,
            is_incomplete: false,
            is_removed: false,
            is_uncreated: false,
            is_taking_over: false,
            result: None,
            is_leaving: !matches!(wish, Wish::Apply(_)),
            is_dry_run,
        }
    }

    pub fn note_kept(&mut self) {
        self.result = Some("kept, as its helm.sh/resource-policy asks");
    }

    pub fn note_secret(&mut self, keys: &str) {
        (self.result, self.ending, self.is_incomplete) = (Some("blocked"), Ending::Blocked, true);
        self.lines.push(format!(
            "  This would replace the existing {}, which this manager has not applied before. If a chart generates that, render it with \
`helm template --dry-run=server`, so that `lookup` finds the present value. To replace it, pass --force.",
            escape(keys)
        ));
    }

    pub fn note_held_dependent(&mut self, dependent: &Identity) {
        (self.result, self.ending, self.is_incomplete) = (Some("blocked"), Ending::Blocked, true);
        self.lines
            .push(format!("  It owns {dependent}, which is held and would go along. Wait, or have the hold lifted."));
    }

    pub fn note_no_effect(&mut self) {
        self.result.get_or_insert("unchanged");
    }

    /// An answer that was carried out, or needed no write.
    pub fn note(&mut self, answer: &ProposeResponse, exists: bool) {
        let staying = answer.warnings.iter().find(|warning| warning.code == "LEFT_BEHIND" && warning.path.is_empty());
        let (stays, is_others) =
            (staying.is_some(), staying.is_some_and(|warning| warning.message.ends_with("declares part of it.")));
        let (result, ending) = match answer.outcome() {
            Outcome::Create => ("created", Ending::Done),
            Outcome::Update if is_others => ("left to its other managers", Ending::Done),
            Outcome::Update if self.is_leaving => ("kept, without what this manager added", Ending::Done),
            Outcome::NoChange if stays => ("kept", Ending::Done),
            Outcome::Update => ("updated", Ending::Done),
            Outcome::Delete => ("deleted", Ending::Done),
            Outcome::NoChange if self.is_leaving && exists => {
                ("left as it is, as this manager does not declare it", Ending::Done)
            }
            Outcome::NoChange if self.is_leaving => ("gone already", Ending::Done),
            Outcome::NoChange => ("unchanged", Ending::Done),
            Outcome::Blocked => ("blocked", Ending::Blocked),
            Outcome::Rejected => ("rejected", Ending::Blocked),
            Outcome::Wait | Outcome::Unspecified => ("not written, as it has to wait", Ending::Failed),
        };
        self.result.get_or_insert(result);
        let is_blocked = answer.fields.iter().any(|field| field.blocked || field.may_be_lost);
        self.ending = self.ending.max(if is_blocked { Ending::Blocked } else { ending });
        self.is_incomplete |= self.ending == Ending::Blocked;
        self.is_removed = self.is_leaving && (answer.outcome() == Outcome::Delete || !exists);
        let warnings = answer.warnings.iter().map(|warning| match warning.path.as_str() {
            "" => format!("warning {}: {}", warning.code, warning.message),
            path => format!("warning {} {}: {}", warning.code, show::path(path), warning.message),
        });
        let hint = (stays && !is_others)
            .then(|| "To delete it all the same, run `kube delete --delete-shared` on its manifest.".to_owned());
        // A new item is shown whole, so its fields need no lines.
        let mut new_item = None;
        let outermost = answer.fields.iter().filter(|field| {
            let is_inside = new_item
                .is_some_and(|item: &str| field.path.strip_prefix(item).is_some_and(|rest| rest.starts_with('.')));
            if !is_inside {
                new_item =
                    Some(field.path.as_str()).filter(|path| path.ends_with(']') && field.reason() == Reason::Created);
            }
            (!is_inside || field.reason() != Reason::Created) && !(stays && field.reason() == Reason::Released)
        });
        for line in Vec::from_iter(outermost.flat_map(|field| self.lines_of(field)).chain(warnings).chain(hint)) {
            let line = format!("  {}", escape(&line));
            if !self.lines.contains(&line) {
                self.lines.push(line);
            }
        }
    }

    fn lines_of(&self, field: &FieldDecision) -> Vec<String> {
        let (path, is_sent) = (show::path(&field.path), field.action() != Action::None);
        let [live, next] = [&field.live_json, &field.next_json].map(|json| show::value(json));
        let change = match (field.live_json.is_empty(), field.next_json.is_empty()) {
            (true, _) => format!("+ {path}: {next}"),
            (false, true) => format!("- {path}: {live}"),
            (false, false) => format!("~ {path}: {live} -> {next}"),
        };
        let is_taken_back = matches!(field.reason(), Reason::DriftReverted | Reason::Taken)
            || field.message.starts_with("Put back")
            || (self.is_taking_over && field.reason() == Reason::Dropped);
        // That the server sets a field or fills in defaults, or that a name stays, is no news.
        let is_left_alone = !is_sent
            && field.reason() != Reason::Rewritten
            && !["set-by-the-server", "left-to-the-server", "read-only", "identity"].contains(&field.rule.as_str())
            || field.blocked;
        let reason = (is_taken_back || is_left_alone)
            .then(|| format!("{path} ({}): {}", show::reason_name(field.reason()), field.message));
        (self.is_dry_run && is_sent && !field.path.is_empty()).then_some(change).into_iter().chain(reason).collect()
    }

    pub fn finish(mut self, ended: anyhow::Result<()>) -> Self {
        let result = match ended {
            Ok(()) => self.result.unwrap_or_default().to_owned(),
            Err(error) => {
                self.ending = Ending::Failed;
                format!("failed: {}", escape(&describe_error(&*error)))
            }
        };
        self.is_incomplete |= self.ending == Ending::Failed;
        self.lines[0] += &format!(": {result}{}", if self.is_dry_run { " (dry run)" } else { "" });
        self
    }
}
