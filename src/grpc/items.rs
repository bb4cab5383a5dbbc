//! Counts the fields and list items of a request, at any depth, before it is decoded.

use std::collections::HashMap;
use std::sync::LazyLock;

use prost::Message;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_types::FileDescriptorSet;

/// An empty item of a list takes two bytes to send, and forty times that once it is decoded.
/// Limit (requests): Fields of a request, counting each item of a list or map: {}. The error is `LIMIT_EXCEEDED`.
pub(super) const MOST_ITEMS: usize = 20_000;

#[derive(Default)]
struct Types {
    /// The request of each method.
    requests: HashMap<String, String>,
    /// For each message, the types of its fields by their numbers. A map's entry is not among the messages.
    messages: HashMap<String, HashMap<u32, String>>,
}

static TYPES: LazyLock<Types> = LazyLock::new(|| {
    let mut types = Types::default();
    for file in FileDescriptorSet::decode(crate::proto::DESCRIPTORS).unwrap_or_default().file {
        let package = file.package();
        for service in &file.service {
            for method in &service.method {
                let name = format!("{package}.{}/{}", service.name(), method.name());
                types.requests.insert(name, method.input_type().to_owned());
            }
        }
        for message in &file.message_type {
            let fields = message.field.iter().map(|field| (field.number() as u32, field.type_name().to_owned()));
            types.messages.insert(format!(".{package}.{}", message.name()), fields.collect());
        }
    }
    types
});

pub(super) fn are_too_many(method: &str, request: &[u8]) -> bool {
    let mut items = 0;
    if request.len() > 2 * MOST_ITEMS {
        count(TYPES.requests.get(method).map_or("", String::as_str), request, &mut items);
    }
    items > MOST_ITEMS
}

/// It stops at what is malformed, which the decoder will refuse. No request's type contains itself.
fn count(type_name: &str, mut message: &[u8], items: &mut usize) -> Option<()> {
    let fields = TYPES.messages.get(type_name);
    while *items <= MOST_ITEMS {
        let (number, wire_type) = decode_key(&mut message).ok()?;
        *items += 1;
        match fields.and_then(|fields| fields.get(&number)).filter(|name| TYPES.messages.contains_key(*name)) {
            Some(inner_type) if wire_type == WireType::LengthDelimited => {
                let length = decode_varint(&mut message).ok()?;
                count(inner_type, message.split_off(..length as usize)?, items);
            }
            _ => skip_field(wire_type, number, &mut message, DecodeContext::default()).ok()?,
        }
    }
    Some(())
}
