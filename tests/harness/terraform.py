"""OpenTofu with providers that reach only loopback: the real one for AWS, and those of tests/tools/provider."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.processes import REPOSITORY, CommandError, fetch, free_port, run, spawned, wait_until

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fieldwarden")
PACKAGES = CACHE / "terraform"
TOFU = PACKAGES / "bin/tofu"
TERRAGRUNT = PACKAGES / "bin/terragrunt"


@dataclass(frozen=True)
class Providers:
    folder: Path

    def program(self, name: str) -> Path:
        return next(self.folder.glob(f"mirror/*/*/{name}/*/*/terraform-provider-*"))

    def variables(self) -> dict[str, str]:
        """With these, `init` installs from the mirror alone."""
        return {"TF_CLI_CONFIG_FILE": str(self.folder / "tofurc"), "CHECKPOINT_DISABLE": "1"}


def providers() -> Providers:
    """Builds those of the tests, and puts all of them into a mirror."""
    aws = next(PACKAGES.glob("plugins/*/hashicorp/aws/*/*/terraform-provider-aws*"), None)
    if aws is None:
        raise CommandError("the AWS provider is not installed; run .ci/install")
    folder, (version, platform) = CACHE / "providers", aws.parts[-3:-1]
    registry = folder / "mirror/registry.opentofu.org"
    own = folder / "provider"
    run(
        ["go", "build", "-o", own, "."],
        cwd=REPOSITORY / "tests/tools/provider",
        env=os.environ | {"GOWORK": "off"},
        timeout=None,
    )
    places = {registry / "hashicorp/aws" / version / platform / aws.name: aws}
    places |= {
        registry / "test" / name / "1.0.0" / platform / f"terraform-provider-{name}": own for name in ("old", "new")
    }
    for place, program in places.items():
        # OpenTofu follows no symbolic link in a mirror.
        if not (place.exists() and place.samefile(program)):
            place.parent.mkdir(parents=True, exist_ok=True)
            place.unlink(missing_ok=True)
            place.hardlink_to(program.resolve())
    (folder / "tofurc").write_text(
        f'provider_installation {{\n  filesystem_mirror {{ path = "{folder}/mirror" }}\n}}\n'
    )
    return Providers(folder)


@contextmanager
def aws_emulator() -> Iterator[dict[str, str]]:
    """Gives the variables that lead a client to it, and to nothing else."""
    port = free_port()
    command = [sys.executable, str(Path(__file__).with_name("aws_emulator.py")), str(port)]
    with spawned(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env={}) as process:
        wait_until("the emulator was ready", lambda: fetch(port, "/moto-api/data.json") is not None, process)
        yield {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "dummy-key-id",
            "AWS_SECRET_ACCESS_KEY": "dummy-secret-key",
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
