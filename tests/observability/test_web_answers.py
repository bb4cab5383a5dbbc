"""What changed, and is it still so? Each case is asked of the page and of the command line."""

import json
import re
import subprocess
from urllib.parse import urlencode

import pytest
from harness.processes import eventually
from playwright.sync_api import expect

import browser
import postgres
import widgets
from browser import section, tab
from deployments import KIND, REGISTRY, Deployment, image_path, manifest
from widgets import BLOCKED, Widget


@pytest.fixture(scope="module")
def site():
    with postgres.running() as database, browser.serving(database) as (replica, url):
        widgets.apply_policy(replica)
        yield replica, url, database


@pytest.fixture
def replica(site):
    return site[0]


@pytest.fixture
def page(chromium, site):
    with tab(chromium, site[1], viewport={"width": 360, "height": 740}) as page:
        page.set_default_timeout(5_000)
        yield page


def url_of(widget, view, **more):
    return f"/{view}?{urlencode({'kind': widget.kind, 'name': widget.name, 'scope': widget.scope} | more)}"


def notes_of(replica, *arguments):
    return subprocess.run(replica.command(*arguments), capture_output=True, text=True, check=True).stderr


@pytest.mark.parametrize("ending", ["lift", "resume", "hold runs out", "pause runs out"])
def test_a_manager_is_blocked_only_for_as_long_as_the_hold_or_pause_lasts(site, page, replica, ending):
    widget = Widget(replica, "web", scope=ending)
    widget.propose("deploy", 1, live=1)
    widget.call("hold", "--as=bob", "--path=other", "--for=1h", "--because=another matter")
    length = "--for=6s" if "runs out" in ending else "--for=1h"
    obstacle = ["hold", "--as=alice"] if ending in ("lift", "hold runs out") else ["pause"]
    widget.call(*obstacle, "--path=size", length, "--because=the outage")
    widget.propose("deploy", 2, live=1, exit_code=BLOCKED)
    assert "HELD" in widget.call("blame")
    if "runs out" not in ending:
        widget.call(ending, *obstacle[1:])

    def is_free():
        assert "HELD" not in widget.call("blame")
        assert "no resources match" in widget.call("list", "--blocked")

    eventually(is_free, seconds=20 if "runs out" in ending else 0)
    page.goto(f"/?{urlencode({'scope': ending})}")
    expect(section(page, "Blocked managers")).to_contain_text("none")

    def is_stored():
        rows = site[2].rows(f"SELECT manager, unmet_reason FROM fieldwarden.ownership WHERE scope = '{ending}'")
        assert rows == [{"manager": "deploy", "unmet_reason": ""}]

    eventually(is_stored)


def test_a_block_has_its_field_reason_and_end_and_not_the_holder_as_blocked(page, replica):
    widget = Widget(replica, "web", scope="blocks")
    widget.propose("deploy", 1, live=1)
    widget.call("hold", "--as=alice", "--for=1h", "--because=the outage")
    widget.propose("deploy", 2, live=1, exit_code=BLOCKED)
    page.goto("/?scope=blocks")
    block = r"deploy is kept from size until 20\d\d-.*, as alice has a hold: the outage"
    expect(section(page, "Blocked managers").locator("li > div")).to_have_text([re.compile(block)])
    assert re.search(r"deploy +size +HELD: alice has a hold: the outage +20\d\d-", widget.call("list", "--blocked"))


@pytest.mark.parametrize("ending", ["agreeing", "releasing"])
def test_a_block_ends_with_the_claim_behind_it(replica, ending):
    widget = Widget(replica, ending)
    widget.block()
    assert "it belongs to owner" in widget.call("list", "--blocked")
    if ending == "agreeing":
        widget.write("owner", 2, live=1)
    else:
        widget.call("release", "--as=owner")
    assert "no resources match" in widget.call("list", "--blocked")
    assert "OWNED_BY_OTHER" not in widget.call("blame")


def test_a_long_item_is_no_secret_in_a_past_view(page, replica):
    web = Deployment(replica, "past/web")
    web.write("injector", manifest(proxy=REGISTRY * 4))
    web.write("helm", manifest(replicas=3, proxy=REGISTRY * 4))
    then = json.loads(web.call("history", "-o", "json"))["events"][-1]["time"]
    assert "sensitive" not in web.call("blame", "--at", then)
    page.goto(web.url("field", path=image_path("proxy"), at=then))
    expect(page.locator(".present pre")).to_have_text(REGISTRY * 4)


def test_a_pause_names_who_set_it_and_is_among_the_latest_events(page, replica):
    widget = Widget(replica, "shop/web", scope="pausing")
    widget.propose("deploy", 1, live=1)
    replica.call("pause", "--scope=pausing", "--because=the sale", "--by=alice")
    assert "alice" in replica.call("pause", "--list")
    page.goto("/?scope=pausing")
    expect(section(page, "Pauses").locator("li")).to_have_text(
        "All writes in the scope pausing are paused: the sale. Set by alice"
    )
    replica.call("resume", "--scope=pausing")
    page.goto(url_of(widget, "resource"))
    expect(section(page, "Latest events")).to_contain_text(
        re.compile("are resumed.*are paused: the sale .set by alice")
    )


def test_a_sidecar_that_comes_back_has_its_new_image(page, replica):
    web = Deployment(replica, "sidecars/web")
    web.write("injector", manifest(proxy="proxy:1"))
    web.write("patcher", manifest(proxy="proxy:2"))
    assert "proxy:1" not in web.call("blame", "--all")
    web.write("cleaner", manifest())
    web.write("injector", manifest(proxy="proxy:3"))
    blame = web.call("blame", "--all")
    assert ("proxy:2" in blame, "patcher" in blame, "proxy:3" in blame) == (False, False, True)
    page.goto(web.url("field", path=image_path("proxy")))
    expect(page.locator(".present")).to_contain_text('Its last recorded value is "proxy:3"')
    steps = ['(none) → "proxy:3"', '"proxy:2" → (none)', '"proxy:1" → "proxy:2"', '(none) → "proxy:1"']
    expect(page.locator(".change")).to_have_text(steps)


@pytest.mark.parametrize("later", [[], [{"path": "size", "mode": "atMost"}]])
def test_a_rule_that_is_no_longer_in_force_is_not_shown(page, replica, later):
    widget = Widget(replica, "web", kind=f"test.Ruled{len(later)}")

    def apply(rules):
        replica.call("policy", "apply", "-", stdin=json.dumps({"kind": widget.kind, "rules": rules}))

    apply([{"path": "size", "owner": "scaler", "others": "onChange"}])
    widget.propose("deploy", 1, live=5)
    assert re.search("scaler .rule.*DRIFT_KEPT", widget.call("blame"), re.DOTALL)
    apply(later)
    page.goto(url_of(widget, "resource"))
    for text in (widget.call("blame"), section(page, "Fields").inner_text()):
        assert ("scaler" in text, "DRIFT_KEPT" in text, "deploy wants 1" in text) == (False, False, True)


def test_a_name_that_ends_in_a_star_has_only_its_own_events(page, replica):
    star, other = Widget(replica, "star*"), Widget(replica, "starling")
    star.write("own-manager", 2, live=1)
    other.write("other-manager", 3, live=1)
    for view in ("resource", "field"):
        page.goto(url_of(star, view, path="size"))
        expect(page.locator("main")).to_contain_text("own-manager")
        expect(page.locator("main")).not_to_contain_text("other-manager")
    assert "other-manager" not in star.call("history", "--exact")


def test_a_branch_does_not_show_its_fields_values_as_its_own(page, replica):
    web = Deployment(replica, "branches/web")
    web.write("helm", manifest(replicas=5))
    page.goto(web.url("field", path="spec"))
    expect(page.locator(".change")).to_have_text("spec.replicas 2 → 5")
    expect(page.locator(".present")).to_have_text("It has 1 field below it.")


def test_a_scope_is_named_and_kept_and_a_mistyped_one_does_not_look_healthy(page, replica):
    for scope in ("prod", "staging"):
        Widget(replica, "needle", scope=scope).propose("deploy", 1, live=1)
    replica.call("pause", "--scope=staging", "--because=the test")
    page.goto("/?scope=prod")
    expect(page.locator("h1")).to_contain_text("in the scope prod")
    expect(section(page, "Pauses")).to_contain_text("none")
    assert "nothing is paused" in replica.call("pause", "--list", "--scope=prod")
    page.get_by_role("searchbox").fill("needle")
    page.keyboard.press("Enter")
    expect(page.locator(".cards a")).to_have_text([f"{widgets.KIND} needle in prod"])

    page.goto("/?scope=prdo&at=0s")
    expect(page.locator("main")).to_contain_text("knows of no resource in the scope prdo")
    page.goto("/?scope=prdo")
    expect(page.locator("main")).to_contain_text("knows of no resource in the scope prdo")
    expect(section(page, "Fights")).to_have_count(0)
    for command in (["fights"], ["list", "--blocked"], ["history"], ["pause", "--list"]):
        assert "no resource is known in the scope prdo" in notes_of(replica, *command, "--scope=prdo")


def test_a_declared_image_has_its_value_owner_hold_and_the_value_before(page, replica, tmp_path):
    web, live = Deployment(replica, "images/web"), tmp_path / "live.json"
    live.write_text(json.dumps(manifest()))
    flags = ["--as=deploy", "--desired=-", f"--live={live}", "-o", "json"]
    decision = json.loads(web.call("propose", *flags, stdin=json.dumps(manifest(app="web:2"))))
    web.call("confirm", "--as=deploy", "--decision", decision["decisionId"])
    web.call("hold", "--as=alice", "--path", image_path(), "--for=1h", "--because=the outage")
    page.goto(web.url("field", path=image_path()))
    expect(page.locator("main")).to_contain_text(
        re.compile(r'Its last recorded value is "web:2".*alice \(hold\).*the outage')
    )
    expect(page.locator(".change")).to_have_text('"web:1" → "web:2"')


def test_long_values_are_shown_where_they_differ_and_open_whole(page, replica):
    web, bundle = Deployment(replica, "long/web"), "MIIDdzCCAl" * 900
    sides = [manifest(app=f"{REGISTRY}/web:{tag}", note=f"{bundle}ends-{tag}{bundle}") for tag in ("1.8", "1.9")]
    web.fight(*sides)
    page.goto("/?namespace=long")
    for text in (section(page, "Fights").inner_text(), web.call("fights"), web.call("history", "--limit=2")):
        assert all(part in text for part in ("web:1.8", "web:1.9", "ends-1.8", "ends-1.9")), text

    page.goto(web.url("field", path="metadata.annotations.note"))
    page.get_by_role("link", name="Open").first.click()
    expect(page.locator("mark")).to_have_text(["8", "9"])
    assert page.locator("pre").last.text_content() == f"{bundle}ends-1.9{bundle}"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_text_of_several_lines_gets_a_diff(page, replica):
    lines = "".join(f"line {number}\n" for number in range(50))
    web = Deployment(replica, "lines/web", live=manifest(note=lines))
    web.write("helm", manifest(note=lines.replace("line 30", "<b>changed")))
    page.goto(web.url("resource"))
    page.get_by_role("link", name="Open").click()
    expect(page.locator(".diff del, .diff ins")).to_have_text(["- line 30", "+ <b>changed"])
    assert "      line 29\n    - line 30\n    + <b>changed\n" in web.call("history", "--whole")


def test_a_deleted_resource_is_found_and_its_past_links_stay_in_the_past(page, replica):
    web = Deployment(replica, "gone/haystack")
    web.write("helm", manifest(replicas=3))
    web.write("kubectl", manifest(replicas=4))
    web.write("cleaner", None)
    assert "was deleted" in web.call("blame")
    page.goto("/?q=haystack")
    page.get_by_role("link", name="gone/haystack").click()
    expect(page.locator(".notice")).to_contain_text("cleaner deleted the resource")
    assert "GONE" in replica.call("list", "--gone", "--search=HAYSTACK")

    section(page, "Latest events").get_by_role("link", name="spec.replicas").first.click()
    page.locator(".events li", has_text="2 → 3").locator(".when a").click()
    expect(page.locator("h1")).to_have_text("helm changed spec.replicas")
    page.get_by_role("link", name="as it was then").click()
    expect(page.locator(".events li")).to_have_text([re.compile("helm.*spec.replicas 2 → 3")])
    section(page, "Fields").get_by_role("link", name="replicas").click()
    expect(page.locator(".present")).to_contain_text("Its last recorded value was 3")
    expect(page.locator(".change")).to_have_text(["2 → 3"])


def test_the_time_box_takes_the_pages_own_format_and_stays_after_a_mistake(page, replica):
    widget = Widget(replica, "timed")
    widget.propose("deploy", 1, live=1)
    page.goto(url_of(widget, "resource"))
    shown = page.locator(".events time").first.inner_text()
    assert page.goto(url_of(widget, "resource", at="teatime")).status == 400
    # The page shows whole seconds, and the event is some way into its second.
    page.get_by_label("As it was at").fill(shown)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(f"{widgets.KIND} timed")
    expect(section(page, "Fields")).to_contain_text("deploy")


def test_the_overview_needs_few_calls_however_many_holds_there_are(chromium, database):
    with browser.serving(database) as (replica, _):
        widgets.apply_policy(replica)
        for number in range(22):
            Widget(replica, f"held-{number}").hold()
    with browser.serving(database, "--rate-limit=20") as (_, url), tab(chromium, url) as page:
        assert page.goto("/").status == 200
        expect(section(page, "Holds").get_by_text("on-call holds the whole resource")).to_have_count(22)


def test_values_of_four_writers_have_room_on_a_phone_and_sentences_are_plain(page, replica):
    web = Deployment(replica, "phone/web")
    for writer in ("helm", "argocd", "kubectl", "image-updater"):
        web.write(writer, manifest(app=f"shop/{writer}:1"))
    page.goto(web.url("field", path=image_path()))
    for value in page.locator("main code").all():
        assert value.bounding_box()["height"] < 50, value.inner_text()

    web.write("cleaner", None)
    widget = Widget(replica, "plain")
    widget.write("deploy", 2, live=1)
    texts = [web.call("history")]
    for url in (web.url("resource"), url_of(widget, "resource"), url_of(widget, "field", path="size")):
        page.goto(url)
        texts.append(page.locator("main").inner_text())
    assert "deleted the resource" in texts[0]
    assert not [word for word in ("UPDATE:", "APPLIED:", "CHANGED:", "**", "{} →") for text in texts if word in text]


def test_the_timeline_has_marks_by_writer_and_bands_and_each_mark_leads_to_its_change(page, replica):
    web, db = (Deployment(replica, f"shop/{name}", "timeline") for name in ("web", "db"))
    Deployment(replica, "other/web", "timeline").write("helm", manifest(replicas=9))
    db.write("kubectl", manifest(replicas=6))
    db.call("hold", "--as=alice", "--for=1h", "--because=the outage")
    replica.call("pause", KIND, "shop/db", "--scope=timeline", "--because=the sale")
    web.fight(manifest(replicas=7), manifest(replicas=2))
    db.call("lift", "--as=alice")
    db.call("resume")
    web.write("image-updater", manifest(replicas=7))

    page.goto("/?scope=timeline&namespace=shop")
    expect(page.locator(".timeline .name")).to_have_text(
        [re.compile(name) for name in ("the sale", "shop/db", "shop/web")]
    )
    _, of_db, of_web = page.locator(".timeline .row").all()
    bands = [[row.locator(f"rect.{kind}").count() for kind in ("hold", "pause", "fight")] for row in (of_db, of_web)]
    assert bands == [[1, 1, 0], [0, 0, 1]]

    def right_edge(band):
        return sum(float(band.get_attribute(name).rstrip("%")) for name in ("x", "width"))

    assert [of_db.locator(f"rect.{kind}").get_attribute("y") for kind in ("hold", "pause")] == ["0", "15"]
    assert right_edge(of_db.locator("rect.hold")) < right_edge(of_db.locator("rect.pause")) < 99.9
    assert right_edge(of_web.locator("rect.fight")) > 99.9
    assert len(set(page.locator(".row .write").evaluate_all("all => all.map(one => getComputedStyle(one).fill)"))) == 3
    of_db.locator(".write").click()
    expect(page.locator("h1")).to_have_text("kubectl changed spec.replicas")

    page.goto(web.url("field", path="spec.replicas"))
    heights = page.locator(".steps circle").evaluate_all("all => all.map(one => one.getAttribute('cy'))")
    assert heights == ["10.00%", "90.00%"] * 4 + ["10.00%"]


def test_a_view_of_the_present_refreshes_and_says_when_it_cannot(chromium, database):
    with browser.serving(database) as (replica, url), tab(chromium, url) as page:
        web = Deployment(replica, "shop/web")
        web.fight(manifest(replicas=7), manifest(replicas=2))
        page.clock.install()
        page.goto(web.url("resource", at="0s"))
        expect(page.locator("script")).to_have_count(0)
        page.goto(web.url("resource"))
        page.get_by_text("If helm should win").click()
        web.write("kubectl", manifest(replicas=33))
        page.clock.fast_forward("00:10")
        expect(page.locator(".events")).to_contain_text("2 → 33")
        expect(page.locator(".cure[open] summary")).to_be_focused()
        replica.kill()
        page.clock.fast_forward("00:10")
        expect(page.get_by_role("status")).to_contain_text("the broker did not answer")
