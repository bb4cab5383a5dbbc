"""What docs/install.md has a user do: make the Secrets, take values from its examples, and call the broker."""

import hashlib
from pathlib import Path

from harness.processes import REPOSITORY, Result, attempt, binary, succeeded

from cluster import Namespace
from pod import Pod
from postgres import Postgres

GUIDE = (REPOSITORY / "docs/install.md").read_text()
TOKEN = "a-token-that-only-these-tests-use-0123456789"
TOKENS = [{"name": "ci", "sha256": hashlib.sha256(TOKEN.encode()).hexdigest()}]


def example(heading: str) -> str:
    """The first block of code under a heading of the guide."""
    return GUIDE.split(f"# {heading}\n")[1].split("```")[1].split("\n", 1)[1]


def certify(folder: Path, name: str, *options: str) -> None:
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", f"{name}.key"]
    certificate = ["-x509", "-subj", f"/CN={name}", "-out", f"{name}.crt"]
    succeeded(attempt("openssl", "req", *key, *certificate, *options, cwd=folder))


def issue(folder: Path, name: str, subject: str) -> None:
    extensions = ["-addext", "basicConstraints=critical,CA:FALSE", "-addext", f"subjectAltName={subject}"]
    certify(folder, name, "-CA", "ca.crt", "-CAkey", "ca.key", *extensions)


def add_secrets(namespace: Namespace, postgres: Postgres, folder: Path) -> None:
    """The two that the default values name. Their authority is ca.crt in the folder."""
    certify(folder, "ca")
    issue(folder, "tls", "IP:127.0.0.1")
    namespace.add_secret("fieldwarden-tls", {name: (folder / name).read_text() for name in ("tls.crt", "tls.key")})
    namespace.add_secret("fieldwarden-database", {"url": postgres.new_database()})


class Caller:
    """Runs commands in a folder against the port behind the chart's Service."""

    def __init__(self, pod: Pod, folder: Path, ca_file: str | None = "ca.crt") -> None:
        self.folder = folder
        address = f"127.0.0.1:{pod.port_behind('fieldwarden', 'grpc')}"
        self.server = (
            [f"--server=https://{address}", f"--ca-file={ca_file}"] if ca_file else [f"--server=http://{address}"]
        )

    def run(self, *arguments: str, token: str | None = None) -> Result:
        env = {"FIELDWARDEN_TOKEN": token} if token else {}
        return attempt(binary(), *arguments, *self.server, stdin="size: 3", env=env, cwd=self.folder)

    def propose(self, manager: str, *arguments: str, token: str | None = None, kind: str = "gke.NodePool") -> Result:
        proposal = ["propose", kind, manager, "--as", manager, "--desired", "-", "--missing"]
        return self.run(*proposal, *arguments, token=token)
