"""Every RPC, message and enum, from the .proto files, with the grant that the broker's table of methods asks for."""

import re
from collections.abc import Iterator

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    MethodDescriptorProto,
    ServiceDescriptorProto,
)

import protos
from markup import code, document, link, prose, table
from protos import File, Place
from sources import SourceError, read

METHODS = "src/grpc/methods.rs"


def grant(method: str) -> str:
    found = re.search(rf'"{re.escape(method)}",\s*(?:Needs::Grant\()?(?:\w+::)?(\w+)', read(METHODS))
    if not found:
        raise SourceError(f"{METHODS} lacks {method}")
    return {"AnyGrant": "any", "Nothing": "none"}.get(found[1], code(found[1].lower()))


def type_link(file: File, name: str) -> str:
    short = name.removeprefix(f".{file.descriptor.package}.")
    return code(name.removeprefix(".")) if short == name else link(short, short)


def field_type(file: File, message: DescriptorProto, field: FieldDescriptorProto) -> str:
    for nested in message.nested_type:
        if nested.options.map_entry and field.type_name.endswith(f".{message.name}.{nested.name}"):
            key, value = (field_type(file, nested, part) for part in nested.field)
            return f"map of {key} to {value}"
    scalar = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    name = type_link(file, field.type_name) if field.type_name else scalar
    if field.label == FieldDescriptorProto.LABEL_REPEATED:
        return f"repeated {name}"
    return f"optional {name}" if field.proto3_optional else name


def service_section(file: File, place: Place, service: ServiceDescriptorProto) -> Iterator[str]:
    def row(index: int, method: MethodDescriptorProto) -> list[str]:
        return [
            code(method.name),
            prose(file.comment((*place, service.METHOD_FIELD_NUMBER, index), method.name)),
            grant(f"{file.descriptor.package}.{service.name}/{method.name}"),
            "stream of " * method.client_streaming + type_link(file, method.input_type),
            "stream of " * method.server_streaming + type_link(file, method.output_type),
        ]

    yield f"## {service.name}"
    yield prose(file.comment(place, service.name))
    yield table(["RPC", "Meaning", "Grant", "Request", "Response"], (row(*each) for each in enumerate(service.method)))


def message_section(file: File, place: Place, message: DescriptorProto) -> Iterator[str]:
    if message.enum_type or not all(nested.options.map_entry for nested in message.nested_type):
        raise SourceError(f"{message.name} has nested types, which this page cannot show yet")

    def row(index: int, field: FieldDescriptorProto) -> list[str]:
        comment = file.comment((*place, message.FIELD_FIELD_NUMBER, index), f"{message.name}.{field.name}")
        return [code(field.name), field_type(file, message, field), prose(comment)]

    yield f"### {message.name}"
    yield prose(file.comment(place, message.name))
    if message.field:
        yield table(["Field", "Type", "Meaning"], (row(*each) for each in enumerate(message.field)))
    for index, oneof in enumerate(message.oneof_decl):
        members = [field for field in message.field if field.HasField("oneof_index") and field.oneof_index == index]
        if not members[0].proto3_optional:
            comment = file.comment((*place, message.ONEOF_DECL_FIELD_NUMBER, index), f"{message.name}.{oneof.name}")
            yield f"{' and '.join(code(field.name) for field in members)} exclude each other. {prose(comment)}"


def enum_section(file: File, place: Place, enum: EnumDescriptorProto) -> Iterator[str]:
    yield f"### {enum.name}"
    yield prose(file.comment(place, enum.name))
    rows = (
        [code(value.name), prose(file.comment((*place, enum.VALUE_FIELD_NUMBER, index), value.name))]
        for index, value in enumerate(enum.value)
    )
    yield table(["Value", "Meaning"], rows)


def page() -> str:
    services: list[str] = []
    messages, enums = ["## Messages"], ["## Enums"]
    for file in protos.files():
        for index, service in enumerate(file.descriptor.service):
            services += service_section(file, (FileDescriptorProto.SERVICE_FIELD_NUMBER, index), service)
        for index, message in enumerate(file.descriptor.message_type):
            messages += message_section(file, (FileDescriptorProto.MESSAGE_TYPE_FIELD_NUMBER, index), message)
        for index, enum in enumerate(file.descriptor.enum_type):
            enums += enum_section(file, (FileDescriptorProto.ENUM_TYPE_FIELD_NUMBER, index), enum)
    if not services:
        raise SourceError("found no services")
    packages = ", ".join(sorted({code(file.descriptor.package) for file in protos.files()}))
    introduction = f"The package is {packages}. See also [errors](errors.md) and [limits](limits.md)."
    return document("The gRPC API", f"proto/ and {METHODS}", [introduction, *services, *messages, *enums])
