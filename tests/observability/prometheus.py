"""Prometheus, which scrapes, and VictoriaMetrics, which takes OTLP. Both answer the same query API."""

import json
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen

from harness.processes import PATIENCE_SECONDS, REPOSITORY, eventually, free_port, spawned

ALERTS = REPOSITORY / "deploy/prometheus/alerts.yaml"
SCRAPE_SECONDS = 1


class QueryError(Exception):
    """The server refused a query."""


@dataclass(frozen=True)
class Prometheus:
    url: str

    def api(self, path: str, parameters: Mapping[str, object]) -> Any:
        try:
            with urlopen(f"{self.url}/api/v1/{path}?{urlencode(parameters)}", timeout=PATIENCE_SECONDS) as response:
                return json.load(response)["data"]
        except HTTPError as error:
            if error.code in (400, 422):
                raise QueryError(f"{parameters}: {error.read().decode()}") from None
            raise

    def values(self, expression: str, *labels: str) -> dict[tuple[str, ...], float]:
        """The present value of each series, by the given labels."""
        result = self.api("query", {"query": expression})["result"]
        return {tuple(each["metric"][label] for label in labels): float(each["value"][1]) for each in result}

    def await_scrape(self, targets: int) -> None:
        """Waits until that many targets have answered a scrape that began after this call."""
        scraped = f"count(up == 1 and timestamp(up) > {time.time()})"

        def check() -> None:
            assert self.values(scraped) == {(): targets}

        eventually(check)


@contextmanager
def scraping(jobs: Mapping[str, Sequence[str]]) -> Iterator[Prometheus]:
    scrapes = [{"job_name": job, "static_configs": [{"targets": targets}]} for job, targets in jobs.items()]
    config = {"global": {"scrape_interval": f"{SCRAPE_SECONDS}s"}, "scrape_configs": scrapes}
    with configured(config, sum(map(len, jobs.values()))) as prometheus:
        yield prometheus


@contextmanager
def configured(config: Mapping[str, object], targets: int) -> Iterator[Prometheus]:
    address = f"127.0.0.1:{free_port()}"
    with TemporaryDirectory(prefix="fieldwarden-prometheus-") as folder:
        Path(folder, "config.yaml").write_text(json.dumps(config))
        flags = ["--config.file=config.yaml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
        with spawned(["prometheus", *flags, "--log.level=warn"], cwd=folder):
            prometheus = Prometheus(f"http://{address}")
            prometheus.await_scrape(targets)
            yield prometheus


@contextmanager
def receiving_otlp() -> Iterator[Prometheus]:
    address = f"127.0.0.1:{free_port()}"
    flags = [f"-httpListenAddr={address}", "-opentelemetry.usePrometheusNaming", "-loggerLevel=WARN"]
    with (
        TemporaryDirectory(prefix="fieldwarden-victoria-") as folder,
        spawned(["victoria-metrics", *flags, "-storageDataPath=data"], cwd=folder, stdout=subprocess.DEVNULL),
    ):
        receiver = Prometheus(f"http://{address}")
        eventually(lambda: receiver.api("labels", {}))
        yield receiver
