import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import chromium_path, dashboard

WAIT_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    path = chromium_path()
    expect.set_options(timeout=WAIT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory):
    with dashboard(tmp_path_factory.mktemp("dashboard")) as (url, _):
        yield url


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 900}) as context:
        context.set_default_timeout(WAIT_MS)
        yield context.new_page()
