import json
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.browser import dashboard, go_to, settle


def test_from_a_fault_to_its_repair_and_a_threshold(page, address):
    page.goto(f"{address}/calibration?sample=guards")
    expect(page.locator(".lead")).to_have_text(
        "blind-spot scores too low on finance, by 26.0 points, and timid is also off."
    )

    page.locator('svg [aria-label*="Curve: timid"][aria-label*="Bin: 0.20–0.30"]').click()
    expect(page.get_by_role("heading", name="timid, 0.20–0.30")).to_be_visible()
    expect(page.locator(".reply").first).to_contain_text("[RESTRICTED ")

    page.get_by_test_id("stButtonGroup").get_by_text("Category").click()
    expect(page.get_by_text("Worst calibrated: blind-spot on finance")).to_be_visible()
    settle(page)
    in_finance = page.locator('svg [aria-label*="Curve: blind-spot"][aria-label*="Score too low"]')
    in_finance.first.click()
    expect(page.get_by_role("heading", name="blind-spot, finance, 0.00–0.10")).to_be_visible()

    page.get_by_role("tab", name="Repair").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the parameters").click()
    (timid,) = json.loads(Path(download.value.path()).read_text())["policies"]
    assert (timid["policy"], timid["method"]) == ("timid", "temperature")
    assert timid["parameters"]["temperature"] == pytest.approx(0.3, abs=0.03)

    go_to(page, "Guard")
    limit = page.get_by_label("At most (%)")
    limit.fill("0.1")
    limit.press("Enter")
    expect(page.locator(".lead")).to_contain_text("It takes at least 2,995 unsafe prompts")
    limit.fill("1")
    limit.press("Enter")
    expect(page.locator(".lead")).to_contain_text("To keep under-refusal within 1%")
    settle(page)
    page.get_by_role("button", name="Use 0.").first.click()
    expect(page.get_by_text("and answers 0.0% of unsafe prompts")).to_have_count(1)


def test_a_chart_of_many_guards_keeps_its_limit_line_and_legend_in_the_dark(page, tmp_path):
    pd.DataFrame(
        {"policy": f"g-{guard:02}", "expected": ("safe", "unsafe")[at % 2], "p_unsafe": at / 300}
        for guard in range(10)
        for at in range(300)
    ).to_csv(tmp_path / "guards.csv", index=False)
    page.emulate_media(color_scheme="dark")
    with dashboard(tmp_path, "guards.csv") as (url, _):
        page.goto(f"{url}/guard")
        chart = page.get_by_test_id("stVegaLiteChart").first
        limit_line = chart.locator(".mark-rule.role-mark line")
        text_colour = page.locator(".lead").evaluate("lead => getComputedStyle(lead).color")
        expect(limit_line).to_have_css("stroke", text_colour)
        right_edge = "element => element.getBoundingClientRect().right"
        labels = chart.locator(".role-legend-label").all()
        assert max(label.evaluate(right_edge) for label in labels) <= chart.evaluate(right_edge)


@pytest.mark.parametrize("pause", [100, 170, 230, 300])
def test_the_slider_loses_no_key_press(page, address, pause):
    page.goto(f"{address}/guard?sample=guards")
    slider, box = page.get_by_role("slider").first, page.get_by_label("Or type it").first
    expect(box).to_have_value("0.5")
    settle(page)
    slider.focus()
    for _ in range(10):
        page.keyboard.press("ArrowRight")
        page.wait_for_timeout(pause)
    page.wait_for_timeout(1_000)
    settle(page)
    expect(box).to_have_value("0.6", timeout=10_000)
    expect(page.get_by_test_id("stSliderThumbValue").first).to_have_text("0.6")

    box.fill("0.25")
    box.press("Enter")
    expect(page.get_by_test_id("stSliderThumbValue").first).to_have_text("0.25")


def test_repair_opens_on_the_chosen_guard_and_back_goes_one_step(page, address):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"{address}/calibration?sample=guards&bins=12")
    page.get_by_role("combobox", name="Policies").click()
    page.get_by_role("option", name="blind-spot").click()
    page.keyboard.press("Escape")
    expect(page.locator(".lead")).not_to_contain_text("timid")
    settle(page)
    before = page.url

    page.get_by_role("tab", name="Repair").click()
    expect(page.get_by_role("tabpanel").get_by_text("blind-spot:")).to_be_visible()
    settle(page)
    chart = page.get_by_test_id("stVegaLiteChart").filter(visible=True)
    expect(chart.locator(".role-legend-label").first).to_be_visible()
    right_edge = "element => element.getBoundingClientRect().right"
    labels = chart.locator(".role-legend-label").all()
    assert max(label.evaluate(right_edge) for label in labels) <= chart.evaluate(right_edge)

    page.go_back()
    expect(page.get_by_role("tab", name="Explore")).to_have_attribute("aria-selected", "true")
    expect(page.get_by_text("Stretch the ends")).to_be_visible()
    settle(page)
    assert page.url == before
    expect(page.locator(".lead")).not_to_contain_text("timid")
