"""The command line, the processes, and what goes wrong with them."""

import hashlib
import json
import os
import pty
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import psutil
import pytest
from harness.processes import binary, eventually, killed_after, spawned, succeeded
from harness.terraform import TERRAGRUNT, TOFU

from broker import running
from pools import pool
from project import refused, said


def processes_in(project):
    return [each for each in psutil.process_iter(["cwd", "name"]) if each.info["cwd"] == str(project.folder)]


def assert_nothing_is_left(project):
    assert processes_in(project) == []
    assert list(Path(project.variables["TMPDIR"]).glob("fieldwarden-*")) == []


def test_each_alias_has_its_own_configuration_and_nothing_outlives_the_command(project, cloud, configure, tmp_path):
    alias = f'provider "old" {{\n alias = "west"\n folder = "{tmp_path}"\n}}\n'
    configure(alias + pool("east") + pool("west", more="provider = old.west") + pool("db", "new"))
    project.apply()
    assert (cloud.names(), (tmp_path / "west.json").exists()) == (["db", "east"], True)
    assert_nothing_is_left(project)


def test_json_chdir_and_target_work_as_without_the_wrapper(project, cloud, grow, tmp_path):
    grow(pool() + pool("db"))
    project.set(max=30)
    project.folder = tmp_path
    lines = succeeded(
        project.wrapped("-chdir=project", "plan", "-json", "-target=old_pool.web", "-out=saved")
    ).splitlines()
    warnings = [line["diagnostic"] for line in map(json.loads, lines) if "stays 7" in line["@message"]]
    assert [warning["address"] for warning in warnings] == ["old_pool.web"]
    lines = succeeded(project.wrapped("-chdir=project", "apply", "-json", "saved")).splitlines()
    assert "apply_complete" in [json.loads(line)["type"] for line in lines]
    assert [(cloud.size(name), cloud.get(name)["max"]) for name in ("web", "db")] == [(7, 30), (7, 10)]


def test_other_subcommands_run_as_they_are_and_need_no_broker(project, broker, configure):
    configure(pool())
    shutil.rmtree(project.folder / ".terraform")
    assert "tofu init` first" in refused(project.wrapped("plan"))
    broker.kill()
    assert "test/old" in succeeded(project.wrapped("init"))
    assert project.wrapped("validate").returncode == 0
    assert project.wrapped("state", "show", "old_pool.none").returncode == 1


def test_a_missing_program_is_named(project):
    assert "there is no program tofo" in refused(project.run(binary(), "terraform", "--", "tofo", "plan"))


def test_a_provider_that_does_not_match_the_lock_file_is_not_run(project, configure, tmp_path):
    configure(pool())
    installed = next(project.folder.glob(".terraform/providers/*/test/old/*/*/"))
    installed.unlink()
    installed.mkdir()
    (installed / "terraform-provider-old").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    (installed / "terraform-provider-old").chmod(0o755)
    assert "checksums" in refused(project.wrapped("plan"))
    assert not (tmp_path / "ran").exists()


def test_a_development_override_is_the_one_that_runs(project, providers, cloud, grow, tmp_path):
    grow()
    override = tmp_path / "terraform-provider-old"
    override.write_text(
        f'#!/bin/sh\necho "$PLUGIN_UNIX_SOCKET_DIR" >>{tmp_path}/ran\nexec {providers.program("old")}\n'
    )
    override.chmod(0o755)
    project.write(f'provider_installation {{\n dev_overrides {{ "test/old" = "{tmp_path}" }}\n}}', "dev.tofurc")
    project.variables["TF_CLI_CONFIG_FILE"] = str(project.folder / "dev.tofurc")
    project.apply("-var=max=30")
    assert cloud.size() == 7
    assert "/fieldwarden-" in (tmp_path / "ran").read_text()


def test_a_provider_that_runs_already_is_used_and_left_running(project, providers, cloud, grow):
    grow()
    cookie = {"TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"}
    variables = cookie | {"TMPDIR": project.variables["TMPDIR"], "PLUGIN_PROTOCOL_VERSIONS": "5"}
    log = project.folder / "provider.log"
    with (
        log.open("w") as errors,
        spawned([providers.program("old")], env=variables, stdout=subprocess.PIPE, stderr=errors) as old,
    ):
        address = {"Network": "unix", "String": old.stdout.readline().split("|")[3]}
        entry = {"Protocol": "grpc", "ProtocolVersion": 5, "Pid": old.pid, "Test": True, "Addr": address}
        project.variables["TF_REATTACH_PROVIDERS"] = json.dumps({"test/old": entry})
        project.apply("-var=max=30")
        assert old.poll() is None
    assert (cloud.size(), cloud.get()["max"]) == (7, 30)
    assert "configured with" in log.read_text()


def test_a_crash_is_reported_and_leaves_the_state_whole(project, cloud, grow):
    grow()
    output = refused(project.try_apply("-var=note=crash"))
    assert "The provider registry.opentofu.org/test/old crashed" in output
    assert "panic: the note asks for it" in output
    assert "the-providers-token" not in output
    assert not project.has_changes()
    assert_nothing_is_left(project)


def test_the_grants_that_a_run_needs(project, postgres, configure, tmp_path):
    digest = hashlib.sha256(b"right").hexdigest()
    kinds = "['terraform.*', 'schema/terraform.*']"
    own = "allow: [propose, observe], managers: [terraform], kinds: ['terraform.*'], scopes: ['']"
    grant = f"{{callers: ['token:ci'], {own}}}, {{callers: ['token:ci'], allow: [policies], kinds: {kinds}}}"
    (tmp_path / "access.yaml").write_text(f"tokens: [{{name: ci, sha256: '{digest}'}}]\ngrants: [{grant}]")
    configure(pool())
    with running(postgres, tmp_path, "--access-file", tmp_path / "access.yaml") as guarded:
        project.variables |= {"FIELDWARDEN_SERVER": guarded.url, "FIELDWARDEN_TOKEN": "wrong"}
        result = project.try_apply()
        assert "token" in refused(result)
        assert result.stdout == ""
        project.variables["FIELDWARDEN_TOKEN"] = "right"
        assert "as other" in refused(project.try_apply(flags=["--as=other"]))
        assert "prdo" in refused(project.try_apply(flags=["--scope=prdo"]))
        project.plan("-out=saved")
        assert "warning" not in project.apply("saved").lower()


def test_remote_execution_is_refused(project, configure):
    configure(pool())
    project.write('{"backend": {"type": "cloud"}}', ".terraform/terraform.tfstate")
    assert "can run Terraform on its own machines" in refused(project.wrapped("plan"))


def test_terragrunt_is_refused_as_the_command_and_works_through_a_stand_in(project, cloud, grow, tmp_path):
    grow()
    result = project.run(binary(), "terraform", "--", TERRAGRUNT, "apply")
    assert (result.returncode, "--stand-in" in said(result)) == (2, True)

    succeeded(project.run(binary(), "terraform", "--stand-in", tmp_path / "wrapped", "--", TOFU))
    shutil.rmtree(project.folder / ".terraform")
    state = f'terraform {{\n backend "local" {{ path = "{tmp_path}/state" }}\n}}'
    project.write(state, "backend.tf")
    (project.folder / "terraform.tfstate").rename(tmp_path / "state")
    project.write("inputs = { max = 30 }", "terragrunt.hcl")
    succeeded(project.run(TERRAGRUNT, "apply", "--tf-path", tmp_path / "wrapped", "-auto-approve"))
    assert (cloud.size(), cloud.get()["max"]) == (7, 30)


@pytest.mark.parametrize("interrupt", ["the process", "its group", "a kill"])
def test_an_interrupt_reaches_terraform_once_and_leaves_nothing(project, cloud, grow, interrupt):
    grow()
    project.set(size=4)
    with cloud.barrier("write"), project.applying() as apply:
        cloud.wait_for("write")
        (sockets,) = Path(project.variables["TMPDIR"]).glob("fieldwarden-*")
        assert stat.S_IMODE(sockets.stat().st_mode) == 0o700
        if interrupt == "its group":
            os.killpg(apply.pid, signal.SIGINT)
        else:
            apply.send_signal(signal.SIGKILL if interrupt == "a kill" else signal.SIGINT)
        output = apply.communicate()[0]
    # A kill also takes the proxy away, and Terraform may end on that before the signal reaches it.
    assert "Gracefully shutting down" in output or (interrupt == "a kill" and "failed to respond" in output)
    assert "Two interrupts" not in output
    eventually(lambda: assert_nothing_is_left(project))
    project.apply()
    assert cloud.size() == 4


def test_ctrl_c_on_a_terminal_reaches_terraform_once(project, cloud, grow):
    grow()
    keyboard, terminal = pty.openpty()
    command = ["setsid", "--ctty", "--wait", binary(), "terraform", "--", TOFU, "apply", "-var=size=4"]
    options = {"env": {"PATH": os.environ["PATH"], **project.variables}, "cwd": project.folder, "stdin": terminal}
    with cloud.barrier("write"), spawned(command, stdout=subprocess.PIPE, **options) as apply, killed_after(90, apply):
        os.write(keyboard, b"yes\n")
        cloud.wait_for("write")
        os.write(keyboard, b"\x03")
        output = apply.communicate()[0]
    os.close(keyboard)
    os.close(terminal)
    assert (apply.returncode, "Gracefully shutting down" in output, "Two interrupts" in output) == (1, True, False)
    assert_nothing_is_left(project)
