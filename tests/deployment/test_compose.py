"""The compose file: its shape, and its commands against the real programs."""

import json
import os
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template

import pytest
import yaml
from harness.postgres import program
from harness.processes import attempt, binary, failed, fetch, free_port, spawned, succeeded, wait_until

from cluster import Object
from compose import Service, read_services
from postgres import Postgres


@pytest.fixture(scope="module")
def services() -> Object:
    return read_services()


class Collector(ThreadingHTTPServer):
    """Stands in for the OpenTelemetry Collector, and notes which signals arrive."""

    def __init__(self) -> None:
        paths: set[str] = set()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                self.rfile.read(int(self.headers["Content-Length"]))
                paths.add(self.path)
                self.send_response(200)
                self.end_headers()

        super().__init__(("127.0.0.1", 0), Handler)
        self.paths = paths


@pytest.fixture
def collector() -> Iterator[Collector]:
    with Collector() as server:
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_ports_are_published_on_loopback_only(services: Object) -> None:
    assert {port.get("host_ip") for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}


def test_every_mounted_or_built_file_exists(services: Object) -> None:
    """Docker would make an empty folder in place of a missing mount."""
    files = [source for name in services for source in Service(name, services, {}).mounts.values()]
    files += [
        Path(each["build"]["context"], each["build"]["dockerfile"]) for each in services.values() if "build" in each
    ]
    assert files
    assert [file for file in files if not file.exists()] == []


def test_grafanas_dashboards_are_where_its_settings_say(services: Object) -> None:
    grafana = Service("grafana", services, {})
    assert Path(grafana.env["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]).is_file()
    (file,) = grafana.mounts["/etc/grafana/provisioning/dashboards"].glob("*.y*ml")
    (provider,) = yaml.safe_load(file.read_text())["providers"]
    assert len(list(grafana.mounts[provider["options"]["path"]].glob("*.json"))) == 4


def test_demo_traffic_reaches_postgres_prometheus_and_the_collector(
    services: Object, postgres: Postgres, collector: Collector, tmp_path: Path
) -> None:
    ports = {"postgres:5432": postgres.port, "collector:4318": collector.server_port}
    ports |= {address: free_port() for address in ("broker:7411", "broker:7412", "collector:8889", "prometheus:9090")}
    stack = {name: Service(name, services, ports) for name in services}
    broker, demo, reader = stack["broker"], stack["demo"], stack["reader"]

    (roles,) = stack["postgres"].mounts.values()
    succeeded(
        attempt(program("psql"), postgres.superuser_url(), "-vON_ERROR_STOP=1", "-f", roles, env=stack["postgres"].env)
    )
    with spawned([binary(), *broker.command], env=broker.env, cwd=tmp_path) as process:
        _, _, *check = map(broker.moved, services["broker"]["healthcheck"]["test"])
        wait_until("it was healthy", lambda: attempt(binary(), *check, env=broker.env).returncode == 0, process)
        succeeded(attempt(program(reader.command[0]), *reader.command[1:], env=reader.env))
        succeeded(attempt(binary(), *demo.command, "--duration=3s", env=demo.env))

        check_prometheus(stack["prometheus"], tmp_path)
        process.terminate()
        assert process.wait(30) == 0

    check_grafanas_database(stack["grafana"])
    config = yaml.safe_load(stack["collector"].mounts["/etc/otelcol/config.yaml"].read_text())
    # Prometheus scrapes the broker's metrics, so sending them too would count each twice.
    assert collector.paths == {f"/v1/{signal}" for signal in config["service"]["pipelines"] if signal != "metrics"}
    receiver = stack["collector"].moved(config["receivers"]["otlp"]["protocols"]["http"]["endpoint"])
    assert broker.env["OTEL_EXPORTER_OTLP_ENDPOINT"] == f"http://{receiver}"


def check_prometheus(prometheus: Service, folder: Path) -> None:
    """It scrapes the broker, and loads the alerts."""
    config, port = folder / "prometheus.yaml", prometheus.ports["prometheus:9090"]
    config.write_text(prometheus.moved(prometheus.mounts["/etc/prometheus/prometheus.yml"].read_text()))

    def answer(path: str) -> Object:
        return dict(json.loads(fetch(port, f"/api/v1/{path}") or "{}").get("data", {}))

    command = ["prometheus", f"--config.file={config}", f"--web.listen-address=127.0.0.1:{port}"]
    with spawned(
        [*command, f"--storage.tsdb.path={folder}/data"], env={"PATH": os.environ["PATH"]}, cwd=folder
    ) as process:
        query = "query?query=rpc_server_call_duration_seconds_count"
        wait_until("it scraped the broker", lambda: answer(query).get("result"), process)
        assert answer("rules")["groups"]


def check_grafanas_database(grafana: Service) -> None:
    """Its data source can read the views, and only those."""
    (file,) = grafana.mounts["/etc/grafana/provisioning/datasources"].glob("*.y*ml")
    (source,) = (each for each in yaml.safe_load(file.read_text())["datasources"] if "postgres" in each["type"])
    url = f"postgres://{source['user']}@{grafana.moved(source['url'])}/{source['jsonData']['database']}"
    env = {"PGPASSWORD": Template(source["secureJsonData"]["password"]).substitute(grafana.env)}
    for view in ("ownership", "history"):
        count = attempt(program("psql"), url, "-Atc", f"SELECT count(*) FROM fieldwarden.{view}", env=env)
        assert int(succeeded(count)) > 0
    assert "permission denied" in failed(attempt(program("psql"), url, "-c", "TABLE fieldwarden.settings", env=env))
