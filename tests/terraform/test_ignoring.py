"""`ignore_changes`."""

import pytest
from harness.processes import succeeded

from pools import PROVIDERS, pool
from project import said

IGNORE = "lifecycle { ignore_changes = [scaling[0].size] }"


def test_deleting_the_line_does_not_reset_the_autoscaler(project, cloud, grow):
    grow(pool(more=IGNORE))
    project.apply()
    project.set(max=30)
    assert "ignore_changes hides the configured scaling[0].size" in project.apply()
    project.write(pool())
    project.apply()
    assert cloud.size() == 7


@pytest.mark.parametrize("maximum", [10, 30])
def test_deleting_the_line_does_not_send_a_change_that_it_has_long_hidden(project, cloud, grow, maximum):
    grow(pool(more=IGNORE))
    project.set(size=4, max=maximum)
    project.apply()
    project.write(pool())
    assert "stays 7, not 4" in project.apply()
    assert cloud.size() == 7


def test_a_modules_own_line_is_named_and_can_be_lifted(project, cloud, grow):
    inputs = ["size", "min", "max", "note", "zone"]
    ignore = "lifecycle {\n ignore_changes = [\n scaling[0].size, # the autoscaler\n note,\n ]\n}"
    project.write(
        PROVIDERS + "".join(f'variable "{name}" {{}}\n' for name in inputs) + pool(more=ignore), "pool/main.tf"
    )
    grow('module "pool" {\n source = "./pool"\n' + "".join(f"{name} = var.{name}\n" for name in inputs) + "}")
    files = set(project.folder.rglob("*.tf"))

    project.set(min=9, note="second")
    result = project.wrapped("plan")
    succeeded(result)
    assert "ignore_changes keeps scaling[0].size from moving with its bounds" in said(result)
    assert "--lift-ignores" in said(result)

    project.plan("-out=saved", flags=["--lift-ignores"])
    assert set(project.folder.rglob("*.tf")) == files
    project.apply("saved", flags=["--lift-ignores"])
    assert (cloud.size(), cloud.get()["note"]) == (9, "first")


def test_a_line_with_nothing_else_in_it_is_lifted(project, cloud, grow):
    grow(pool(more=IGNORE))
    project.apply(flags=["--lift-ignores"])
    assert cloud.size() == 7
    project.set(size=4)
    project.apply(flags=["--lift-ignores"])
    assert cloud.size() == 4
