//! Asks the broker what becomes of a resource's wishes, or replays what it has said.

use fieldwarden_client::proto::{Action, FieldDecision, ProposeRequest, Reason};
use fieldwarden_core::document::{Path, Value, json};
use fieldwarden_core::policy::{ListKind, Shape};

use super::kinds::Resource;
use super::ledger::Note;
use super::wishes::{Outcome, Wish};
use super::{Run, Stop, telling};
use crate::plugin::messages::Diagnostic;
use crate::value;

impl Run {
    /// A wish that was decided `earlier` stays as it was, or Terraform would find its plan changed. It gives warnings.
    pub(super) async fn decide(
        &self,
        resource: &Resource<'_>,
        [prior, planned]: [&Value; 2],
        wishes: &mut [Wish],
        earlier: Option<&Note>,
    ) -> Result<Vec<Diagnostic>, Stop> {
        let decided =
            |wish: &Wish| earlier?.wishes.iter().find(|old| old.identity == wish.identity && old.value == wish.value);
        let is_open = earlier.is_none_or(|note| note.has_unknowns) || wishes.iter().any(|wish| decided(wish).is_none());
        let mut warnings = Vec::new();
        if is_open && prior != planned && !wishes.is_empty() {
            warnings = match self.ask(resource, [prior, planned], wishes).await {
                Err(_) if earlier.is_some() && self.must_finish() => Vec::new(),
                asked => asked?,
            };
        }
        for wish in wishes {
            let Some(old) = decided(wish) else { continue };
            if matches!(wish.outcome, Outcome::Moved(_)) && wish.result() != old.result() {
                return Err(telling::bound_came_late(&resource.named, wish));
            }
            *wish = old.clone();
        }
        Ok(warnings)
    }

    /// The whole plan is proposed, since a rule's condition and a bound may read any of it. Nothing is recorded.
    /// Holds are for the final change, which may have a value that a bound has moved.
    async fn ask(
        &self,
        resource: &Resource<'_>,
        documents: [&Value; 2],
        wishes: &mut [Wish],
    ) -> Result<Vec<Diagnostic>, Stop> {
        let (root, [prior, planned]) = (resource.policy.root(), documents.map(|document| resource.whole(document)));
        let mut desired = without_unknowns(&planned);
        for wish in wishes.iter().filter(|wish| wish.is_unset()) {
            value::put(&mut desired, &wish.path, wish.value.clone());
        }
        let proposal = self.remote.proposal(&resource.named, &desired, Some(&as_far_as(&prior, &desired, &root)));
        let request = ProposeRequest { validate_only: true, ignore_holds: true, include_document: true, ..proposal };
        let answer = self.remote.call(request, async |client, request| client.broker().propose(request).await).await?;
        let next = json::parse_value(&answer.document_json).unwrap_or_default();

        let mut warnings = Vec::new();
        for field in &answer.fields {
            let path: Path = field.path.parse()?;
            let identity = Path::from_iter(root.identities(&path));
            let Some(wish) = wishes.iter_mut().find(|wish| wish.identity == identity) else { continue };
            let send = telling::send_argument(&resource.named, wish);
            if self.settings.sends.contains(&send) {
                self.state().used_sends.insert(send);
                continue;
            }
            wish.outcome = match field.reason() {
                Reason::Adjusted | Reason::Clamped if field.action() == Action::Set => {
                    next.at(&path).cloned().map_or(Outcome::Sent, Outcome::Moved)
                }
                Reason::DriftKept | Reason::Satisfied | Reason::InitialOnly | Reason::Clamped => Outcome::Kept,
                // No floor can be compared with the lack of a value.
                Reason::PolicyError | Reason::Pending if !wish.is_unset() => {
                    return Err(telling::undecided(&resource.named, wish, field));
                }
                Reason::OutOfRange | Reason::Invalid => {
                    warnings.push(telling::out_of_range(&resource.named, field));
                    Outcome::Sent
                }
                _ => Outcome::Sent,
            };
            if wish.result() == Some(&wish.value) {
                wish.outcome = Outcome::Sent;
            }
            wish.message = telling::outcome(wish, field, because(resource, field));
        }
        Ok(warnings)
    }
}

fn because<'r>(resource: &'r Resource<'_>, field: &FieldDecision) -> Option<&'r str> {
    resource.policy.rules.iter().find(|rule| rule.name == field.rule)?.because.as_deref()
}

fn without_unknowns(value: &Value) -> Value {
    match value {
        Value::List(items) => Value::list(items.iter().map(without_unknowns)),
        Value::Object(members) => {
            let known = members.iter().filter(|(_, member)| !value::is_unknown(member));
            Value::object(known.map(|(key, member)| (key.clone(), without_unknowns(member))))
        }
        scalar => scalar.clone(),
    }
}

/// `live` without what the plan removes. A proposal that only leaves a field out would have the rules see it stay.
fn as_far_as(live: &Value, desired: &Value, shape: &Shape<'_>) -> Value {
    match (live, desired) {
        (Value::Object(members), Value::Object(wanted)) => Value::object(
            members
                .iter()
                .filter_map(|(key, member)| Some((key.clone(), as_far_as(member, wanted.get(key)?, &shape.key(key))))),
        ),
        (Value::List(items), Value::List(wanted)) if *shape.list_kind() == ListKind::Positional => Value::list(
            items.iter().zip(wanted.iter()).map(|(item, wanted)| as_far_as(item, wanted, &shape.any_item())),
        ),
        _ => live.clone(),
    }
}
