"""What a rule keeps, moves and sends, and what is recorded of a wish."""

import shutil

import pytest

from pools import SIZE, add_rules, pool
from project import refused, said

BOTH = pytest.mark.parametrize("sdk", ["old", "new"])


@BOTH
def test_drift_is_kept_and_a_deliberate_change_is_sent(project, cloud, grow, sdk):
    grow(pool(sdk=sdk))
    project.set(max=30)
    output = project.apply()
    assert (cloud.size(), cloud.get()["max"]) == (7, 30)
    assert f"Warning: fieldwarden: {SIZE[sdk]} stays 7, not 2: an autoscaler sizes it" in output
    assert "to send the configured value: --send" in output
    assert not project.has_changes()

    project.set(size=4)
    project.apply()
    assert cloud.size() == 4


def test_a_size_moves_with_its_bounds(project, cloud, grow):
    grow()
    project.set(min=9)
    assert "scaling[0].size goes from 7 to 9" in project.apply()
    assert cloud.size() == 9
    assert not project.has_changes()
    project.set(min=1, max=5)
    project.apply()
    assert cloud.size() == 5


def test_a_framework_resource_that_cannot_be_moved_gets_our_error_in_the_plan(project, grow):
    grow(pool(sdk="new"))
    project.set(min=9)
    assert "fieldwarden: it cannot be planned that scaling.size goes from 7 to 9" in refused(project.wrapped("plan"))


def test_a_bound_that_is_known_only_after_apply(project, cloud, grow):
    grow(pool(minimum="terraform_data.min.output") + 'resource "terraform_data" "min" { input = var.min }')
    project.set(min=3)
    project.apply()
    assert (cloud.size(), cloud.get()["min"]) == (7, 3)

    project.set(min=9)
    assert "plan and apply again" in refused(project.try_apply())
    assert (cloud.size(), cloud.get()["min"]) == (7, 3)
    project.apply()
    assert cloud.size() == 9


def test_a_plan_a_declined_apply_and_a_failed_write_change_no_later_decision(project, cloud, grow):
    grow()
    project.plan("-var=size=6")
    project.plan("-var=size=6", "-out=unmerged")
    assert "cancelled" in refused(project.wrapped("apply", "-var=size=6", stdin="no\n"))
    assert "the cloud refuses this note" in refused(project.try_apply("-var=size=6", "-var=note=fail"))
    project.apply()
    assert cloud.size() == 7

    # A change that has failed is still a change.
    refused(project.try_apply("-var=size=6", "-var=note=fail"))
    assert project.wrapped("apply", "-var=size=6", stdin="yes\n").returncode == 0
    assert cloud.size() == 6


def test_a_finished_apply_records_the_wish_of_a_resource_that_it_did_not_write(project, cloud, grow):
    grow()
    project.set(size=7)
    assert "No changes" in project.apply()
    cloud.change(size=9)
    assert not project.has_changes()
    project.set(size=2)
    project.apply()
    assert cloud.size() == 2


@pytest.mark.parametrize(
    ("command", "exit_code"),
    [
        (["apply", "-auto-approve", "-refresh-only"], 0),
        (["refresh"], 0),
        (["destroy", "-auto-approve", "-target=old_pool.other"], 0),
        (["apply", "-auto-approve", "-var=other=fail"], 1),
    ],
)
def test_other_runs_record_no_wish_for_what_they_leave(project, cloud, grow, command, exit_code):
    grow(pool() + pool("other", more="note = var.other") + 'variable "other" { default = "" }')
    result = project.wrapped(*command, "-var=size=7")
    assert result.returncode == exit_code, said(result)
    project.apply()
    assert cloud.size() == 7


def test_at_first_sight_a_difference_is_kept_until_it_is_sent(project, broker, cloud, configure):
    add_rules(broker)
    configure(pool() + pool("db"))
    project.plain("apply", "-auto-approve")
    cloud.change("web", size=7)
    cloud.change("db", size=7)
    assert "--send 'web:scaling[0].size'" in project.apply()
    output = project.apply(flags=["--send=web:scaling[0].size", "--send=wbe:scaling[0].size"])
    assert (cloud.size("web"), cloud.size("db")) == (2, 7)
    assert "--send 'wbe:scaling[0].size' names nothing" in output


def test_a_saved_plan_is_replayed_elsewhere_under_another_policy(project, broker, cloud, grow, tmp_path):
    grow(pool() + pool("db"))
    project.set(max=30)
    project.plan("-out=saved", flags=["--send=db:scaling[0].size"])
    broker.call("policy", "apply", "-", stdin="{kind: terraform.old_pool, extends: builtin/terraform.Resource}")
    project.folder = shutil.copytree(project.folder, tmp_path / "elsewhere", symlinks=True)
    project.apply("saved")
    assert (cloud.size("web"), cloud.size("db"), cloud.get("web")["max"]) == (7, 2, 30)


def test_a_saved_plan_records_the_wish_and_not_the_kept_value(project, cloud, grow):
    grow()
    project.set(max=30)
    project.plan("-out=saved")
    project.apply("saved")
    project.apply()
    assert cloud.size() == 7


def test_a_plan_that_the_broker_does_not_know_is_refused(project, broker, cloud, grow):
    grow()
    project.plain("plan", "-out=plain")
    assert "Plan again" in refused(project.try_apply("plain"))
    project.plan("-out=old", "-var=max=30")
    broker.sql("UPDATE fieldwarden.plans SET saved_at = now() - interval '31 days'")
    assert "Plan again" in refused(project.try_apply("old"))
    assert (cloud.size(), cloud.get()["max"]) == (7, 10)


@BOTH
def test_a_kept_value_that_moves_after_the_plan_is_not_written_back(project, cloud, grow, sdk):
    grow(pool(sdk=sdk))
    project.set(max=30)
    project.plan("-out=saved")
    cloud.change(size=9)
    assert f"{SIZE[sdk]} has changed since the plan" in refused(project.try_apply("saved"))
    assert (cloud.size(), cloud.get()["max"]) == (9, 10)
    project.apply()
    assert (cloud.size(), cloud.get()["max"]) == (9, 30)


def test_a_replacement_starts_from_the_configured_value(project, cloud, grow):
    grow()
    project.set(zone="b")
    output = project.apply()
    assert "scaling[0].size starts from the configured value" in output
    assert "stays 7" not in output
    assert cloud.size() == 2

    cloud.change(size=7)
    assert not project.has_changes()
    assert "scaling[0].size starts from the configured value" in project.apply("-replace=old_pool.web")
    assert cloud.size() == 2


def test_a_creation_starts_the_wishes_over(project, cloud, grow):
    grow()
    (cloud.folder / "web.json").unlink()
    project.set(size=3)
    project.apply()
    cloud.change(size=7)
    assert not project.has_changes()


def test_two_workspaces_with_resources_of_one_name_have_their_own_wishes(project, cloud, grow, tmp_path):
    grow()
    other = [f"-var=cloud={tmp_path}", "-var=size=5"]
    project.plain("workspace", "new", "other")
    project.apply(*other)
    project.plain("workspace", "select", "default")
    assert not project.has_changes()
