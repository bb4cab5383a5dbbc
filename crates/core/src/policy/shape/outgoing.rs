//! Turns a value that the engine has decided on into what the target takes: strings for documents, and live's
//! spelling of names.

use foldhash::HashMap;

use super::{Form, Shape};
use crate::document::{Key, Object, Segment, TextFormat, Value, Written};

/// What live and the caller have at one place, as they wrote it. Live's spelling counts first.
type Sources<'w> = [Option<&'w Written>; 2];

impl Shape<'_> {
    /// `live` and `desired` are as they came in the request. A string in which nothing has changed stays as it is.
    pub fn outgoing(&self, value: &Value, live: Option<&Value>, desired: Option<&Value>) -> Value {
        if self.states.is_empty() || !(self.policy.uses.text || self.policy.uses.caseless) {
            return value.clone();
        }
        let [live, desired] =
            [live, desired].map(|source| source.filter(|source| !source.is_null()).map(Written::from));
        self.spelled(value, [live.as_ref(), desired.as_ref()]).value
    }

    /// `value` without the members and items in it that are `readOnly`, unless it is so itself.
    pub fn without_read_only(&self, value: &Value) -> Value {
        let kept = |shape: Self, part: &Value| (!shape.read_only).then(|| shape.without_read_only(part));
        match value {
            _ if !self.policy.uses.read_only || self.read_only || self.states.is_empty() => value.clone(),
            Value::Object(object) => {
                Value::object(object.iter().filter_map(|(key, v)| Some((key.clone(), kept(self.key(key), v)?))))
            }
            Value::List(items) => {
                Value::list(items.iter().enumerate().filter_map(|(at, item)| kept(self.within_list(at, item), item)))
            }
            scalar => scalar.clone(),
        }
    }

    fn spelled(&self, value: &Value, sources: Sources<'_>) -> Written {
        match (self.text().filter(|_| !value.is_null()), sources) {
            (None, _) => self.spelled_parts(value, sources),
            (Some(_), [Some(unreadable), _]) if !value.is_container() => unreadable.clone(),
            (Some(_), _) if !value.is_container() => value.into(),
            (Some(format), _) => self.as_string(format, value, sources),
        }
    }

    fn as_string(&self, format: &TextFormat, value: &Value, sources: Sources<'_>) -> Written {
        let documents = sources.map(|source| self.read(format, source?.value.as_str()?).ok());
        let first = sources.iter().zip(&documents).find_map(|(source, document)| source.zip(document.as_ref()));
        if let Some((unchanged, _)) = first.filter(|(_, document)| self.opened_parts(&document.value, false) == *value)
        {
            return unchanged.clone();
        }
        let mut document = self.spelled_parts(value, documents.each_ref().map(Option::as_ref));
        document.is_inline |= *format == TextFormat::Json && first.is_none();
        (&Value::from(format.write(&document))).into()
    }

    fn spelled_parts(&self, value: &Value, sources: Sources<'_>) -> Written {
        // An empty list or object has to be written on one line, which says nothing of how it would be with more.
        let model = sources.into_iter().flatten().find(|source| !source.value.is_empty_container());
        let is_inline = model.is_some_and(|model| model.is_inline);
        match value {
            Value::Object(object) => Written::object(self.spelled_members(object, sources), is_inline),
            Value::List(items) => Written::list(self.spelled_items(value, items, sources), is_inline),
            _ => sources.into_iter().flatten().find(|source| source.value == *value).cloned().unwrap_or(value.into()),
        }
    }

    fn spelled_members(&self, object: &Object, sources: Sources<'_>) -> Vec<(Key, Written)> {
        let exact = sources.map(|source| {
            HashMap::from_iter(
                source.into_iter().flat_map(Written::members).enumerate().map(|(at, m)| (&m.0.name, (at, m))),
            )
        });
        let alike = sources.map(|source| {
            let members = source.filter(|_| self.is_caseless()).into_iter().flat_map(Written::members).enumerate();
            HashMap::from_iter(members.map(|(at, member)| (self.member_identity(&member.0.name), (at, member))))
        });
        let mut members: Vec<_> = object
            .iter()
            .map(|(name, value)| {
                let found = [0, 1].map(|n| exact[n].get(name).or_else(|| alike[n].get(&self.member_identity(name))));
                let key = found.into_iter().flatten().next().map_or(name.into(), |(_, (key, _))| key.clone());
                let place = found.map(|found| found.map_or(usize::MAX, |(at, _)| *at));
                (place, key, self.key(name).spelled(value, found.map(|found| found.map(|(_, (_, member))| member))))
            })
            .collect();
        members.sort_by_key(|(place, ..)| *place);
        members.into_iter().map(|(_, key, member)| (key, member)).collect()
    }

    fn spelled_items(&self, list: &Value, items: &[Value], sources: Sources<'_>) -> Vec<Written> {
        let is_divided = self.form(list) == Form::Items;
        let identities = |list: &Value| -> Vec<_> {
            let list = self.without_nulls(list);
            let items = list.as_list().unwrap_or_default();
            match is_divided {
                true => self.items(items).into_iter().map(|item| item.identity).collect(),
                false => (0..items.len()).map(Segment::Index).collect(),
            }
        };
        let known = sources.map(|source| {
            let named =
                source.map(|list| identities(&self.opened_parts(&list.value, false)).into_iter().zip(list.items()));
            HashMap::from_iter(named.into_iter().flatten())
        });
        let spelled = items.iter().zip(identities(list)).enumerate().map(|(at, (item, identity))| {
            self.within_list(at, item).spelled(item, known.each_ref().map(|known| known.get(&identity).copied()))
        });
        spelled.collect()
    }
}
