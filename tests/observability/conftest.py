from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser

import agent
import browser
import postgres
import traffic
from grafana import Sources


@pytest.fixture(scope="session")
def kubeconfig() -> Iterator[Path]:
    with agent.cluster() as file:
        yield file


@pytest.fixture(scope="session")
def sources(kubeconfig: Path) -> Iterator[Sources]:
    """Prometheus and Postgres after traffic. Tests only read them."""
    with traffic.recorded(kubeconfig) as recorded:
        yield recorded


@pytest.fixture(scope="session")
def chromium() -> Iterator[Browser]:
    with browser.chromium() as running:
        yield running


@pytest.fixture
def database() -> Iterator[postgres.Postgres]:
    with postgres.running() as empty:
        yield empty
