"""The OpenTelemetry Collector and a Prometheus, each with the compose file's configuration, on loopback."""

import json
import os
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import yaml
from harness.processes import REPOSITORY, eventually, free_port, spawned

from prometheus import ALERTS, Prometheus, configured

COMPOSE = REPOSITORY / "deploy/compose"
PROGRAM = os.environ.get("FIELDWARDEN_COLLECTOR", "")

needed = pytest.mark.skipif(not PROGRAM, reason="set FIELDWARDEN_COLLECTOR=$(tests/tools/build-collector)")


@contextmanager
def running(tls: Mapping[str, str] | None = None) -> Iterator[tuple[dict[str, str], Prometheus]]:
    """Gives the address of each protocol, and the Prometheus that has what is sent there."""
    grpc, http, offered = (f"127.0.0.1:{free_port()}" for _ in range(3))
    text = (COMPOSE / "collector.yaml").read_text()
    for port, address in {4317: grpc, 4318: http, 8889: offered}.items():
        text = text.replace(f"0.0.0.0:{port}", address)
    config = yaml.safe_load(text)
    config["service"]["telemetry"] = {"metrics": {"level": "none"}}
    for protocol in config["receivers"]["otlp"]["protocols"].values():
        protocol.update({"tls": tls} if tls else {})

    scraping = yaml.safe_load((COMPOSE / "prometheus.yaml").read_text().replace("collector:8889", offered))
    scraping["scrape_configs"] = [job for job in scraping["scrape_configs"] if job["job_name"] == "collector"]
    scraping["rule_files"] = [str(ALERTS)]
    with TemporaryDirectory(prefix="fieldwarden-collector-") as folder:
        Path(folder, "config.yaml").write_text(json.dumps(config))
        with spawned([PROGRAM, "--config=config.yaml"], cwd=folder, env={}, stderr=subprocess.DEVNULL):
            eventually(lambda: socket.create_connection(("127.0.0.1", int(http.split(":")[1]))).close())
            with configured(scraping, targets=1) as prometheus:
                yield {"grpc": grpc, "http/protobuf": http}, prometheus
