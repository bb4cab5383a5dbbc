//! Goes through a schema, and turns what it says of each place into traits and rules.

use super::draft::{Draft, Section, flow_list};
use super::schema::{Schema, items, text};
use super::{Kind, kubernetes};
use crate::document::json::MAX_DEPTH;
use crate::document::{Pattern, Segment, Step, Value};
use crate::policy::secrecy::{suggests_credential, suggests_variables};
use std::collections::BTreeSet;

/// A few schemas that each use the next twice describe more places than could ever be written.
/// Limit (policies): Places of a schema that `policy import` follows: {}. Further lists are atomic, as a note says.
const MOST_PLACES: usize = 30_000;
const VERSION_FIELDS: [&str; 6] = ["etag", "eTag", "_etag", "@odata.etag", "resourceVersion", "fingerprint"];
/// How controller-gen writes a quantity into a CRD.
const QUANTITY_PATTERN_START: &str = r"^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)";

/// What the places above mean for this one.
#[derive(Clone, Copy, Default)]
struct Above {
    /// It is no field of its own.
    is_atomic: bool,
    is_read_only: bool,
    is_immutable: bool,
    /// It names its item, so it appears in paths.
    is_identity: bool,
    is_required: bool,
    /// A base calls it read-only, but what is built on the base requires it.
    is_writable: bool,
    is_nullable: bool,
    /// Its item, or the resource, is invalid without it.
    is_needed: bool,
}

struct Walk<'w, 'd> {
    kind: &'w Kind<'d>,
    draft: &'w mut Draft,
    steps: Vec<Step>,
    /// The contents of each schema around here.
    open: Vec<Vec<*const Value>>,
    /// The keys of the lists around here, each with the depth of its items.
    keys: Vec<(usize, Vec<&'d str>)>,
    /// What has not been followed, below the top-level member that is being described.
    unfollowed: Vec<Schema<'d>>,
    places: usize,
    /// How many defaults have been carried over.
    defaults: usize,
}

pub(super) fn describe(kind: &Kind<'_>, draft: &mut Draft) {
    let properties = kind.schema.properties();
    if let Some(name) = VERSION_FIELDS.iter().find(|name| properties.contains_key(*name) && !kind.is_kubernetes()) {
        draft.version_field = Some(Pattern(vec![key(name)]).to_string());
    }
    let mut walk = Walk {
        kind,
        draft,
        steps: Vec::new(),
        open: Vec::new(),
        keys: Vec::new(),
        unfollowed: Vec::new(),
        places: 0,
        defaults: 0,
    };
    walk.note_constraints(&kind.schema);
    walk.mark_unfollowed_secrets(&[]);
    for (name, schema) in properties.iter().filter(|(name, _)| !kubernetes::covers(kind, name)) {
        let is_required = kind.schema.requires(name);
        walk.visit(
            key(name),
            schema,
            Above {
                is_required,
                is_writable: kind.schema.takes_back_read_only(name),
                is_needed: is_required || *name == "spec",
                ..Above::default()
            },
        );
        walk.mark_unfollowed_secrets(&[key(name)]);
    }
    walk.hide_unknown_members(&kind.schema);
}

fn key(name: &str) -> Step {
    Step::Literal(Segment::Key(name.into()))
}

fn is_immutability(validation: &Value) -> bool {
    let rule: String = text(validation, "rule").split_whitespace().collect();
    rule == "self==oldSelf" || rule == "oldSelf==self"
}

fn comparison(schema: &Schema<'_>) -> Option<&'static str> {
    let is_quantity = schema.references.iter().any(|name| name.ends_with(".resource.Quantity"))
        || schema.text("pattern").starts_with(QUANTITY_PATTERN_START);
    match (schema.text("format"), schema.text("type")) {
        _ if is_quantity => Some("quantity"),
        ("date-time", _) => Some("timestamp"),
        // Google's APIs take a number, and answer with a string.
        ("int64" | "uint64", "string") => Some("number"),
        _ => None,
    }
}

/// The members of which these alternatives allow one at most. Istio adds an alternative for having none.
fn exclusive_members(alternatives: &Value) -> Option<Vec<&str>> {
    fn only(alternative: &Value) -> Option<&str> {
        match alternative.get("required")?.as_list()? {
            [name] => name.as_str(),
            _ => None,
        }
    }
    let is_none_of = |alternative: &&Value| alternative.get("not").is_some() && alternative.get("required").is_none();
    let names: Vec<_> = items(Some(alternatives)).filter(|one| !is_none_of(one)).map(only).collect::<Option<_>>()?;
    let excluded = items(Some(alternatives)).filter(is_none_of).filter_map(|one| one.get("not"));
    let is_of_these = |not: &Value| {
        let listed = not.get("anyOf").and_then(Value::as_list).unwrap_or(std::slice::from_ref(not));
        listed.iter().map(only).collect::<Option<BTreeSet<_>>>() == Some(names.iter().copied().collect())
    };
    (BTreeSet::from_iter(&names).len() == names.len() && excluded.into_iter().all(is_of_these)).then_some(names)
}

/// OpenAPI 3.0 has a keyword for it, and 3.1 a type.
fn is_nullable(schema: &Schema<'_>) -> bool {
    let alternatives = schema.all("anyOf").chain(schema.all("oneOf")).flat_map(|all| items(Some(all)));
    schema.is("nullable")
        || items(schema.get("type")).any(|name| name.as_str() == Some("null"))
        || alternatives.into_iter().any(|alternative| text(alternative, "type") == "null")
}

impl<'d> Walk<'_, 'd> {
    fn place(&self) -> String {
        Pattern(self.steps.clone()).to_string()
    }

    fn add_trait(&mut self, text: &str) {
        self.draft.add_trait(&self.place(), text);
    }

    fn note(&mut self, problem: &'static str) {
        self.draft.add_note(problem, &self.place());
    }

    fn visit(&mut self, step: Step, schema: &Schema<'d>, above: Above) {
        self.steps.push(step);
        self.places += 1;
        let contents = schema.contents();
        if self.open.contains(&contents) {
            self.note("the schema repeats itself, so lists further down are atomic");
            self.unfollowed.push(schema.clone());
            self.hide_strings();
        } else if self.places > MOST_PLACES || self.steps.len() > MAX_DEPTH {
            self.note("the schema is too large to follow further, so lists there are atomic");
            self.unfollowed.push(schema.clone());
            self.hide_strings();
        } else {
            self.open.push(contents);
            self.describe(schema, above);
            self.open.pop();
        }
        self.steps.pop();
    }

    fn describe(&mut self, schema: &Schema<'d>, above: Above) {
        self.note_constraints(schema);
        let above = self.add_read_only(schema, above);
        let above = self.add_immutability(schema, above);
        let above = self.add_nullability(schema, above);
        if self.add_secrecy(schema, above) {
            return;
        }
        if self.is_plain_variables(schema) {
            self.hide_strings();
        }
        if let Some(comparison) = comparison(schema).filter(|_| !above.is_read_only) {
            self.add_trait(&format!("compare: {comparison}"));
        }
        let is_one_value = match schema.inner("items") {
            Some(item) => self.describe_list(schema, &item, above),
            None => self.describe_object(schema, above),
        };
        self.add_default(schema, above, is_one_value);
        let is_own_field = !(above.is_atomic
            || above.is_identity
            || above.is_read_only
            || self.steps.last().is_some_and(Step::is_item));
        if above.is_needed
            && is_own_field
            && schema.properties().is_empty()
            && schema.get("default").is_none()
            && self.steps.len() > 1
        {
            self.draft.require(&self.place());
        }
    }

    /// Where a secret's place is not known, every member of its name is one.
    fn mark_unfollowed_secrets(&mut self, below: &[Step]) {
        for name in Schema::secret_names(std::mem::take(&mut self.unfollowed)) {
            let place = Pattern([below, &[Step::AnyDepth, key(name)]].concat());
            self.draft.add_trait(&place.to_string(), "sensitive: true");
        }
    }

    /// Whether these are variables as a map, or as a list of `NAME=value`.
    fn is_plain_variables(&self, schema: &Schema<'d>) -> bool {
        matches!(self.steps.last(), Some(Step::Literal(Segment::Key(name))) if suggests_variables(name))
            && ["additionalProperties", "items"]
                .iter()
                .filter_map(|key| schema.inner(key))
                .any(|one| one.properties().is_empty())
    }

    /// A custom resource may have anything where it has no schema.
    fn hide_strings(&mut self) {
        if self.kind.is_custom {
            self.draft.hide(&self.place(), "strings");
        }
    }

    fn hide_unknown_members(&mut self, schema: &Schema<'d>) {
        let properties = schema.properties();
        let is_open = schema.is("x-kubernetes-preserve-unknown-fields") || schema.is("additionalProperties");
        if !is_open || !self.kind.is_custom {
            return;
        }
        if properties.is_empty() && !self.steps.is_empty() {
            return self.hide_strings();
        }
        let below = |step: Step| Pattern([&self.steps[..], &[step]].concat()).to_string();
        self.draft.hide(&below(Step::AnyKey), "strings");
        let is_credential =
            |step: &Step| matches!(step, Step::Literal(Segment::Key(name)) if suggests_credential(name));
        let known = properties
            .keys()
            .copied()
            .chain(["apiVersion", "kind", "metadata"].into_iter().filter(|_| self.steps.is_empty()));
        for name in known.filter(|name| !self.steps.iter().any(is_credential) && !["args", "command"].contains(name)) {
            self.draft.hide_unless_said(&below(key(name)), "credentials");
        }
    }

    fn note_constraints(&mut self, schema: &Schema<'d>) {
        let validations = || schema.all("x-kubernetes-validations").flat_map(|all| items(Some(all)));
        if validations().any(|validation| !is_immutability(validation) || self.steps.is_empty()) {
            self.note("validation rules are left to the target");
        }
        let alternatives = || items(schema.get("oneOf")).chain(items(schema.get("anyOf")));
        let has_structure =
            |alternative: &Value| ["$ref", "properties", "items"].iter().any(|key| alternative.get(key).is_some());
        if alternatives().any(has_structure) && alternatives().filter(|one| text(one, "type") != "null").count() > 1 {
            self.note("the alternatives of `oneOf` or `anyOf` are not followed");
            self.unfollowed.extend(schema.alternatives());
        }
        if schema.has_broken_reference {
            self.note("a `$ref` leads out of the file, or nowhere");
        }
        if schema.is("x-kubernetes-preserve-unknown-fields") {
            self.note("the schema leaves the content open, so lists in it are atomic");
        }
    }

    fn add_read_only(&mut self, schema: &Schema<'d>, above: Above) -> Above {
        // Every update carries the version field, and nobody's value for it is sent.
        let is_version = self.draft.version_field == Some(self.place());
        // A list without its items would ask for an empty one.
        let is_marked = schema.is("readOnly") || schema.inner("items").is_some_and(|item| item.is("readOnly"));
        let mut is_read_only = is_marked && !above.is_read_only && !is_version;
        if is_read_only && above.is_writable {
            self.note("one part of an `allOf` calls it `readOnly` and another requires it, so it is sent");
            is_read_only = false;
        } else if is_read_only && above.is_identity {
            self.note("`readOnly` cannot apply to what names an item");
            is_read_only = false;
        } else if is_read_only {
            self.add_trait("readOnly: true");
        }
        Above { is_read_only: above.is_read_only || is_read_only, is_writable: false, ..above }
    }

    fn add_immutability(&mut self, schema: &Schema<'d>, above: Above) -> Above {
        let is_immutable = schema.all("x-kubernetes-validations").flat_map(|all| items(Some(all))).any(is_immutability);
        if !is_immutable || above.is_immutable || above.is_read_only || above.is_identity {
            return above;
        }
        if above.is_atomic {
            self.note("`self == oldSelf` cannot apply to part of an atomic value");
            return above;
        }
        let section = Section::Immutable(self.once_set(schema));
        self.draft.add_rule(section, &self.place());
        Above { is_immutable: true, ..above }
    }

    /// The condition under which `self == oldSelf` applies: the target checks it only if there is an old value.
    fn once_set(&mut self, schema: &Schema<'d>) -> Option<String> {
        let has_parts = !schema.properties().is_empty()
            || ["items", "additionalProperties"].iter().any(|key| schema.get(key).is_some())
            || schema.is("x-kubernetes-preserve-unknown-fields");
        if !has_parts {
            return Some("liveValue != null".to_owned());
        }
        let keys = self.steps.iter().map(|step| match step {
            Step::Literal(Segment::Key(key)) => Some(format!("[?{}]", Value::Text(key.clone()))),
            _ => None,
        });
        let way = keys.collect::<Option<String>>();
        if way.is_none() {
            self.note("an immutable object or list inside an item or map is blocked even while it is unset");
        }
        Some(format!("live{}.hasValue()", way?))
    }

    fn add_nullability(&mut self, schema: &Schema<'d>, above: Above) -> Above {
        let is_nullable = is_nullable(schema) && !above.is_identity;
        if is_nullable != above.is_nullable && !above.is_read_only {
            self.add_trait(&format!("nullable: {is_nullable}"));
            if is_nullable {
                self.note("`null` is a value, which only `format: jsonPatch` can set outside a list");
            }
        }
        Above { is_nullable, ..above }
    }

    /// Says whether the place is a secret, and so needs no further traits.
    fn add_secrecy(&mut self, schema: &Schema<'d>, above: Above) -> bool {
        let is_write_only = schema.is("writeOnly") && !above.is_read_only;
        if !schema.is_secret() {
            return false;
        }
        if above.is_identity {
            self.note("a secret names its item, so it would appear in paths; key the list otherwise");
            return false;
        }
        if is_write_only && above.is_atomic {
            self.note("`writeOnly` is only `sensitive` in an atomic value; give its list `keys`");
        }
        self.add_trait(if is_write_only && !above.is_atomic { "writeOnly: true" } else { "sensitive: true" });
        true
    }

    /// Says whether the list is one value.
    fn describe_list(&mut self, list: &Schema<'d>, item: &Schema<'d>, above: Above) -> bool {
        let map_keys = items(list.get("x-kubernetes-list-map-keys")).filter_map(Value::as_str);
        let merges = list.text("x-kubernetes-patch-strategy").contains("merge");
        let (keys, is_set) = match (list.text("x-kubernetes-list-type"), list.text("x-kubernetes-patch-merge-key")) {
            _ if above.is_atomic || above.is_read_only => (Vec::new(), false),
            ("map", _) => (map_keys.collect(), false),
            ("set", _) => (Vec::new(), true),
            ("", "") => (Vec::new(), merges),
            ("", key) => (vec![key], false),
            _ => (Vec::new(), false),
        };
        let is_atomic = keys.is_empty() && !is_set;
        if !is_atomic {
            self.add_trait(&if is_set { "list: set".to_owned() } else { format!("keys: {}", flow_list(&keys)) });
        } else if !(above.is_atomic || above.is_read_only || self.kind.is_kubernetes() || item.properties().is_empty())
        {
            self.note("nothing says what identifies these items, so the list is atomic; give it `keys`");
        }
        let inside = Above {
            is_needed: true,
            is_atomic: above.is_atomic || keys.is_empty(),
            is_identity: above.is_identity || is_set,
            ..above
        };
        self.keys.push((self.steps.len() + 1, keys));
        self.visit(Step::AnyItem, item, inside);
        self.keys.pop();
        is_atomic
    }

    /// Says whether the place is one value.
    fn describe_object(&mut self, schema: &Schema<'d>, above: Above) -> bool {
        let (properties, others) = (schema.properties(), schema.inner("additionalProperties"));
        let has_own_fields = !above.is_atomic && !above.is_read_only;
        let is_atomic = schema.text("x-kubernetes-map-type") == "atomic";
        if is_atomic && has_own_fields {
            self.add_trait("atomic: true");
        } else if has_own_fields {
            self.add_one_of(schema);
        }
        let defaults_before = self.defaults;
        let inside = Above { is_atomic: above.is_atomic || is_atomic, is_required: false, is_needed: false, ..above };
        for (name, member) in &properties {
            let is_key =
                self.keys.last().is_some_and(|(depth, keys)| *depth == self.steps.len() && keys.contains(name));
            let is_identity = above.is_identity || is_key;
            let (is_required, is_writable) = (schema.requires(name), schema.takes_back_read_only(name));
            self.visit(
                key(name),
                member,
                Above { is_identity, is_required, is_writable, is_needed: above.is_needed && is_required, ..inside },
            );
        }
        // Such pairs are variables, headers or parameters, under whatever name their list has.
        if properties.contains_key("name")
            && properties.contains_key("value")
            && self.steps.last().is_some_and(Step::is_item)
        {
            self.steps.push(key("value"));
            self.hide_strings();
            self.steps.pop();
        }
        self.hide_unknown_members(schema);
        match others {
            Some(other) if properties.is_empty() => self.visit(Step::AnyKey, &other, inside),
            Some(_) => self.note("`additionalProperties` beside `properties` is not followed"),
            None => {}
        }
        // The target fills in defaults only where the object around them exists.
        if self.defaults > defaults_before
            && !inside.is_atomic
            && !above.is_required
            && !self.steps.last().is_some_and(Step::is_item)
        {
            self.add_trait("optional: true");
        }
        is_atomic || !schema.get("default").is_some_and(Value::is_container)
    }

    fn add_one_of(&mut self, schema: &Schema<'d>) {
        let is_about_members = |all: &&Value| items(Some(all)).any(|one| one.get("required").is_some());
        let mut sets: Vec<_> = schema.all("oneOf").filter(is_about_members).map(exclusive_members).collect();
        sets.retain(|names| names.as_ref().is_none_or(|names| names.len() > 1));
        let carried = Vec::from_iter(sets.iter().flatten().map(|names| flow_list(names)));
        match carried.as_slice() {
            [] => {}
            [group] => self.add_trait(&format!("oneOf: {group}")),
            groups => self.add_trait(&format!("oneOf: [{}]", groups.join(", "))),
        }
        if sets.len() > carried.len() {
            self.note("a `oneOf` is not carried over, so a switch between its members may be refused");
        }
    }

    fn add_default(&mut self, schema: &Schema<'d>, above: Above, is_one_value: bool) {
        let Some(default) = schema.get("default").filter(|_| !above.is_read_only) else { return };
        // Kubernetes lists Go's zero as the default of what can never be left out.
        let is_zero = *default == Value::Int(0) || default.as_str() == Some("");
        let is_item = self.steps.last().is_some_and(|step| !matches!(step, Step::Literal(_)));
        if default.is_null() || default.is_empty_container() || is_item || (is_zero && above.is_required) {
            return;
        }
        if is_one_value || above.is_atomic {
            self.add_trait(&format!("missingMeans: {default}"));
            self.defaults += 1;
            // Kubernetes fills each default in, so there a missing field cannot mean anything else.
            if !self.kind.is_kubernetes() {
                self.note(
                    "a `default` became `missingMeans`; take that out where a missing or null value means something \
                     else, such as off, or asking for the default will send nothing",
                );
            }
        } else {
            self.note("the default of an object or list with fields of its own is not carried over");
        }
    }
}
