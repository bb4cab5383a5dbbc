"""Runs the commands of docs/terraform.md in a copy of examples/terraform, and compares what they print with the page.

OpenTofu, Terragrunt, the AWS provider and moto are real. The emulator moves to a free port, and `init` uses a mirror.
"""

import socket
import tempfile

import pytest
from harness.pages import open_terminal, read_page, read_steps
from harness.processes import REPOSITORY, free_port
from harness.terraform import TERRAGRUNT, TOFU

EMULATOR_PORT = "5555"
SECTIONS = {
    section.split("\n")[0]: section
    for section in read_page("terraform.md").split("\n## ")
    if "```sh\n" in section or "```console\n" in section
}


@pytest.fixture(scope="module")
def follow_through(providers, tmp_path_factory):
    """Follows the page to the end of a section, from where it last stopped: each builds on those before it."""
    port, home = str(free_port()), tmp_path_factory.mktemp("guide")
    folder = home / "example"
    folder.mkdir()
    for name in ("main.tf", "autoscale.py"):
        text = (REPOSITORY / "examples/terraform" / name).read_text()
        assert f"127.0.0.1:{EMULATOR_PORT}" in text
        (folder / name).write_text(text.replace(EMULATOR_PORT, port))

    # The path of a provider's socket must be short.
    with tempfile.TemporaryDirectory() as temporary, socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        variables = {
            "HOME": str(home),
            "TMPDIR": temporary,
            # A call that the example does not lead to the emulator fails here, instead of going to AWS.
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{refusing.getsockname()[1]}",
            "AWS_EC2_METADATA_DISABLED": "true",
            **providers.variables(),
        }
        with open_terminal(folder, variables, {"tofu": TOFU, "terragrunt": TERRAGRUNT}) as terminal:
            remaining = dict(SECTIONS)

            def follow_through(title):
                assert title in remaining, "these tests must run in the page's order"
                while title in remaining:
                    section = remaining.pop(next(iter(remaining)))
                    for step in read_steps(section.replace(EMULATOR_PORT, port)):
                        terminal.follow(step)

            yield follow_through


@pytest.mark.parametrize("title", SECTIONS)
def test_every_command_prints_what_the_page_shows(follow_through, title):
    follow_through(title)
