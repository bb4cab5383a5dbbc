//! Applies the annotations that the policy allows to `desired`.

use foldhash::HashSet;

use super::variables::Variables;
use crate::document::{Path, Value, json, nearest};
use crate::engine::model::{Environment, Intent, OverrideInForce, Proposal, Warning, WarningCode};
use crate::policy::expression::{Binding, Variable};
use crate::policy::{Override, Policy, Secrecy};

pub struct Overridden<'a> {
    pub variables: Variables<'a>,
    pub in_force: Vec<OverrideInForce>,
    pub warnings: Vec<Warning>,
}

/// Why an annotation is not used.
type Unusable = (WarningCode, String);

pub fn apply<'a>(policy: &'a Policy, environment: Environment<'a>, proposal: &'a Proposal) -> Overridden<'a> {
    let defaults = policy.overrides.iter().map(|entry| (entry.name.clone(), entry.default.clone().unwrap_or_default()));
    let root = policy.root();
    let mut desired = if proposal.is_leaving() { Value::empty_object() } else { root.declared(&proposal.desired) };
    // The version field is never declared, and neither is an object that held nothing else.
    policy.version_field.iter().for_each(|path| drop(desired.take(path)));
    let as_read = proposal.live.as_ref().map(|live| root.opened_live(live));
    let (live, context) =
        (as_read.as_ref().map(|live| root.without_nulls(live)), proposal.context.as_ref().map(Value::without_nulls));
    // Conditions see the request as it came, so that the order of the overrides never matters.
    let plain = Variables {
        policy,
        environment,
        proposal,
        desired,
        live,
        context,
        as_read,
        overrides: Value::object(defaults),
    };
    let mut result = Overridden { variables: plain.clone(), in_force: Vec::new(), warnings: Vec::new() };

    for entry in policy.overrides.iter().filter(|entry| proposal.intent == Intent::Declare || entry.path.is_none()) {
        let Some(text) = proposal.annotations.get(&entry.annotation) else { continue };
        let is_secret = policy.secrecy_of_override(entry) != Secrecy::Plain;
        let used = read(entry, text, is_secret)
            .and_then(|value| value.map(|value| permit(entry, value, &plain, is_secret)).transpose());
        match used.and_then(|value| value.map(|value| put(entry, value, &mut result.variables)).transpose()) {
            Ok(None) => {}
            Ok(Some(value)) => result.in_force.push(OverrideInForce {
                name: entry.name.clone(),
                annotation: entry.annotation.clone(),
                path: entry.path.as_ref().map(|path| policy.real_path(path)),
                value: (!is_secret).then_some(value),
            }),
            Err((code, problem)) => result.warnings.push(Warning {
                code,
                path: entry.path.clone().unwrap_or_default(),
                message: format!("The annotation {} is ignored: {problem}. Correct it or remove it.", entry.annotation),
            }),
        }
    }
    result.warnings.extend(unknown_annotations(policy, proposal));
    result
}

fn read(entry: &Override, text: &str, is_secret: bool) -> Result<Option<Value>, Unusable> {
    let invalid = |given: &Value, expected: &str| {
        (WarningCode::OverrideInvalid, format!("{} is not {expected}", show(given, is_secret)))
    };
    let given = match &entry.key {
        _ if text.trim().is_empty() => None,
        None => Some(Value::from(text)),
        Some(key) => {
            let expected = format!("a JSON object such as {{{}: ...}}", Value::Text(key.clone()));
            json::parse_document(text).map_err(|_| invalid(&text.into(), &expected))?.without_nulls().get(key).cloned()
        }
    };
    let Some(given) = given.filter(|given| given.as_str().is_none_or(|text| !text.trim().is_empty())) else {
        return Ok(None);
    };
    let value = entry.kind.parse(&given).ok_or_else(|| invalid(&given, entry.kind.description()))?;
    Ok(Some(value).filter(|value| !value.is_empty_container()))
}

fn permit(entry: &Override, value: Value, variables: &Variables<'_>, is_secret: bool) -> Result<Value, Unusable> {
    let refused = |problem| Err((WarningCode::OverrideRefused, problem));
    let at_path = |document: Option<&Value>| {
        Binding::Json(
            entry
                .path
                .as_ref()
                .and_then(|path| document?.at(&variables.policy.real_path(path)))
                .cloned()
                .unwrap_or_default(),
        )
    };
    let bind = |variable| {
        if variable == Variable::DesiredValue {
            at_path(Some(&variables.desired))
        } else if variable == Variable::LiveValue {
            at_path(variables.live.as_ref())
        } else {
            variables.bind(variable)
        }
    };
    match entry.when.as_ref().map(|when| (when, when.holds(&bind))) {
        Some((when, Ok(false))) => refused(format!("the policy allows it only where `{}` holds", when.source())),
        Some((_, Err(error))) => refused(format!("the policy's condition {error}")),
        _ => match entry.broken_limit(&value) {
            Some(_) if is_secret => refused("the policy does not allow its value".to_owned()),
            Some(limit) => refused(format!("it asks for {}, and {limit}", value.brief())),
            None => Ok(value),
        },
    }
}

fn put(entry: &Override, value: Value, variables: &mut Variables<'_>) -> Result<Value, Unusable> {
    if let Some(given) = &entry.path
        && variables.proposal.unasked_by.is_none()
    {
        let (path, policy) = (&variables.policy.real_path(given), variables.policy);
        let alias = policy.aliases.iter().find(|alias| alias.moved_path(given).is_some());
        let mut wanted = policy.root().at(path).declared(&alias.map_or(value.clone(), |alias| alias.encoded(&value)));
        if entry.appends {
            let shape = policy.root().at(path).any_item();
            let declared = variables.desired.at(path).and_then(Value::as_list).unwrap_or_default();
            let mut known: HashSet<_> = declared.iter().map(|item| shape.canonical(item)).collect();
            let added = wanted.as_list().unwrap_or_default().iter().filter(|item| known.insert(shape.canonical(item)));
            wanted = Value::list(declared.iter().chain(added).cloned());
        }
        variables.desired.set(path, wanted).map_err(|error| (WarningCode::OverrideRefused, error.to_string()))?;
    }
    if let Value::Object(values) = &mut variables.overrides {
        values.insert(entry.name.clone(), value.clone());
    }
    Ok(value)
}

fn unknown_annotations<'a>(policy: &'a Policy, proposal: &'a Proposal) -> impl Iterator<Item = Warning> + 'a {
    const MOST_WARNINGS: usize = 20;
    let known = || policy.overrides.iter().map(|entry| entry.annotation.as_str());
    let has_prefix =
        |name: &str| policy.annotation_prefix.as_ref().is_some_and(|prefix| name.starts_with(prefix.as_str()));
    let unknown =
        proposal.annotations.keys().filter(move |name| has_prefix(name) && known().all(|known| known != *name));
    unknown.take(MOST_WARNINGS).map(move |name| {
        let advice = nearest(name, known())
            .first()
            .map_or("Remove it, or add it to the policy's overrides.".to_owned(), |near| {
                format!("Did you mean {near}?")
            });
        let message =
            format!("The annotation {} is ignored: the policy has no override for it. {advice}", name.escape_debug());
        Warning { code: WarningCode::OverrideRefused, path: Path::default(), message }
    })
}

fn show(value: &Value, is_secret: bool) -> String {
    if is_secret { "its value".to_owned() } else { value.brief() }
}
