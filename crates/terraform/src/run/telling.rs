//! What the person who runs Terraform is told. Values come from the broker's answers, in which they are masked.

use std::fmt;

use fieldwarden_client::proto::FieldDecision;
use fieldwarden_core::document::{Value, json, shell_word};

use super::holds::Change;
use super::ignoring::is_always_kept;
use super::kinds::Resource;
use super::ledger::Progress;
use super::remote::Named;
use super::wishes::{Outcome, Wish};
use super::{Run, Stop};
use crate::plugin::messages::Diagnostic;

impl fmt::Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, shell_word(&self.name))
    }
}

pub fn send_argument(named: &Named, wish: &Wish) -> String {
    format!("{}:{}", named.name, wish.path)
}

fn send_option(named: &Named, wish: &Wish) -> String {
    format!("--send {}", shell_word(&send_argument(named, wish)))
}

/// Terraform wraps no line that starts with a space, so a name or an option on one can be copied.
fn detail(named: &Named, text: &str) -> String {
    format!("  {named}\n\n{text}")
}

fn how_to_send(named: &Named, wish: &Wish) -> String {
    format!("To send the configured value, put this before the `--`:\n  {}", send_option(named, wish))
}

pub fn outcome(wish: &Wish, field: &FieldDecision, because: Option<&str>) -> String {
    let brief = |text: &str| json::parse_value(text).as_ref().map_or("unset".to_owned(), Value::brief);
    let (path, live) = (&wish.path, brief(&field.live_json));
    match wish.outcome {
        Outcome::Sent => String::new(),
        Outcome::Kept => {
            let desired = brief(if wish.is_unset() { "" } else { &field.desired_json });
            let because = because.map_or_else(|| format!("the rule {} keeps it", field.rule), str::to_owned);
            format!("{path} stays {live}, not {desired}: {because}")
        }
        Outcome::Moved(_) => {
            format!("{path} goes from {live} to {}, to stay within its bounds", brief(&field.next_json))
        }
    }
}

fn started_over(wish: &Wish) -> String {
    format!("{} starts from the configured value, as the resource is replaced", wish.path)
}

/// Terraform decides on `-replace` and `replace_triggered_by` after this plan, and shows no warning from the next.
pub fn overruled(named: &Named, wish: &Wish, is_replaced: bool, has_replace: bool) -> Diagnostic {
    if is_replaced {
        return Diagnostic::warning(&started_over(wish), &detail(named, "What others have set there is lost with it."));
    }
    let summary = format!("{}{}", if has_replace { "unless it is replaced, " } else { "" }, wish.message);
    Diagnostic::warning(&summary, &detail(named, &how_to_send(named, wish)))
}

pub fn hidden(resource: &Resource<'_>, wish: &Wish, manager: &str) -> Diagnostic {
    let summary = match wish.outcome {
        Outcome::Moved(_) => format!("ignore_changes keeps {} from moving with its bounds", wish.path),
        Outcome::Sent | Outcome::Kept => format!("ignore_changes hides the configured {}", wish.path),
    };
    let lift = match is_always_kept(&resource.policy, &wish.path, manager) {
        true => ", or put --lift-ignores before the `--`",
        false => "",
    };
    let advice =
        format!("A rule can keep this value, and still send a change of it. Take it out of ignore_changes{lift}.");
    Diagnostic::warning(&summary, &detail(&resource.named, &advice))
}

pub fn out_of_range(named: &Named, field: &FieldDecision) -> Diagnostic {
    Diagnostic::warning(&format!("{} does not fit its bounds", field.path), &detail(named, &field.message))
}

pub fn undecided(named: &Named, wish: &Wish, field: &FieldDecision) -> Stop {
    let text = format!("{}\n\n{}", field.message, how_to_send(named, wish));
    Stop::new(&format!("the policy cannot say whether to keep {}", wish.path), &detail(named, &text))
}

pub fn not_plannable(named: &Named, wish: &Wish) -> Stop {
    let text = format!(
        "Terraform takes only the configured or the prior value of this whole attribute from this provider. Put the value \
         that it should have into the configuration.\n\n{}",
        how_to_send(named, wish)
    );
    Stop::new(&format!("it cannot be planned that {}", wish.message), &detail(named, &text))
}

pub fn bound_came_late(named: &Named, wish: &Wish) -> Stop {
    let text = "The bound was not known in the plan, so this resource is left as it is. It is known now: plan and apply again.";
    Stop::new(&format!("the plan does not show that {}", wish.message), &detail(named, text))
}

pub fn moved(named: &Named, wish: &Wish) -> Stop {
    let text = "The provider might write the old value back, so this resource is left as it is. Plan and apply again.";
    Stop::new(&format!("{} has changed since the plan", wish.path), &detail(named, text))
}

pub fn held(change: &Change, reasons: &[String]) -> Stop {
    let what = match (change.before.is_empty(), change.after.is_empty()) {
        (true, _) => "a creation",
        (_, true) => "a deletion or replacement",
        _ => "a change",
    };
    Stop::new(&format!("{what} is held back"), &detail(&change.named, &reasons.join("\n")))
}

/// Terraform shows it at whichever resource it would have written first.
pub fn plan_stopped(Stop(error): Stop) -> Stop {
    Stop(Diagnostic {
        detail: format!(
            "{}\n\nSo no resource of this plan is written. Plan again before the next apply.",
            error.detail
        ),
        ..error
    })
}

pub fn out_of_date(Stop(error): Stop) -> Stop {
    let text = "It has changed since Terraform read it, and the provider might write the old value back. Plan again.";
    Stop(Diagnostic { detail: format!("{}\n\n{text}", error.detail), ..error })
}

impl Run {
    pub(super) fn summary(&self, exit_code: u8) -> Vec<String> {
        let (state, mut lines) = (self.state(), Vec::new());
        let mut notes =
            Vec::from_iter(state.ledger.notes.values().filter(|note| note.wishes.iter().any(Wish::is_overruled)));
        notes.sort_by_key(|note| &note.named);
        if !notes.is_empty() {
            let what = if self.is_apply() && exit_code == 0 { "this run" } else { "the plan" };
            lines.push(format!("What fieldwarden has decided for {what}:"));
        }
        for note in notes {
            lines.push(format!("  {}", note.named));
            for wish in note.wishes.iter().filter(|wish| wish.is_overruled()) {
                lines.push(match note.progress {
                    Progress::Replaced => format!("    {}", started_over(wish)),
                    Progress::Planned | Progress::Touched => {
                        format!(
                            "    {}\n      to send the configured value: {}",
                            wish.message,
                            send_option(&note.named, wish)
                        )
                    }
                });
            }
        }
        let unused = self.settings.sends.iter().filter(|send| !state.used_sends.contains(*send));
        lines.extend(
            unused.map(|send| format!("warning: --send {} names nothing that was to be kept", shell_word(send))),
        );
        if !state.unnamed_kinds.is_empty() {
            lines.push(format!(
                "note: pauses bind these kinds, but they have no history, holds or rules, as their policies' `nameField` \
                 gives no name: {}",
                Vec::from_iter(state.unnamed_kinds.iter().map(String::as_str)).join(", ")
            ));
        }
        lines
    }
}
