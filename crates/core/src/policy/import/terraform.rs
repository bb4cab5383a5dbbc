//! The schema of a Terraform resource type, and the policy that follows from it.

use std::collections::BTreeMap;

use super::draft::Draft;
use super::schema::members;
use super::{ImportError, Imported, unknown_kind};
use crate::document::{Pattern, Segment, Step, Text, Value};
use crate::policy::{BUILTIN, TERRAFORM_PREFIX};

/// Some types, such as a web firewall's rules, nest thousands of blocks. Below this many, a block is one value.
const DEEPEST_BLOCK: usize = 3;

#[derive(Clone, Debug, Default)]
pub enum Type {
    /// A string, a number, a bool, or a value whose type comes with it.
    #[default]
    Any,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Object(BTreeMap<Text, Attribute>),
}

/// An attribute or a block.
#[derive(Clone, Debug, Default)]
pub struct Attribute {
    pub value: Type,
    pub is_required: bool,
    /// The provider gives it a value if the configuration has none.
    pub is_computed: bool,
    /// Only the provider does.
    pub is_output: bool,
    pub is_sensitive: bool,
    pub is_write_only: bool,
    /// Its members are attributes themselves, which Terraform plans one by one.
    pub is_nested: bool,
}

impl Type {
    /// From Terraform's notation, such as `["list", "string"]`.
    pub fn from_notation(notation: &Value) -> Self {
        let Some([name, inner, ..]) = notation.as_list() else { return Self::Any };
        match name.as_str().unwrap_or_default() {
            "object" => {
                let member = |value| Attribute { value: Self::from_notation(value), ..Attribute::default() };
                Self::Object(members(Some(inner)).map(|(name, value)| (name.into(), member(value))).collect())
            }
            "tuple" => Self::Any,
            collection => Self::from_notation(inner).nested(collection),
        }
    }

    /// A `list`, `set` or `map` of this. Any other mode has just one.
    pub fn nested(self, mode: &str) -> Self {
        match mode {
            "list" => Self::List(self.into()),
            "set" => Self::Set(self.into()),
            "map" => Self::Map(self.into()),
            _ => self,
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        if let Self::Object(attributes) = self { attributes.get(name) } else { None }
    }

    /// That of a member or an item.
    pub fn inner(&self, key: Option<&str>) -> &Self {
        match self {
            Self::Any => self,
            Self::List(inner) | Self::Set(inner) | Self::Map(inner) => inner,
            Self::Object(_) => key.and_then(|key| self.attribute(key)).map_or(&Self::Any, |found| &found.value),
        }
    }

    /// From a `block` or a `nested_type` of `providers schema -json`.
    fn from_block(block: &Value) -> Self {
        let nested = |inner: &Value, holder: &Value| {
            Self::from_block(inner).nested(holder.get("nesting_mode").and_then(Value::as_str).unwrap_or_default())
        };
        let attributes = members(block.get("attributes")).map(|(name, attribute)| {
            let is = |flag| attribute.get(flag) == Some(&Value::Bool(true));
            let inner = attribute.get("nested_type").map(|inner| nested(inner, inner));
            let attribute = Attribute {
                is_nested: inner.is_some(),
                value: inner.or_else(|| attribute.get("type").map(Self::from_notation)).unwrap_or_default(),
                is_required: is("required"),
                is_computed: is("computed"),
                is_output: is("computed") && !is("optional"),
                is_sensitive: is("sensitive"),
                is_write_only: is("write_only"),
            };
            (name.into(), attribute)
        });
        let blocks = members(block.get("block_types")).map(|(name, holder)| {
            let value = holder.get("block").map(|inner| nested(inner, holder)).unwrap_or_default();
            (name.into(), Attribute { value, is_nested: true, ..Attribute::default() })
        });
        Self::Object(attributes.chain(blocks).collect())
    }
}

pub(super) fn import(providers: &Value, kind: Option<&str>) -> Result<Vec<Imported>, ImportError> {
    let types = members(Some(providers)).flat_map(|(_, provider)| members(provider.get("resource_schemas")));
    let types = BTreeMap::from_iter(types.filter_map(|(name, schema)| Some((name, schema.get("block")?))));
    let import = |(name, block): (&&str, &&Value)| draft(name, &Type::from_block(block));
    match kind.map(|kind| kind.strip_prefix(TERRAFORM_PREFIX).unwrap_or(kind)) {
        _ if types.is_empty() => Err(ImportError::NoSchemas),
        None => Ok(types.iter().map(import).collect()),
        Some(name) => match types.get_key_value(name) {
            Some(found) => Ok(vec![import(found)]),
            None => Err(unknown_kind(types.into_keys().collect(), name)),
        },
    }
}

/// The shipped base of a kind, which has its rules if there are any.
pub fn shipped_base(kind: &str) -> String {
    let own = format!("builtin/{kind}");
    let is_shipped = BUILTIN.missing_for(&format!("extends: {}", Value::from(own.as_str()))).is_none();
    if is_shipped { own } else { format!("builtin/{TERRAFORM_PREFIX}Resource") }
}

pub fn name_attribute(type_name: &str, resource: &Type) -> Option<&'static str> {
    // The `id` of these is the secret that they make or hold, a digest of it, or the same for all.
    if ["random_", "local_"].iter().any(|provider| type_name.starts_with(provider)) {
        return None;
    }
    // An `arn` that the configuration can set is that of another resource.
    let names_it = |name: &&str| {
        resource.attribute(name).is_some_and(|found| !found.is_sensitive && (found.is_output || *name == "id"))
    };
    // An Atlas cluster has no `id`.
    let own_id = (type_name == "mongodbatlas_advanced_cluster").then_some("cluster_id");
    own_id.into_iter().chain(["arn", "self_link", "id"]).find(names_it)
}

pub fn draft(type_name: &str, resource: &Type) -> Imported {
    let kind = format!("{TERRAFORM_PREFIX}{type_name}");
    let mut draft = Draft::new(kind.clone());
    draft.base = Some(shipped_base(&kind));
    draft.name_field = name_attribute(type_name, resource).map(str::to_owned);
    if draft.name_field.is_none() {
        draft.add_note(
            "it has no arn, self_link or id that can be a name; set `nameField` to an attribute that names a resource",
            "",
        );
    }
    describe(resource, &mut Vec::new(), 0, &mut draft);
    Imported { kind, text: draft.text(), notes: draft.notes() }
}

/// Every attribute that can be set gets a line, so that a hold can tell a misspelt path.
fn describe(object: &Type, steps: &mut Vec<Step>, depth: usize, draft: &mut Draft) {
    let Type::Object(attributes) = object else { return };
    let length = steps.len();
    for (name, attribute) in attributes.iter().filter(|(_, attribute)| !attribute.is_write_only) {
        steps.push(Step::Literal(Segment::Key(name.clone())));
        let place = Pattern(steps.clone()).to_string();
        let is_divided = depth < DEEPEST_BLOCK && !attribute.is_sensitive && !attribute.is_output;
        match &attribute.value {
            Type::List(item) if is_divided && matches!(**item, Type::Object(_)) => {
                draft.add_trait(&place, "list: positional");
                steps.push(Step::AnyItem);
                describe(item, steps, depth + 1, draft);
            }
            Type::Object(_) if is_divided => describe(&attribute.value, steps, depth + 1, draft),
            _ if attribute.is_output => {}
            _ => draft.add_trait(&place, &format!("required: {}", attribute.is_required)),
        }
        if attribute.is_sensitive {
            draft.add_trait(&place, "sensitive: true");
        }
        steps.truncate(length);
    }
}
