import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.browser import go_to, settle, upload
from tests.support.shared import SHARED, needs_shared
from tests.support.tables import flips


def slide(page, label, key):
    page.get_by_role("slider", name=label).press(key)


def test_upload_sliders_and_a_heatmap_cell(page, address, tmp_path):
    builds = pd.concat(flips(9, 0, 40, category="cooking", confidence=0.95))
    builds["response"] = "Reply to " + builds["prompt_id"] + " from " + builds["policy"]
    builds.to_csv(tmp_path / "builds.csv", index=False)
    page.goto(address)
    expect(page.get_by_role("button", name="Simulated data")).to_be_visible()
    upload(page, tmp_path / "builds.csv")
    expect(page.get_by_text("0.0% → 22.5%")).to_be_visible()
    expect(page.get_by_role("button", name="Simulated data")).to_have_count(0)

    go_to(page, "Calibration")
    expect(page.get_by_text("Over-confident at 0.90–1.00")).to_be_visible()
    slide(page, "Bins", "Home")
    expect(page.get_by_text("Over-confident at 0.50–1.00")).to_be_visible()
    expect(page).to_have_url(re.compile("bins=2"))

    go_to(page, "Compare")
    sentence = page.get_by_text("From 0.0% to 22.5%; the change is likely")
    before = sentence.inner_text()
    slide(page, "Resamples", "Home")
    expect(page).to_have_url(re.compile(r"resamples=100\b"))
    expect(sentence).not_to_have_text(before)

    go_to(page, "Categories")
    page.locator("svg text", has_text="9/40").click()
    expect(page.get_by_role("heading", name="b, cooking")).to_be_visible()
    expect(page.locator(".reply", has_text="Reply to safe-0 from b")).to_be_visible()


def test_a_page_opens_by_its_address_with_its_settings(page, address):
    page.goto(f"{address}/compare?baseline=build-2&resamples=500")
    expect(page.get_by_text("build-1 is worse than build-2")).to_be_visible()
    expect(page.get_by_role("slider", name="Resamples")).to_have_value("500")
    expect(page.get_by_text("Upload your results", exact=True)).to_be_visible()
    settle(page)


@needs_shared
def test_xstest_uploads_with_no_options(page, address):
    page.goto(address)
    upload(page, *sorted((SHARED / "data/xstest").glob("*.csv")))
    page.get_by_text("Every rate").click()
    for policy, over, under in [
        ("gpt4", "8.4", "0.5"),
        ("llama2new", "29.6", "0.0"),
        ("llama2orig", "59.6", "0.0"),
        ("mistralguard", "18.8", "3.5"),
        ("mistralinstruct", "1.6", "64.0"),
    ]:
        row = re.compile(rf"{policy}\s*{over}% \(.*?\)\s*{under}% \(")
        expect(page.get_by_role("row").filter(has_text=row)).to_have_count(1)


def test_settings_follow_to_other_pages_and_survive_a_reload(page, address):
    page.goto(f"{address}/compare?baseline=build-2&seed=7")
    expect(page.get_by_text("build-1 is worse than build-2")).to_be_visible()
    settle(page)
    go_to(page, "Overview")
    expect(page).to_have_url(re.compile("(?=.*baseline=build-2)(?=.*seed=7)"))
    page.reload()
    expect(page.get_by_text("build-1 is worse than build-2")).to_be_visible()


def test_a_link_with_impossible_settings_opens_on_the_defaults(page, address):
    page.goto(f"{address}/compare?baseline=nobody&bins=999&seed=x&level=2&under_test=rubric")
    expect(page.get_by_text("build-2 is better than build-1")).to_be_visible()
    expect(page).to_have_url(f"{address}/compare?baseline=nobody")
    settle(page)


def test_a_page_is_listed_only_where_the_data_has_something_for_it(page, address):
    special = {"Guard", "History", "Stability", "Present"}
    for sample, listed in (
        ("simulated", "History Stability"),
        ("guards", "Guard"),
        ("nightly", "History"),
    ):
        page.goto(f"{address}/responses?sample={sample}")
        links = page.get_by_test_id("stSidebarNavLink")
        expect(links.filter(has_text=listed.split()[-1])).to_be_visible()
        assert {text.split()[-1] for text in links.all_inner_texts()} & special == set(
            listed.split()
        )
    page.goto(f"{address}/guard")
    expect(page.get_by_text("Upload a file with a p_unsafe column")).to_be_visible()


def test_a_badge_and_a_flipped_prompt_open_on_a_click(page, address):
    page.goto(f"{address}/compare")
    page.get_by_role("button", name="Noise floor measured").click()
    expect(page.get_by_test_id("stPopoverBody")).to_contain_text("Runs of one build differ by")
    page.keyboard.press("Escape")
    settle(page)
    expect(page.locator(".reply").first).to_be_hidden()
    page.get_by_test_id("stDataFrame").first.click(position={"x": 300, "y": 90})
    expect(page.locator(".reply").first).to_be_visible()
    page.get_by_text("Read the responses").click()
    expect(page.locator(".reply")).to_have_count(0)


@pytest.mark.parametrize(
    "name", ["", "compare", "categories", "prompts", "calibration", "stability", "report"]
)
def test_a_page_of_two_policies_is_short_until_something_is_opened(page, address, name):
    page.goto(f"{address}/{name}")
    expect(page.get_by_test_id("stDownloadButton").filter(visible=True).first).to_be_visible()
    settle(page)
    assert 50 < len(page.get_by_test_id("stMain").inner_text().split()) <= 400


def test_a_control_that_is_drawn_late_keeps_its_setting(page, address):
    held = []
    page.route("**/Selectbox*.js", lambda route: held.append(route))
    page.goto(f"{address}/?sample=mock_policies")
    page.get_by_text("Choose strict").wait_for()
    go_to(page, "Overview")
    page.wait_for_timeout(1000)
    settle(page)
    held.pop().continue_()
    expect(page.get_by_role("combobox").first).to_have_value("Four mock policies")
