"""What can be checked of the Dockerfile without building it."""

import json
import re
import tomllib
from pathlib import Path

from harness.processes import REPOSITORY, attempt, binary, succeeded

DOCKERFILE = (REPOSITORY / "deploy/Dockerfile").read_text()
MANIFEST = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())


def build_inputs() -> set[Path]:
    named = ["Cargo.toml", "Cargo.lock", "src", "crates"]
    named += re.findall(r"COPY --from=build /source/(?!target/)(\S+)", DOCKERFILE)
    for kind, folder in (("example", "examples"), ("test", "tests"), ("bench", "benches")):
        named += [target.get("path", f"{folder}/{target['name']}") for target in MANIFEST.get(kind, [])]
    named += [f"{member}/Cargo.toml" for member in MANIFEST["workspace"]["members"]]
    crates = [REPOSITORY, *(REPOSITORY / "crates").iterdir()]
    sources = [source for crate in crates for source in [*crate.glob("build.rs"), *crate.glob("src/**/*.rs")]]
    read = {
        (source.parent / path).resolve()
        for source in sources
        for path in re.findall(r'(?:include_(?:str|bytes)!\("|rerun-if-changed=)([^"]+)"\)', source.read_text())
    }
    return read | {REPOSITORY / path for path in named}


def test_the_context_has_all_that_the_build_reads() -> None:
    lines = (REPOSITORY / "deploy/Dockerfile.dockerignore").read_text().splitlines()
    kept = [REPOSITORY / line[1:] for line in lines if line.startswith("!")]
    assert [path for path in build_inputs() if not any(map(path.is_relative_to, kept))] == []


def test_the_compiler_is_the_one_that_the_crate_asks_for() -> None:
    assert re.findall(r"FROM rust:([\d.]+)", DOCKERFILE) == [MANIFEST["workspace"]["package"]["rust-version"]]


def test_the_binary_knows_the_flags_of_the_default_command() -> None:
    (command,) = re.findall(r"^CMD (.*)", DOCKERFILE, re.MULTILINE)
    assert "Usage: fieldwarden serve" in succeeded(attempt(binary(), *json.loads(command), "--help"))
