"""Holds and pauses."""

import pytest

from pools import pool
from project import refused


@pytest.mark.parametrize("sdk", ["old", "new"])
def test_a_hold_stops_a_change_of_its_field_and_a_deletion(project, broker, cloud, configure, sdk):
    configure(pool(sdk=sdk))
    project.apply()
    assert "fieldwarden terraform" in broker.hold(f"{sdk}_pool", "web", "--path=note")
    output = refused(project.wrapped("plan", "-var=note=second"))
    assert "the outage" in output
    assert f"terraform.{sdk}_pool web" in output
    assert "the outage" in refused(project.wrapped("plan", "-destroy"))
    project.apply("-var=max=30")
    project.write("")
    assert "a deletion or replacement is held back" in refused(project.wrapped("plan"))

    broker.call("lift", f"terraform.{sdk}_pool", "web", "--as=alice")
    project.apply()
    assert cloud.names() == []


def test_a_hold_on_a_kept_field_lets_the_rest_through(project, broker, cloud, grow):
    grow()
    broker.hold("old_pool", "web", "--path=scaling[0].size")
    project.apply("-var=max=30")
    assert (cloud.size(), cloud.get()["max"]) == (7, 30)
    for change in ["size=4", "min=9", "zone=b"]:
        assert "the outage" in refused(project.wrapped("plan", f"-var={change}"))


def test_a_hold_on_everything_lets_a_plan_without_changes_through(project, broker, grow):
    grow()
    broker.hold("old_pool", "web")
    assert "No changes" in project.apply()


def test_a_value_that_is_known_only_after_apply_counts_as_changed(project, broker, configure):
    configure(pool(more="note = terraform_data.note.output") + 'resource "terraform_data" "note" { input = var.note }')
    project.apply()
    broker.hold("old_pool", "web", "--path=note")
    assert "the outage" in refused(project.wrapped("plan", "-var=note=second"))


@pytest.mark.parametrize(
    "lifecycle", ["", "create_before_destroy = true", "ignore_changes = [scaling[0].size]"], ids=lambda line: line[:6]
)
def test_a_replacement_on_request_or_for_a_taint_is_stopped_before_any_write(project, broker, cloud, grow, lifecycle):
    dependant = pool("app", "new", "lifecycle { replace_triggered_by = [old_pool.web] }")
    grow(pool(more=f"lifecycle {{ {lifecycle} }}") + dependant)
    project.plan("-replace=old_pool.web", "-out=saved")
    broker.hold("old_pool", "web", "--path=note")
    assert "the outage" in refused(project.try_apply("saved"))
    assert "the outage" in refused(project.wrapped("plan", "-replace=old_pool.web"))
    project.plain("taint", "old_pool.web")
    assert "the outage" in refused(project.wrapped("plan"))
    assert "the outage" in refused(project.try_apply("-refresh=false"))
    assert [cloud.size(name) for name in ("web", "app")] == [7, 7]
    assert project.plain("state", "list").split() == ["new_pool.app", "old_pool.web"]
    assert "STOPPED" in broker.call("history")


def test_a_replacement_that_another_resource_triggers_is_stopped_in_the_plan(project, broker, grow):
    trigger = 'resource "terraform_data" "trigger" { input = var.trigger }\nvariable "trigger" { default = 1 }\n'
    grow(trigger + pool(sdk="new", more="lifecycle { replace_triggered_by = [terraform_data.trigger] }"))
    broker.hold("new_pool", "web", "--path=note")
    assert "the outage" in refused(project.wrapped("plan", "-var=trigger=2"))


def test_a_hold_stops_no_creation_or_replacement_beside_it(project, broker, cloud, grow):
    grow(pool() + pool("gone") + pool("db") + pool("ignoring", more="lifecycle { ignore_changes = all }"))
    for name in ("web", "ignoring"):
        broker.hold("old_pool", name)
    project.write(pool("new"), "new.tf")
    (cloud.folder / "gone.json").unlink()
    assert "3 added, 0 changed, 1 destroyed" in project.apply("-replace=old_pool.db")


@pytest.mark.parametrize("command", [["saved"], ["-refresh=false"]])
def test_a_held_value_that_has_changed_since_terraform_read_it_is_not_written_back(
    project, broker, cloud, configure, command
):
    configure(pool())
    project.apply()
    project.set(note="second")
    project.plan("-out=saved")
    cloud.change(max=50)
    broker.hold("old_pool", "web", "--path=scaling[0].max")
    assert "the outage" in refused(project.try_apply(*command))
    assert cloud.get()["max"] == 50


def test_the_holder_gets_through_with_the_wishes_of_the_others(project, broker, cloud, grow):
    grow()
    broker.hold("old_pool", "web")
    project.set(size=4)
    assert "the outage" in refused(project.try_apply(flags=["--user=bob"]))
    project.apply(flags=["--user=alice"])
    assert cloud.size() == 4
    assert "terraform (alice)" in broker.call("history", "--user=alice")
    project.set(min=5)
    project.apply(flags=["--user=alice"])
    assert cloud.size() == 5

    cloud.change(size=8)
    broker.call("lift", "terraform.old_pool", "web", "--as=alice")
    assert not project.has_changes()


def test_a_hold_that_comes_after_the_plan_stops_all_of_it(project, broker, cloud, configure):
    configure(pool("db") + pool("web", "new", "depends_on = [old_pool.db]"))
    project.apply()
    project.plan("-var=max=30", "-out=saved")
    broker.hold("new_pool", "web")
    assert "the outage" in refused(project.try_apply("saved"))
    assert [cloud.get(name)["max"] for name in ("db", "web")] == [10, 10]


def test_a_saved_plan_is_bound_in_a_folder_without_its_configuration(project, broker, cloud, configure):
    configure(pool())
    project.plan("-out=saved")
    for file in project.folder.glob("*.tf"):
        file.unlink()
    broker.call("pause", "--yes", "--because=the sale")
    assert "the sale" in refused(project.try_apply("saved"))
    assert cloud.names() == []


def test_a_pause_stops_creations_and_types_without_a_name(project, broker, cloud, configure):
    nameless = pool("db", "new").replace("new_pool", "new_nameless")
    configure(nameless)
    assert project.apply().count("gives no name: terraform.new_nameless") == 1
    broker.call("pause", "--yes", "--because=the sale")
    assert "the sale" in refused(project.try_apply("-var=max=30"))
    project.write(nameless + pool())
    assert "a creation is held back" in refused(project.try_apply())
    assert (cloud.names(), cloud.get("db")["max"]) == (["db"], 10)


def test_holds_and_pauses_bind_their_own_scope_and_not_their_exceptions(project, broker, cloud, configure):
    configure(pool())
    project.apply(flags=["--scope=prod"])
    broker.call("pause", "--scope=prod", "--except=on-call", "--because=the sale")
    assert "the sale" in refused(project.try_apply("-var=max=20", flags=["--scope=prod"]))
    project.apply("-var=max=30", flags=["--scope=prod", "--user=on-call"])
    assert cloud.get()["max"] == 30
    assert "but some are in prod" in project.plan(flags=["--scope=production"])
    assert "pass one as --scope" in refused(project.try_apply())


@pytest.mark.parametrize("mishap", ["pause", "outage"])
def test_a_replacement_is_completed_once_its_deletion_has_passed(project, broker, cloud, grow, mishap):
    grow(pool("db") + pool("lb", "new", "depends_on = [old_pool.db]") + pool(more="depends_on = [new_pool.lb]"))
    project.set(zone="b", max=30)
    with project.applying() as apply:
        with cloud.barrier("remove"):
            cloud.wait_for("remove")
            if mishap == "pause":
                broker.call("pause", "--yes", "--because=the sale")
            else:
                broker.kill()
        output = apply.communicate()[0]
    assert apply.returncode == 0, output
    assert [cloud.get(name)["zone"] for name in ("db", "web")] == ["b", "b"]
    assert (cloud.size("lb"), cloud.get("lb")["max"]) == (7, 30)
    assert ("the broker could not be told" in output) == (mishap == "outage")


def test_a_pause_stops_a_destroy_that_is_under_way(project, broker, cloud, grow):
    grow(pool("db") + pool(more="depends_on = [old_pool.db]"))
    project.write("")
    with project.applying() as apply:
        with cloud.barrier("remove"):
            cloud.wait_for("remove")
            broker.call("pause", "--yes", "--because=the sale")
        assert "the sale" in apply.communicate()[0]
    assert cloud.names() == ["db"]


def test_without_the_broker_nothing_is_written(project, broker, cloud, grow):
    grow()
    project.plan("-var=max=30", "-out=saved")
    broker.kill()
    assert broker.url in refused(project.try_apply("saved"))
    assert cloud.get()["max"] == 10
