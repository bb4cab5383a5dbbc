"""The web page, in Chromium."""

import hashlib
import json
import re
import shlex
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest
from harness.processes import CommandError, eventually, run
from playwright.sync_api import expect

import agent
import browser
import grafana
import postgres
import widgets
from browser import photograph, section, tab
from widgets import Widget

MARKUP = '<script>alert(1)</script>&"#?'
PHONE = {"viewport": {"width": 360, "height": 740}}
FIGHT = {"kind": widgets.KIND, "name": "fighting"}
VIEWS = {
    "front": "/",
    "resource": f"/resource?{urlencode(FIGHT)}",
    "field": f"/field?{urlencode(FIGHT | {'path': 'size'})}",
    "search": "/?q=widget",
}
LOWEST_CONTRAST = """() => {
  const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (node) => {
    const colour = channels(getComputedStyle(node).backgroundColor);
    return colour[3] === 0 ? behind(node.parentElement) : colour;
  };
  const hasText = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
  return Math.min(...[...document.querySelectorAll("body *")].filter(hasText).map((node) => {
    const pair = [light(channels(getComputedStyle(node).color)), light(behind(node))];
    return Math.max(...pair) / Math.min(...pair);
  }));
}"""


@pytest.fixture(scope="module")
def site():
    with postgres.running() as database, browser.serving(database) as (replica, url):
        widgets.apply_policy(replica)
        widgets.one_in_each_condition(replica)
        Widget(replica, MARKUP, scope=MARKUP).block(manager=MARKUP)
        yield replica, url


def status_of(url, **headers):
    try:
        return urlopen(Request(url, headers=headers)).status
    except HTTPError as refusal:
        return refusal.code


def test_the_front_page_has_each_trouble_and_the_search_finds_a_resource(chromium, site):
    with tab(chromium, site[1]) as page:
        page.goto("/")
        troubles = {"Fights": "fighting", "Blocked managers": "blocked", "Holds": "on-call holds", "Pauses": "paused"}
        for title, text in troubles.items():
            expect(section(page, title)).to_contain_text(text)
        expect(section(page, "Stuck writes")).to_contain_text("none")
        page.get_by_role("searchbox").fill("WIDGET overrid")
        page.keyboard.press("Enter")
        expect(page.locator("main a")).to_have_text([re.compile("overridden")])


def test_a_real_fight_is_followed_by_keyboard_to_a_policy_that_applies(chromium, database, kubeconfig):
    with browser.serving(database) as (replica, url), agent.running(kubeconfig, replica) as watcher:
        watcher.fight(rounds=3)

        def is_seen():
            assert "argocd" in replica.call("fights")

        eventually(is_seen)
        with tab(chromium, url) as page:
            page.goto("/")
            page.get_by_role("button", name="Narrow").focus()
            for _ in range(2):
                page.keyboard.press("Tab")
            expect(page.locator(":focus")).to_have_text("data.size")
            expect(page.locator(":focus")).not_to_have_css("outline-style", "none")
            page.keyboard.press("Enter")
            expect(page.locator(".chart .tag")).to_have_text(sorted(agent.WRITERS))
            expect(section(page, "A fight")).to_contain_text("going on")
            remedy = page.locator("details", has_text="if helm should win")
            remedy.locator("summary").press("Enter")
            command = remedy.locator("pre.command").inner_text()
            assert command in replica.call("fights")
            printing, applying = (shlex.split(part)[1:] for part in command.split(" | "))
            assert "applied as revision 1" in replica.call(*applying, stdin=replica.call(*printing))


def test_a_resource_has_unmet_wishes_first_and_a_link_to_a_moment_keeps_showing_it(chromium, site):
    widget = Widget(site[0], "changing")
    widget.block()
    with tab(chromium, site[1]) as page:
        page.goto(f"/resource?kind={widgets.KIND}&name=changing")
        expect(page.locator("section").first).to_contain_text(re.compile("unmet wishes.*rival wants 2"))
        page.get_by_label("As it was at").fill("0s")
        page.keyboard.press("Enter")
        expect(page).to_have_url(re.compile(r"at=20\d\d-"))
        widget.call("release", "--as", "rival")
        page.reload()
        expect(section(page, "Fields")).to_contain_text("rival wants 2")
        page.get_by_role("link", name="Back to now").click()
        expect(section(page, "Fields")).not_to_contain_text("rival")


def test_markup_in_names_stays_text_and_their_links_work(chromium, site):
    with tab(chromium, site[1]) as page:
        page.goto("/")
        section(page, "Blocked managers").get_by_role("link", name=MARKUP).click()
        expect(page.locator("h1")).to_contain_text(MARKUP)
        section(page, "Fields").get_by_role("link", name="size").click()
        expect(page.locator(".events .tag", has_text=MARKUP).first).to_be_visible()
        assert page.locator("body script").count() == 0
        page.locator(".when a").first.click()
        expect(page.locator("h1")).to_contain_text(MARKUP)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("view", [*VIEWS, "event"])
def test_each_view_is_legible_fits_a_phone_and_allows_only_its_own_script(chromium, site, view, scheme):
    with tab(chromium, site[1], color_scheme=scheme, **PHONE) as page:
        answer = page.goto(VIEWS.get(view, VIEWS["field"]))
        if view == "event":
            answer = page.goto(page.locator(".when a").first.get_attribute("href"))
        photograph(page, f"{view}-{scheme}")
        assert answer.status == 200
        assert answer.headers["content-security-policy"].startswith(
            "default-src 'none'; style-src 'self'; script-src 'self';"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5
        assert all(tag.strip() for tag in page.locator(".tag").all_text_contents()), "colour alone says something"
        is_dark = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128")
        assert is_dark == (scheme == "dark")


def test_a_resource_of_5000_fields_is_drawn_a_branch_at_a_time(chromium, site, tmp_path):
    document = tmp_path / "wide.json"
    document.write_text(json.dumps({f"group{g}": {f"key{k}": k for k in range(500)} for g in range(10)}))
    Widget(site[0], "wide").call("propose", "--as", "owner", "--desired", str(document), "--live", str(document))
    with tab(chromium, site[1]) as page:
        page.goto(f"/resource?kind={widgets.KIND}&name=wide")
        expect(page.locator(".tree > li")).to_have_count(10)
        page.get_by_role("link", name="group7", exact=True).click()
        seen = []
        for _ in range(2):
            expect(page.locator(".tree > li")).to_have_count(200)
            seen += page.locator(".tree a").all_text_contents()
            page.get_by_role("link", name="The next of").click()
        expect(page.locator(".tree > li")).to_have_count(100)
        assert sorted(seen + page.locator(".tree a").all_text_contents()) == sorted(f"key{k}" for k in range(500))


def test_a_long_history_comes_in_pages(chromium, site):
    Widget(site[0], "long").fight(reverts=25)
    with tab(chromium, site[1]) as page:
        page.goto(f"/field?kind={widgets.KIND}&name=long&path=size")
        expect(page.locator(".events")).to_contain_text("1 → 26")
        assert page.locator(".events li").count() <= 60
        page.get_by_role("link", name="Earlier events").click()
        expect(page.locator(".change").last).to_have_text("1 → 2")
        expect(page.get_by_role("link", name="Earlier events")).to_have_count(0)


def test_the_dashboards_link_leads_to_the_field(site):
    overrides = grafana.panels("resource-history")["Most contested fields"]["fieldConfig"]["overrides"]
    link = overrides[1]["properties"][0]["value"][0]["url"].replace("${page:raw}", site[1])
    row = FIGHT | {"exact_scope": "", "path": "size"}
    url = re.sub(r"\$\{__data\.fields\.(\w+):percentencode\}", lambda column: row[column[1]], link)
    assert "stubborn" in urlopen(url).read().decode()


def test_without_an_access_file_it_is_for_loopback_alone(site, database):
    assert [status_of(site[1], Host=host) for host in ("localhost:1", "[::1]", "localhost.example.org")] == [
        200,
        200,
        421,
    ]
    flags = ["--database-url", database.url(), "--listen", "127.0.0.1:0", "--ui-listen", "0.0.0.0:0", "--insecure"]
    with pytest.raises(CommandError, match="--access-file"):
        run([site[0].command()[0], "serve", *flags])


def test_with_an_access_file_it_needs_a_token_and_shows_what_that_may_read(chromium, database, tmp_path):
    token = "t" * 40
    access = {
        "tokens": [{"name": "team", "sha256": hashlib.sha256(token.encode()).hexdigest()}],
        "grants": [{"callers": ["token:team"], "allow": ["read"], "scopes": ["ours"]}],
    }
    (tmp_path / "access.yaml").write_text(json.dumps(access))
    with browser.serving(database) as (replica, _):
        widgets.apply_policy(replica)
        for scope in ("ours", "theirs"):
            Widget(replica, f"of-{scope}", scope=scope).fight()
        replica.call("pause", "--scope=theirs", "--because=theirs")
        theirs = json.loads(replica.call("history", "--scope=theirs", "--type=confirmation", "-o", "json"))["events"][0]
    with browser.serving(database, "--access-file", str(tmp_path / "access.yaml")) as (_, url):
        assert [status_of(url + view) for view in VIEWS.values()] == [401] * len(VIEWS)
        assert [status_of(url, Authorization=f"Bearer {given}") for given in (token, "wrong")] == [200, 401]
        with tab(chromium, url, http_credentials={"username": "anyone", "password": token}) as page:
            for view in ("/", "/?q=of-"):
                page.goto(view)
                expect(page.locator("main")).to_contain_text("of-ours")
                expect(page.locator("main")).not_to_contain_text("theirs")
            for view in ("resource", "field"):
                assert page.goto(f"/{view}?kind={widgets.KIND}&name=of-theirs&scope=theirs&path=size").status == 403
            assert page.goto(f"/event?{urlencode({'at': theirs['time'], 'id': theirs['id']})}").status == 404
