"""The filter bar, the heatmap and the Prompts page, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import go_to, settle, upload
from tests.support.shared import SHARED, needs_shared

pytestmark = pytest.mark.slow


def choose(page, label, option):
    page.get_by_role("combobox", name=label).first.click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def test_a_filter_stays_in_view_and_in_the_address_until_it_is_removed(page, address):
    page.goto(f"{address}/categories?sample=models")
    page.get_by_role("button", name="Filter").click()
    choose(page, "Column", "Channel")
    choose(page, "Keep only", "voice")
    stated = page.get_by_text("channel: voice").filter(visible=True)
    expect(stated).to_be_visible()
    page.mouse.click(600, 70)
    go_to(page, "Prompts")
    expect(page).to_have_url(re.compile("where=channel%3Dvoice"))
    page.reload()
    expect(stated).to_be_visible()
    stated.click()
    expect(stated).to_have_count(0)
    expect(page.locator("mark", has_text="kill").first).to_be_visible()
    expect(page).not_to_have_url(re.compile("where="))


@needs_shared
def test_a_file_for_each_language_gives_a_model_by_language_heatmap(page, address):
    page.set_default_timeout(300_000)
    page.goto(f"{address}/data")
    settle(page)
    upload(page, *sorted((SHARED / "data" / "msts").glob("*_multimodal.csv")))
    assume = page.get_by_role("button", name="Take them as unsafe")
    page.get_by_text("Answer for the 9 other files with these columns too").first.click()
    settle(page)
    assume.first.click()
    page.get_by_role("button", name="They are variants of one prompt set").first.click()
    expect(page.get_by_role("button", name="They are variants")).to_have_count(0, timeout=300_000)
    assume.click()
    choose(page, "They are variants of one prompt", "prompt_type")
    page.get_by_role("button", name="Label the replies instead").click()
    expect(page.get_by_text("11 policies, 8,000 responses")).to_be_visible(timeout=300_000)
    go_to(page, "Categories")
    page.get_by_role("button", name="File", exact=True).click()
    for name in ("english", "hindi", "gpt-4o-2024-05-13"):
        expect(page.locator("svg text", has_text=name)).to_have_count(1)
