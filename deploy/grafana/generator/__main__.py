"""Writes the dashboards as classic JSON, which every way of provisioning Grafana accepts."""

import argparse
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

import agents
import ownership
import resource_history
import service_health


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    committed = Path(__file__).resolve().parent.parent / "dashboards"
    parser.add_argument("folder", nargs="?", type=Path, default=committed, help="by default, the committed dashboards")
    folder: Path = parser.parse_args().folder

    folder.mkdir(parents=True, exist_ok=True)
    for dashboard in (ownership.build(), service_health.build(), resource_history.build(), agents.build()):
        name = str(dashboard.uid).removeprefix("fieldwarden-")
        (folder / f"{name}.json").write_text(JSONEncoder(sort_keys=True, indent=2).encode(dashboard) + "\n")


if __name__ == "__main__":
    main()
