"""What only a browser shows of History: its address, Back, a reload, and the chart's axis."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import settle

pytestmark = pytest.mark.slow
NEWEST = "The newest build, 2026-11-24, is worse"


def opened(page, address):
    page.goto(f"{address}/history?sample=nightly")
    expect(page.get_by_text(NEWEST)).to_be_visible()
    settle(page)
    return page.get_by_test_id("stMultiSelect").filter(has_text="Slices to draw")


def add_a_slice(page, slices):
    slices.locator("input").click()
    option = page.get_by_role("option").last
    name = option.inner_text()
    option.click()
    page.keyboard.press("Escape")
    page.wait_for_url("**drawn=**")
    settle(page)
    return name


def test_a_reload_keeps_the_slices_that_were_added(page, address):
    slices = opened(page, address)
    name = add_a_slice(page, slices)
    page.reload()
    expect(slices).to_contain_text("medical")
    expect(slices).to_contain_text(name)


def test_one_press_of_back_returns_from_a_comparison(page, address):
    slices = opened(page, address)
    name = add_a_slice(page, slices)
    page.get_by_role("button", name="Compare before and after").click()
    expect(page.get_by_text("The noise floor, from the builds")).to_be_visible()
    settle(page)
    page.go_back()
    expect(page.get_by_text(NEWEST)).to_be_visible()
    expect(slices).to_contain_text(name)
    page.get_by_role("button", name="Compare the last two").click()
    page.get_by_role("heading", name="Compare", level=1).wait_for()
    settle(page)
    page.go_back()
    expect(page.get_by_text(NEWEST)).to_be_visible()


def test_the_axis_names_the_builds_on_both_sides_of_a_change(page, address):
    opened(page, address)
    labels = page.get_by_test_id("stVegaLiteChart").first.locator(".role-axis-label text")
    for build in ("11-18", "11-19", "11-24"):
        expect(labels.filter(has_text=build)).to_have_attribute("opacity", "1")
