//! What the writer and the history are told.

use indexmap::IndexMap;

use super::{Judged, Ruled};
use crate::document::{Pattern, Text, Value, shell_word};
use crate::engine::model::{
    Action, Change, Event, EventKind, FOREVER, FieldDecision, Hold, Reason, Review, Stop, Time, format_time, hash,
    name_changes, name_or_resource, name_some, name_writer, owners,
};
use crate::engine::tree::Tree;
use crate::policy::{Limit, Mode, Policy};

const MOST_MESSAGES: usize = 6;

pub(super) fn field(one: &Judged, review: &Review, tree: &Tree<'_>, is_refused: bool) -> FieldDecision {
    let Judged { change, ruled, .. } = one;
    let [live, desired] = change.values.each_ref().map(|value| value.shown.clone());
    let (passing, path) =
        if review.before.is_none() { (Reason::Created, &change.path) } else { (Reason::Changed, &change.path) };
    let (reason, message) = match ruled {
        Ruled::Passes => (passing, String::new()),
        Ruled::Held(hold) => (Reason::Held, held(hold, "it")),
        Ruled::Kept { reason, mode, is_adopted, under, .. } => (*reason, kept(one, *reason, *mode, *is_adopted, under)),
        Ruled::Moved(reason) => (*reason, format!("{path} becomes {}, so that it fits what stays.", brief(&one.stays))),
        Ruled::Invalid(reason) => (
            *reason,
            format!("{path} would not be valid beside what stays. Leave it as it is, or ask for a value that fits."),
        ),
        Ruled::Claimed(manager) => (passing, claimed(one, review, tree, manager)),
        Ruled::Undecided(error) => {
            (Reason::PolicyError, format!("{path} passes unchecked, as the policy cannot decide it: {error}."))
        }
    };
    let next = if is_refused { live.clone() } else { one.stays.clone() };
    let hold = if let Ruled::Held(hold) = ruled { Some(hold) } else { None };
    let is_stopped = is_refused || (one.instead.is_some() && next == live);
    FieldDecision {
        is_retry: false,
        path: path.clone(),
        action: match () {
            () if is_stopped => Action::None,
            () if review.after.is_none() || (next.is_none() && !path.is_root()) => Action::Remove,
            () => Action::Set,
        },
        reason,
        message,
        owners: owners::of(hold, None, std::iter::empty()),
        desired,
        live,
        next,
        rule: if let Ruled::Kept { rule, .. } = ruled { rule.clone() } else { Default::default() },
        annotation: Default::default(),
        is_blocked: matches!(ruled, Ruled::Held(_) | Ruled::Invalid(_)),
        may_be_lost: false,
    }
}

/// Of a write that is refused, only the causes are told.
fn is_told(one: &Judged, all: &[Judged], is_refused: bool) -> bool {
    let is_invalid = || all.iter().any(|one| matches!(one.ruled, Ruled::Invalid(_)));
    !is_refused || one.refuses() || (one.instead.is_some() && is_invalid())
}

pub(super) fn messages(judged: &[Judged], fields: &[FieldDecision], is_refused: bool) -> Vec<String> {
    let (mut messages, mut by_hold) = (Vec::new(), IndexMap::<_, (&Hold, Vec<_>)>::new());
    for (one, field) in judged.iter().zip(fields).filter(|(one, _)| is_told(one, judged, is_refused)) {
        match &one.ruled {
            Ruled::Passes => {}
            Ruled::Held(hold) => {
                let (_, places) = by_hold.entry((hold.since, &hold.holder)).or_insert((hold, Vec::new()));
                if field.path.is_root() && !hold.paths.contains(&Pattern::everything()) {
                    places.extend(hold.paths.iter().map(Pattern::to_string));
                } else {
                    places.push(name_or_resource(&Pattern::from(&field.path)));
                }
            }
            Ruled::Kept { .. } | Ruled::Invalid(_) => messages.insert(0, field.message.clone()),
            Ruled::Moved(_) | Ruled::Claimed(_) | Ruled::Undecided(_) => messages.push(field.message.clone()),
        }
    }
    let rest = if is_refused { "" } else { " The rest of this write goes on." };
    messages.extend(by_hold.into_values().map(|(hold, places)| held(hold, &name_some(places.into_iter())) + rest));
    if let Some(more) = messages.len().checked_sub(MOST_MESSAGES).filter(|more| *more > 1) {
        messages.truncate(MOST_MESSAGES);
        messages.push(format!("There are {more} more like these."));
    }
    messages
}

fn brief(value: &Option<Value>) -> String {
    value.as_ref().map_or("unset".to_owned(), Value::brief)
}

pub fn held(hold: &Hold, places: &str) -> String {
    let until = if hold.until == FOREVER { String::new() } else { format!(" until {}", format_time(hold.until)) };
    match &hold.holder {
        Some(holder) => {
            format!("{holder} holds {places}{until}: {}. Wait, or ask them to lift the hold.", hold.because)
        }
        None => format!("Writes to {places} are paused{until}: {}. Wait, or ask an operator to resume.", hold.because),
    }
}

fn kept(one: &Judged, reason: Reason, mode: Mode, is_adopted: bool, under: &str) -> String {
    let [old, new] = &one.change.values;
    let why = match mode.limit() {
        _ if reason == Reason::Released && mode != Mode::Initial => "it stays when you leave it out".to_owned(),
        Some(Limit::Floor) => "you may only raise it".to_owned(),
        Some(Limit::Ceiling) => "you may only lower it".to_owned(),
        None if mode == Mode::Initial => "you set it only at creation".to_owned(),
        None if is_adopted => "your first value is only noted, and a later change of it is written".to_owned(),
        None if old.writer.is_empty() => "you write it only when your own value changes".to_owned(),
        None => format!("what {} set stands until your own value changes", old.writer),
    };
    let stays = if one.stays == old.shown { "stays" } else { "becomes" };
    format!("{} {stays} {}, not {}: under {under}, {why}.", one.change.path, brief(&one.stays), brief(&new.shown))
}

fn claimed(one: &Judged, review: &Review, tree: &Tree<'_>, manager: &str) -> String {
    let (resource, path) = (tree.environment.resource, one.change.path.to_string());
    let scope =
        if resource.scope.is_empty() { String::new() } else { format!(" --scope {}", shell_word(&resource.scope)) };
    let [kind, name, user, path_word] = [&*resource.kind, &resource.name, &review.user, &path].map(shell_word);
    format!(
        "{manager} claims {path}, and will set it back when it next runs. To prevent that: fieldwarden hold {kind} {name}{scope} --as {user} --path {path_word} --for 1h --because REASON"
    )
}

/// Kubernetes names no field manager for a deletion. A program's is the one that it always has, but a person has many.
pub(super) fn shown_writer(review: &Review, policy: &Policy) -> Text {
    let is_guessed =
        review.after.is_none() && policy.reads_managed_fields && !review.user.starts_with("system:serviceaccount:");
    if is_guessed { Text::default() } else { review.writer.clone() }
}

/// The event of a write that was refused or amended, and what tells a retry of it.
pub(super) fn stop(
    judged: &[Judged],
    fields: &[FieldDecision],
    review: &Review,
    policy: &Policy,
    now: Time,
) -> Option<(Stop, Event)> {
    let writer = shown_writer(review, policy);
    let is_refused = judged.iter().any(Judged::refuses);
    let mut cause = format!("{:?}", (&writer, &review.user, &review.uid, review.warn_only));
    let (mut values, mut changes) = (String::new(), Vec::new());
    for (one, field) in judged.iter().zip(fields) {
        if is_told(one, judged, is_refused) && (one.refuses() || one.instead.is_some()) {
            let since = if let Ruled::Held(hold) = &one.ruled { Some(hold.since) } else { None };
            cause += &format!("{} {} {since:?}", field.path, field.reason);
            values += &one.change.mark().to_string();
            let (reason, rule, message) = (Some(field.reason), field.rule.clone(), field.message.clone());
            changes.push(Change { reason, rule, message, ..one.change.change() });
        }
    }
    let what = match (&review.before, &review.after) {
        _ if changes.is_empty() => return None,
        (None, _) => "creating the resource".to_owned(),
        (_, None) => "deleting the resource".to_owned(),
        _ => format!("changing {}", name_changes(&changes)),
    };
    let was = if review.warn_only { "would have been" } else { "was" };
    let summary = format!("{} {was} kept from {what}", name_writer(&writer, &review.user));
    let event = Event { user: review.user.clone(), ..Event::new(EventKind::Stopped, &writer, summary, changes) };
    Some((Stop { cause: hash(&cause), values: hash(&values), at: now }, event))
}
