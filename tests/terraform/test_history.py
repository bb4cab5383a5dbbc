"""What the broker learns, and what it must not."""

from urllib.parse import urlencode

from harness.processes import binary

from pools import add_rules, pool
from project import said

KIND = "terraform.old_pool"


def test_a_fight_is_found_and_its_cure_ends_it(project, broker, cloud, configure):
    configure(pool())
    project.apply()
    for size in (5, 6, 7):
        assert "fights" not in broker.json("fights")
        cloud.change(size=size)
        project.plan()
        project.apply()
        assert cloud.size() == 2
    fights = broker.call("fights")
    assert "scaling[0].size" in fights
    assert "going on" in fights
    assert "scaling[0].size: 7 → 2" in broker.call("history", KIND, "web")
    assert "terraform" in broker.call("blame", KIND, "web", "--path=scaling[0].size")
    assert "scaling[0].size" in broker.page("/")

    broker.call("policy", "apply", "-", stdin=broker.call("fights", KIND, "web", "--winner=(unknown)"))
    cloud.change(size=8)
    project.apply()
    assert cloud.size() == 8


def test_a_label_that_someone_has_added_can_be_kept_by_an_exception(project, broker, cloud, configure):
    configure(pool(more='labels = { team = "shop" }'))
    project.apply()
    exception = f"{{kind: {KIND}, for: {{name: web}}, rules: [{{path: labels.cost, mode: onChange}}]}}"
    broker.call("policy", "apply", "-", stdin=exception)
    cloud.change(labels={"team": "shop", "cost": "42", "other": "x"})
    project.apply()
    assert cloud.get()["labels"] == {"team": "shop", "cost": "42"}
    assert not project.has_changes()


def test_blank_values_and_defaults_are_no_changes(project, broker, configure):
    add_rules(broker)
    configure(pool(more="note = null").replace("zone = var.zone", "") + pool("db", more='note = ""\n labels = {}'))
    project.apply()
    events = broker.json("history")
    for _ in range(2):
        assert "fieldwarden" not in project.apply()
    assert broker.json("history") == events


def test_a_failed_write_is_no_drift(project, broker, cloud, configure):
    configure(pool())
    project.apply()
    for _ in range(2):
        assert project.try_apply("-var=max=20", "-var=note=fail").returncode == 1
    project.apply()
    assert len(broker.json("history", KIND, "web")["events"]) == 1
    cloud.change(max=15)
    project.apply()
    assert "10 → 15" in broker.call("history", KIND, "web")


def test_an_import_and_a_move_are_no_changes(project, broker, cloud, grow):
    grow()
    project.plain("state", "rm", "old_pool.web")
    project.write(pool() + 'import {\n to = old_pool.web\n id = "web"\n}')
    assert "1 imported, 0 added, 0 changed" in project.apply()
    project.write(pool().replace('"web" {', '"site" {') + "moved {\n from = old_pool.web\n to = old_pool.site\n}")
    assert "0 added, 0 changed, 0 destroyed" in project.apply()
    assert cloud.size() == 7
    assert "zone" not in broker.call("history", KIND, "web")


def test_no_secret_reaches_an_export_a_log_or_the_page(project, broker, cloud, configure, tmp_path):
    secret = 'variable "secret" { sensitive = true }\nvariable "pin" { type = number }\n'
    both = 'note = var.secret\n password = "hunter-write-only"\n'
    old = "members = [var.secret]\n labels = { a = var.secret }\n pin = var.pin"
    configure(secret + pool(more=both + old) + pool("db", "new", both))
    project.set(secret="hunter-one", pin=73519024)
    shown = [project.apply()]
    rule = "rules: [{path: [note, pin, members, labels.a], mode: onChange}]"
    broker.call("policy", "apply", "-", stdin=f"kind: {KIND}\nextends: schema/{KIND}\n{rule}")
    shown.append(project.apply())
    project.set(secret="hunter-two", pin=73519025)
    shown += [project.plan("-out=saved"), project.apply("saved")]
    assert cloud.get()["note"] == "hunter-two"
    cloud.change(note="hunter-three")
    kept = project.apply()
    assert "note stays" in kept
    shown.append(kept[kept.index("Warning: fieldwarden") :])
    broker.hold("old_pool", "web")
    shown.append(project.wrapped("plan", "-var=secret=hunter-four").stderr)

    shown += [broker.call("export"), broker.dump(), broker.log.read_text(), broker.call("history", "-o", "json")]
    shown += [broker.page("/"), broker.page("/resource?" + urlencode({"kind": KIND, "name": "web"}))]
    assert "note" in shown[-1]
    for text in shown:
        for word in ["hunter-", "7351902", "the-providers-token"]:
            assert word not in text
            assert word.encode().hex() not in text


def test_the_drafted_policy_is_the_one_that_import_gives(project, broker, configure):
    configure(pool() + pool("db", "new"))
    project.apply()
    schemas = project.plain("providers", "schema", "-json")
    for name in ("old_pool", "new_pool"):
        imported = project.run(binary(), "policy", "import", "-", f"--kind={name}", stdin=schemas)
        drafted = broker.call("policy", "get", f"schema/terraform.{name}")
        assert imported.stdout == drafted.replace("schema/", "", 1), said(imported)
