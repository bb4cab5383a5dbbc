"""Measures a wrapped `tofu plan` beside a plain one, and prints the figures.

python benches/compare/terraform.py --binary "$CARGO_TARGET_DIR/release/fieldwarden"
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import broker
import postgres
from cases import Case
from harness.processes import CommandError, run, supervised
from harness.terraform import TOFU, aws_emulator, providers

# A rule covers a tenth of them.
AWS = """
provider "aws" {
  skip_metadata_api_check     = true
  skip_credentials_validation = true
  skip_region_validation      = true
}
variable "size" { default = 2 }
resource "aws_cloudwatch_log_group" "each" {
  count = 450
  name  = "group-${count.index}"
}
resource "aws_sns_topic" "each" {
  count = 450
  name  = "topic-${count.index}"
}
resource "aws_dynamodb_table" "each" {
  count          = 100
  name           = "table-${count.index}"
  hash_key       = "id"
  read_capacity  = var.size
  write_capacity = 2
  attribute {
    name = "id"
    type = "S"
  }
}
"""

# This provider takes almost no time, so the wrapper's share is at its largest. A rule covers every pool.
POOLS = """
terraform {
  required_providers {
    old = { source = "test/old" }
  }
}
provider "old" { folder = "cloud" }
resource "old_pool" "each" {
  count = COUNT
  name  = "pool-${count.index}"
  scaling {
    size = 2
    min  = 1
    max  = 10
  }
}
"""

POOL_POLICY = """
kind: terraform.old_pool
extends: builtin/terraform.Resource
fields: {scaling: {list: positional}}
rules: [{path: "scaling[*].size", mode: onChange}]
"""


@dataclass(frozen=True)
class Project:
    binary: Path
    folder: Path
    variables: dict[str, str]

    def run(self, *command: str | Path, stdin: str = "") -> None:
        run(command, cwd=self.folder, env=self.variables, input=stdin, timeout=None)

    def wrapped(self, *arguments: str) -> list[str | Path]:
        return [self.binary, "terraform", "--", TOFU, *arguments]

    def measure(self, command: list[str | Path], exit_code: int) -> tuple[float, float]:
        """Seconds, and the peak MiB of that process without its children."""
        began, peak = time.perf_counter(), 0.0
        with TemporaryFile() as output:
            process = subprocess.Popen(
                command, cwd=self.folder, env=self.variables, stdout=output, stderr=output, text=True
            )
            with supervised(process):
                while process.poll() is None:
                    with suppress(OSError):
                        found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
                        peak = max(peak, int(found[1]) / 1024 if found else 0)
                    time.sleep(0.02)
        if process.returncode != exit_code:
            raise CommandError(f"{command} exited with {process.returncode}, not {exit_code}")
        return time.perf_counter() - began, peak

    def compare(self, title: str, rounds: int) -> None:
        """The plain plan must find the drift, and the wrapped one must keep it."""
        plan = ["plan", "-detailed-exitcode"]
        pairs = [(self.measure([TOFU, *plan], 2), self.measure(self.wrapped(*plan), 0)) for _ in range(rounds)]
        plain, wrapped = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
        tofu_peak, wrapper_peak = (max(pair[side][1] for pair in pairs) for side in (0, 1))
        print(f"{title}: plain {plain:.1f} s, wrapped {wrapped:.1f} s, ratio {wrapped / plain:.2f}; ", end="")
        print(f"peak of tofu {tofu_peak:.0f} MiB, of the wrapper {wrapper_peak:.0f} MiB", flush=True)


@contextmanager
def initialized(binary: Path, configuration: str, variables: dict[str, str]) -> Iterator[Project]:
    with (
        TemporaryDirectory() as folder,
        postgres.running() as database,
        broker.serving(binary, database, Case("terraform"), broker.environment()) as replica,
    ):
        own = {"PATH": os.environ["PATH"], "HOME": folder, "FIELDWARDEN_SERVER": replica.url}
        project = Project(binary, Path(folder), own | providers().variables() | variables)
        (project.folder / "main.tf").write_text(configuration)
        project.run(TOFU, "init")
        yield project


def on_aws(binary: Path, rounds: int) -> None:
    with aws_emulator() as variables, initialized(binary, AWS, variables) as project:
        # At first sight, the 7 that the tables start with is drift from the configured 2.
        project.run(TOFU, "apply", "-auto-approve", "-parallelism=50", "-var=size=7")
        project.run(*project.wrapped("apply", "-auto-approve"))
        project.compare("1,000 on AWS", rounds)


def on_pools(binary: Path, count: int, rounds: int) -> None:
    with initialized(binary, POOLS.replace("COUNT", str(count)), {}) as project:
        # Terraform would write its whole state after each creation.
        (project.folder / "cloud").mkdir()
        for number in range(count):
            pool = {"name": f"pool-{number}", "zone": "a", "size": 2 if number % 10 else 7, "min": 1, "max": 10}
            (project.folder / f"cloud/pool-{number}.json").write_text(json.dumps(pool))
        instances = [{"index_key": number, "attributes": {"id": f"pool-{number}"}} for number in range(count)]
        resource = {"mode": "managed", "type": "old_pool", "name": "each", "instances": instances}
        resource["provider"] = 'provider["registry.opentofu.org/test/old"]'
        (project.folder / "terraform.tfstate").write_text(json.dumps({"version": 4, "resources": [resource]}))
        project.run(TOFU, "apply", "-auto-approve", "-refresh-only")
        project.run(binary, "policy", "apply", "-", stdin=POOL_POLICY)
        project.run(*project.wrapped("apply", "-auto-approve"))
        project.compare(f"{count:,} pools", rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="a release build of fieldwarden")
    parser.add_argument("--rounds", type=int, default=3, help="how often each plan runs")
    parser.add_argument("--only", choices=["aws", "1000", "10000"], help="one case")
    options = parser.parse_args()
    for case in [options.only] if options.only else ["aws", "1000", "10000"]:
        if case == "aws":
            on_aws(options.binary.resolve(), options.rounds)
        else:
            on_pools(options.binary.resolve(), int(case), options.rounds)


if __name__ == "__main__":
    main()
