//! A provider's schemas, from its own answer.

use std::collections::{BTreeMap, HashMap};

use anyhow::Context;
use bytes::Bytes;
use fieldwarden_core::document::{Text, json};
use fieldwarden_core::policy::import::terraform::{Attribute, Type};
use prost::Message;

use super::messages::{
    AttributeOf5, AttributeOf6, Block, Capabilities, Schema, SchemaAttribute, SchemaResponse, amended,
};

pub struct Schemas {
    /// For Terraform, which asks about a deletion in its plan only if this says that it may.
    pub answer: Bytes,
    /// What the provider really has.
    pub capabilities: Capabilities,
    resources: HashMap<String, Bytes>,
    protocol: u32,
}

impl Schemas {
    pub fn new(answer: Bytes, protocol: u32) -> Result<Self, prost::DecodeError> {
        let capabilities = SchemaResponse::decode(answer.clone())?.capabilities.unwrap_or_default();
        let advertised = Some(Capabilities { plans_destroy: true, ..Capabilities::default() });
        let answer = amended(&answer, &SchemaResponse { capabilities: advertised, ..SchemaResponse::default() });
        // Each schema shares the answer's memory.
        let resources = SchemaResponse::decode(answer.clone())?.resources.into_iter();
        Ok(Self { answer, capabilities, resources: resources.map(|one| (one.name, one.schema)).collect(), protocol })
    }

    pub fn of(&self, type_name: &str) -> anyhow::Result<Type> {
        let schema = self.resources.get(type_name).with_context(|| format!("the provider has no {type_name}"))?;
        self.block(Schema::decode(schema.clone())?.block.unwrap_or_default())
    }

    fn block(&self, block: Block) -> anyhow::Result<Type> {
        let mut attributes = self.attributes(block.attributes)?;
        for nested in block.blocks {
            let value = self.block(nested.block.unwrap_or_default())?.nested(nesting(nested.nesting));
            attributes.insert(nested.name.into(), Attribute { value, is_nested: true, ..Attribute::default() });
        }
        Ok(Type::Object(attributes))
    }

    fn attributes(&self, encoded: Vec<Bytes>) -> anyhow::Result<BTreeMap<Text, Attribute>> {
        let attribute = |encoded: Bytes| {
            let common = SchemaAttribute::decode(encoded.clone())?;
            let own = match self.protocol {
                5 => AttributeOf6 { nested: None, is_write_only: AttributeOf5::decode(encoded)?.is_write_only },
                _ => AttributeOf6::decode(encoded)?,
            };
            let attribute = Attribute {
                is_nested: own.nested.is_some(),
                value: match own.nested {
                    Some(nested) => Type::Object(self.attributes(nested.attributes)?).nested(nesting(nested.nesting)),
                    None => Type::from_notation(&json::parse_value(str::from_utf8(&common.notation)?)?),
                },
                is_required: common.is_required,
                is_computed: common.is_computed,
                is_output: common.is_computed && !common.is_optional,
                is_sensitive: common.is_sensitive,
                is_write_only: own.is_write_only,
            };
            Ok((common.name.into(), attribute))
        };
        encoded.into_iter().map(attribute).collect()
    }
}

fn nesting(number: i32) -> &'static str {
    match number {
        2 => "list",
        3 => "set",
        4 => "map",
        _ => "single",
    }
}
