"""Chromium, and a broker whose web page it opens."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.processes import free_port
from playwright.sync_api import Browser, Locator, Page, sync_playwright

import broker
from postgres import Postgres


@contextmanager
def chromium() -> Iterator[Browser]:
    program = shutil.which("chromium")
    if program is None:
        raise RuntimeError("Chromium is not installed; run .ci/install")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def serving(database: Postgres, *flags: str) -> Iterator[tuple[broker.Broker, str]]:
    """Gives the broker and its page's URL."""
    address = f"127.0.0.1:{free_port()}"
    with broker.running(database, "--ui-listen", address, *flags) as replica:
        yield replica, f"http://{address}"


@contextmanager
def tab(browser: Browser, url: str, **options: Any) -> Iterator[Page]:
    """Fails if a page asks another site for anything, or is stopped by its content security policy."""
    with browser.new_context(base_url=url, **options) as context:
        page, offences = context.new_page(), list[str]()
        page.on("request", lambda request: None if request.url.startswith(url) else offences.append(request.url))
        page.on("console", lambda line: offences.append(line.text) if "Security Policy" in line.text else None)
        yield page
        assert not offences


def section(page: Page, title: str) -> Locator:
    return page.locator("section", has=page.get_by_role("heading", name=title))


def photograph(page: Page, name: str) -> None:
    """Saves a picture if FIELDWARDEN_SCREENSHOTS names a folder."""
    if folder := os.environ.get("FIELDWARDEN_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)
