//! Compares what a step expects with what happened.

use std::collections::BTreeSet;

use similar::TextDiff;

use super::format::Expectation;
use super::play::Stage;
use crate::document::{Path, Value, duration, nearest};
use crate::engine::{Admission, Decision, FieldDecision, Reason};

/// What is wrong, if the expectation does not hold.
pub(super) fn unmet(expectation: &Expectation, decision: Option<&Decision>, stage: &mut Stage<'_>) -> Option<String> {
    let (target, broker) = (stage.target.as_ref(), &mut *stage.broker);
    match (expectation, decision) {
        (Expectation::Recorded(expected), _) => other_paths("the recorded fields", expected, &stage.recorded),
        (Expectation::Refused(expected), _) => (*expected != (stage.admitted.0 == Admission::Refused))
            .then(|| format!("refused\n- {expected}\n+ {} {}", !expected, stage.admitted.1.join(" "))),
        (Expectation::Says(text), None) => (!stage.admitted.1.iter().any(|message| message.contains(text)))
            .then(|| format!("no message says {text:?}; they say: {}", stage.admitted.1.join(" "))),
        (Expectation::Fights(wanted, expected), _) => broker
            .fights(&stage.resource, *wanted)
            .map_or_else(Some, |actual| other_paths("the fights", expected, &actual)),
        (Expectation::Target(path, expected), _) => {
            let actual = target.and_then(|target| target.at(path)).map(Value::without_nulls);
            difference(&format!("the target's {path}"), &expected.without_nulls(), actual.as_ref())
        }
        (Expectation::Hides(text), _) => {
            let stored = match broker.dump() {
                Ok(stored) => stored,
                Err(error) => return Some(error),
            };
            let shown =
                decision.map(|decision| format!("{:?} {:?} {}", decision.fields, decision.warnings, decision.summary));
            let spellings = [
                text.clone(),
                text.escape_debug().to_string(),
                Value::from(text.as_str()).to_string().trim_matches('"').to_owned(),
            ];
            let places = [
                ("a reason or warning", shown.unwrap_or_else(|| stage.admitted.1.join(" "))),
                ("the stored state or history", stored),
            ];
            let (place, _) =
                places.iter().find(|(_, content)| spellings.iter().any(|spelling| content.contains(spelling)))?;
            Some(format!("{text:?} occurs in {place}"))
        }
        (_, Some(decision)) => unmet_by(expectation, decision),
        (_, None) => Some("this step makes no decision".to_owned()),
    }
}

fn unmet_by(expectation: &Expectation, decision: &Decision) -> Option<String> {
    let sentences = || {
        decision
            .fields
            .iter()
            .map(|field| &field.message)
            .chain(decision.warnings.iter().map(|warning| &warning.message))
    };
    match expectation {
        Expectation::Outcome(expected) => (*expected != decision.outcome)
            .then(|| format!("the outcome\n- {expected}\n+ {}{}", decision.outcome, reasons(decision))),
        Expectation::Patch(expected) => {
            difference("the patch", expected, decision.patch.as_ref()).map(|diff| diff + &reasons(decision))
        }
        Expectation::Document(expected) => difference("the document", expected, decision.document.as_ref()),
        Expectation::Reason(path, expected) => match field(decision, path) {
            Ok(field) => (field.reason != *expected)
                .then(|| format!("the reason for {path}\n- {expected}\n+ {}: {}", field.reason, field.message)),
            Err(missing) => Some(missing),
        },
        Expectation::Owner(path, expected) => match field(decision, path) {
            Ok(field) => {
                let names: Vec<_> = field.owners.iter().map(|owner| owner.name.as_str()).collect();
                let actual = if names.is_empty() { "nobody".to_owned() } else { names.join(", ") };
                (!names.contains(&expected.as_str())).then(|| format!("the owner of {path}\n- {expected}\n+ {actual}"))
            }
            Err(missing) => Some(missing),
        },
        Expectation::Warnings(expected) => {
            let expected: BTreeSet<_> = expected.iter().map(|code| code.name()).collect();
            let actual: BTreeSet<_> = decision.warnings.iter().map(|warning| warning.code.name()).collect();
            let said: String =
                decision.warnings.iter().map(|warning| format!("\n  {}: {}", warning.code, warning.message)).collect();
            (expected != actual).then(|| {
                format!(
                    "the warnings\n- [{}]\n+ [{}]{said}",
                    Vec::from_iter(expected).join(", "),
                    Vec::from_iter(actual).join(", ")
                )
            })
        }
        Expectation::Says(text) => {
            let said = || sentences().map(|sentence| format!("\n  {sentence}")).collect::<String>();
            (!sentences().any(|sentence| sentence.contains(text)))
                .then(|| format!("no reason or warning says {text:?}; they say:{}", said()))
        }
        Expectation::RequeueAfter(expected) => {
            let actual = decision.requeue_after.map_or("none".to_owned(), duration::format);
            (decision.requeue_after != Some(*expected))
                .then(|| format!("requeueAfter\n- {}\n+ {actual}", duration::format(*expected)))
        }
        Expectation::Done(expected) => (*expected != decision.is_done)
            .then(|| format!("done\n- {expected}\n+ {}{}", decision.is_done, reasons(decision))),
        Expectation::UpdateGroup(expected) => (*expected != decision.update_group)
            .then(|| format!("updateGroup\n- {expected:?}\n+ {:?}", decision.update_group)),
        Expectation::Target(..)
        | Expectation::Hides(_)
        | Expectation::Recorded(_)
        | Expectation::Fights(..)
        | Expectation::Refused(_) => None,
    }
}

fn other_paths(what: &str, expected: &[Path], actual: &[Path]) -> Option<String> {
    let [expected, actual] =
        [expected, actual].map(|paths| Vec::from_iter(BTreeSet::from_iter(paths.iter().map(Path::to_string))));
    (expected != actual).then(|| format!("{what}\n- [{}]\n+ [{}]", expected.join(", "), actual.join(", ")))
}

fn reasons(decision: &Decision) -> String {
    let telling = decision.fields.iter().filter(|field| field.reason != Reason::InSync);
    telling.take(10).map(|field| format!("\n  {} {}: {}", field.path, field.reason, field.message)).collect()
}

fn field<'d>(decision: &'d Decision, path: &Path) -> Result<&'d FieldDecision, String> {
    decision.fields.iter().find(|field| field.path == *path).ok_or_else(|| {
        let paths: Vec<_> = decision.fields.iter().map(|field| field.path.to_string()).collect();
        let near = nearest(&path.to_string(), paths.iter().map(String::as_str));
        let hint = near.first().map_or_else(
            || format!("it has {}", paths.iter().take(10).cloned().collect::<Vec<_>>().join(", ")),
            |near| format!("did you mean {near}?"),
        );
        format!("the answer has no field {path}; {}", if paths.is_empty() { "it has none" } else { &hint })
    })
}

/// A diff, if the values differ. `null` stands for none.
pub(super) fn difference(what: &str, expected: &Value, actual: Option<&Value>) -> Option<String> {
    let actual = actual.unwrap_or(&Value::Null);
    if expected.canonical() == actual.canonical() {
        return None;
    }
    let [expected, actual] =
        [expected, actual].map(|value| serde_json::to_string_pretty(value).unwrap_or_default() + "\n");
    let diff = TextDiff::from_lines(&expected, &actual);
    let lines: String =
        diff.iter_all_changes().map(|change| format!("\n{} {}", change.tag(), change.value().trim_end())).collect();
    Some(format!("{what}{lines}"))
}
