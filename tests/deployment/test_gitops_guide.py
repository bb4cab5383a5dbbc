"""Runs the commands of docs/gitops.md against a real API server, and compares what they print with the page.

`kind` needs Docker, so `true` stands in for it. flux_stand_in.py stands in for `flux`, its controllers and the Git
repository, and applies with Flux's own library. No gate runs, so the commands for it only have to succeed:
tests/system/gate has what it does to Flux.
"""

import os
import shutil
from pathlib import Path

from harness.pages import open_terminal, read_page, read_steps
from harness.processes import REPOSITORY, run
from harness.terraform import CACHE

from cluster import start_cluster


def build_flux_apply() -> Path:
    program, variables = CACHE / "flux", os.environ | {"GOWORK": "off"}
    command = ["go", "build", "-buildvcs=false", "-o", program, "."]
    run(command, cwd=REPOSITORY / "tests/tools/flux", env=variables, timeout=None)
    return program


def test_every_command_prints_what_the_page_shows(tmp_path: Path) -> None:
    folder = shutil.copytree(REPOSITORY / "examples/gitops", tmp_path / "example")
    programs = {
        "kind": "/bin/true",
        "flux": Path(__file__).with_name("flux_stand_in.py"),
        "flux-apply": build_flux_apply(),
    }
    imports = {"PYTHONPATH": str(REPOSITORY / "tests"), "PYTHONDONTWRITEBYTECODE": "1"}
    with (
        start_cluster(tmp_path / "cluster", "deployment-controller") as cluster,
        open_terminal(folder, {**cluster.env, **imports}, programs) as terminal,
    ):
        for step in read_steps(read_page("gitops.md")):
            terminal.follow(step)


def test_the_page_shows_the_exception_that_it_applies() -> None:
    exception = (REPOSITORY / "examples/gitops/policies/guestbook.policy.yaml").read_text()
    assert f"```yaml\n{exception}```" in read_page("gitops.md")
