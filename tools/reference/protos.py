"""The .proto files as descriptors, with their comments."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from sources import REPOSITORY, SourceError, required

# A comment is found by the numbers of the descriptors' fields that lead to its subject, each with an index.
Place = tuple[int, ...]


@dataclass(frozen=True)
class File:
    descriptor: FileDescriptorProto
    comments: dict[Place, str]

    def comment(self, place: Place, name: str) -> str:
        return required(self.comments.get(place), f"comment on {name} in proto/{self.descriptor.name}")


@cache
def files() -> list[File]:
    folder = REPOSITORY / "proto"
    names = required(sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.proto")), ".proto files")
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "descriptors")
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--include_source_info", f"-o{output}"]
        if subprocess.run([*protoc, *names], cwd=folder, check=False).returncode:
            raise SourceError("protoc failed")
        descriptors = FileDescriptorSet.FromString(output.read_bytes()).file
    return [
        File(file, {tuple(at.path): " ".join(at.leading_comments.split()) for at in file.source_code_info.location})
        for file in descriptors
    ]
