"""What a broker is given in the cases with access control and with telemetry."""

import hashlib
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread


@dataclass
class Variables:
    server: dict[str, str] = field(default_factory=dict)
    client: dict[str, str] = field(default_factory=dict)


@contextmanager
def key_pair() -> Iterator[tuple[str, str]]:
    """The files of a self-signed certificate for 127.0.0.1, and of its key."""
    with TemporaryDirectory(prefix="fieldwarden-keys-") as folder:
        certificate, key = f"{folder}/tls.crt", f"{folder}/tls.key"
        extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=critical,CA:FALSE"]
        openssl = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=bench", *extensions]
        subprocess.run([*openssl, "-keyout", key, "-out", certificate], check=True, capture_output=True)
        yield certificate, key


@contextmanager
def security(variables: Variables) -> Iterator[None]:
    with key_pair() as (certificate, key):
        access = str(Path(key).with_name("access.yaml"))
        token = secrets.token_hex()
        Path(access).write_text(
            f"tokens: [{{name: bench, sha256: '{hashlib.sha256(token.encode()).hexdigest()}'}}]\n"
            "grants: [{callers: 'token:bench', allow: [propose, policies], managers: 'manager-*', kinds: 'bench.*'}]\n"
        )
        variables.server |= {
            "FIELDWARDEN_TLS_CERT_FILE": certificate,
            "FIELDWARDEN_TLS_KEY_FILE": key,
            "FIELDWARDEN_ACCESS_FILE": access,
        }
        variables.client |= {"FIELDWARDEN_CA_FILE": certificate, "FIELDWARDEN_TOKEN": token}
        yield


class _Discard(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(200)
        self.end_headers()


@contextmanager
def telemetry(variables: Variables) -> Iterator[None]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Discard) as receiver:
        Thread(target=receiver.serve_forever, daemon=True).start()
        variables.server |= {
            "FIELDWARDEN_METRICS_LISTEN": "127.0.0.1:0",
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{receiver.server_port}",
            "OTEL_TRACES_SAMPLER": "parentbased_traceidratio",
            "OTEL_TRACES_SAMPLER_ARG": "0.01",
        }
        try:
            yield
        finally:
            receiver.shutdown()
