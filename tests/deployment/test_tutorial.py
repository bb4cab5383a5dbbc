"""Runs the commands of docs/tutorial.md against a real API server, and compares what they print with the page.

`kind` needs Docker, so `true` stands in for it. The test starts the API server and the Deployment controller itself.
"""

from pathlib import Path

from harness.pages import open_terminal, read_page, read_steps
from harness.processes import fetch

from cluster import start_cluster


def test_every_command_prints_what_the_page_shows(tmp_path: Path) -> None:
    # Not the shared cluster: `fights` would show what other tests have done there.
    with (
        start_cluster(tmp_path / "cluster", "deployment-controller") as cluster,
        open_terminal(tmp_path / "tutorial", cluster.env, {"kind": "/bin/true"}) as terminal,
    ):
        for step in read_steps(read_page("tutorial.md")):
            terminal.follow(step)
            if step.command == "fieldwarden fights":
                page = fetch(terminal.page_port, "/") or ""
                assert "spec.replicas" in page, "the web page does not show the fight"
