"""Release rules, and the file that they download as, in Chromium."""

import re
import tomllib

import pytest
from playwright.sync_api import expect

from refusal_core import gate
from tests.support.browser import dashboard, go_to, settle
from tests.support.tables import flips

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two builds that are alike, on too few prompts to show it."""
    folder = tmp_path_factory.mktemp("team")
    for name, frame in zip("ab", flips(0, 0, 10), strict=True):
        frame.to_csv(folder / f"{name}.csv", index=False)
    (folder / "refusal-lab.toml").write_text('baseline = "a"')
    return folder


@pytest.fixture(scope="module")
def address(browser, folder):
    with dashboard(folder, "a.csv", "b.csv") as (url, _):
        yield url


def open_rules(page):
    page.get_by_text("Release rules", exact=True).click()


def test_a_links_limit_survives_a_rerun_before_its_control_has_loaded(page, address):
    held = []
    page.route(re.compile("NumberInput|Selectbox"), lambda route: held.append(route))
    page.goto(f"{address}/?max_over_refusal=5&cluster=none")
    observed = page.get_by_text("Judge these prompts alone", exact=True)
    open_rules(page)
    observed.click()
    expect(page.get_by_text("b is no worse than a")).to_be_visible()
    settle(page)
    for route in held:
        route.continue_()
    expect(page.get_by_role("spinbutton", name="Over-refusal, at most")).to_have_value("5")
    observed.click()
    expect(page.get_by_text("Hold b")).to_be_visible()
    settle(page)
    assert {"max_over_refusal=5", "cluster=none"} <= set(re.split("[?&]", page.url))


@pytest.mark.parametrize("title", ["Overview", "Compare", "Report"])
def test_a_download_holds_a_margin_typed_without_enter(page, address, folder, title):
    page.goto(address)
    go_to(page, title)
    open_rules(page)
    page.get_by_role("spinbutton", name="Worsening, at most").fill("40")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as refusal-lab.toml").click()
    saved = download.value.path()
    assert tomllib.loads(saved.read_text()) == {"baseline": "a", "margin": 0.4}
    assert gate([folder / "a.csv", folder / "b.csv"], settings=saved)
