"""These tests need FIELDWARDEN_BINARY, and the tools that .ci/install installs."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from harness.postgres import Server, serving
from harness.terraform import Providers
from harness.terraform import providers as find_providers

from broker import Broker, running
from pools import PROVIDERS, SETTINGS, Cloud, add_rules, pool
from project import Project


@pytest.fixture(scope="session")
def postgres() -> Iterator[Server]:
    with serving("fsync=off") as server:
        yield server


@pytest.fixture(scope="session")
def providers() -> Providers:
    return find_providers()


@pytest.fixture
def broker(postgres: Server, tmp_path: Path) -> Iterator[Broker]:
    with running(postgres, tmp_path) as broker:
        yield broker


@pytest.fixture
def cloud(tmp_path: Path) -> Cloud:
    (tmp_path / "cloud").mkdir()
    return Cloud(tmp_path / "cloud")


@pytest.fixture
def project(broker: Broker, providers: Providers, tmp_path: Path) -> Iterator[Project]:
    (tmp_path / "project").mkdir()
    # The path of a socket must be short.
    with tempfile.TemporaryDirectory() as temporary:
        variables = {"HOME": str(tmp_path), "TMPDIR": temporary, "FIELDWARDEN_SERVER": broker.url}
        variables |= {f"TF_CLI_ARGS_{command}": "-no-color" for command in ("plan", "apply", "destroy")}
        yield Project(tmp_path / "project", variables | providers.variables())


@pytest.fixture
def configure(project: Project, cloud: Cloud) -> Callable[[str], None]:
    """Puts these resources into the project, and runs `init`."""

    def configure(resources: str) -> None:
        project.set(cloud=cloud.folder)
        project.write(PROVIDERS + SETTINGS, "settings.tf")
        project.write(resources)
        project.plain("init")

    return configure


@pytest.fixture
def grow(project: Project, broker: Broker, cloud: Cloud, configure: Callable[[str], None]) -> Callable[[str], None]:
    """Applies these resources under the rules. An autoscaler then grows each pool from 2 to 7."""

    def grow(resources: str = pool()) -> None:
        add_rules(broker)
        configure(resources)
        project.apply()
        for name in cloud.names():
            cloud.change(name, size=7)

    return grow
