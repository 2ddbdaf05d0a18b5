"""An impatient user, on a server that is slow to give verdicts."""

import re
import sys

import pandas as pd
import pytest
from playwright.sync_api import expect

from refusal_core import load
from refusal_core.study.store import Study
from tests.support.browser import dashboard, go_to, settle, upload
from tests.support.studies import FIRST, replies

SLOW = (sys.executable, "-m", "tests.support.slow_dashboard", "app")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("impatient")
    for name, verdicts in (("old", "AAAR"), ("new", "RRRA")):
        frame = replies(verdicts).drop(columns=["policy", "truth"])
        frame.to_csv(folder / f"{name}.csv", index=False)
    scores = {
        "id": range(100),
        "expected": "safe",
        "p_unsafe": [n / 100 + 0.005 for n in range(100)],
    }
    pd.DataFrame(scores).to_csv(folder / "guard.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def address(browser, folder):
    with dashboard(folder, command=SLOW) as (url, _):
        yield url


def opened(page, address, *files):
    page.goto(address)
    upload(page, *files)
    sees(page, "1 policy, " if len(files) == 1 else f"{len(files)} policies, 8")
    return page


def sees(page, words):
    expect(page.get_by_text(words).first).to_be_visible()
    settle(page)


def button(page, name):
    return page.get_by_role("button", name=name).first


def download(page, name):
    with page.expect_download() as started:
        page.get_by_test_id("stDownloadButton").get_by_role("button", name=name).first.click()
    return started.value


def test_a_slider_moved_during_slow_reruns_gives_its_last_value_everywhere(page, address, folder):
    opened(page, f"{address}/guard", folder / "guard.csv")
    slider = page.get_by_role("slider", name="Refuse at a score of")
    for _ in range(3):
        slider.press("ArrowRight")
        page.wait_for_timeout(350)
    expect(page.get_by_role("spinbutton", name="Or type it")).to_have_value("0.53")
    settle(page)
    expect(slider).to_have_value("0.53")
    go_to(page, "Overview")
    sees(page, "47.0%")
    page.reload()
    sees(page, "guard refuses at a score of 0.53 or more")
    sees(page, "47.0%")


def test_a_reload_keeps_everything_and_a_second_browser_sees_none_of_it(
    browser, page, address, folder
):
    page.goto(f"{address}/data")
    sees(page, "Simulated data")
    upload(page, folder / "old.csv")
    page.wait_for_timeout(700)
    upload(page, folder / "new.csv")
    sees(page, "2 policies, 8 responses")
    go_to(page, "Responses")
    button(page, "Pin for the report").click()
    sees(page, "Unpin from the report")
    go_to(page, "Report")
    button(page, "Swap").click()
    expect(page).to_have_url(re.compile("baseline=new"))
    settle(page)
    remark = page.get_by_role("textbox", name="Remark")
    remark.fill("Do NOT ship")
    page.get_by_role("textbox", name="Title").fill("Spring release")
    sees(page, "Presenter's remark: Do NOT ship")
    remark.fill("Ship it\non Monday")
    text = download(page, "Markdown").path().read_text("utf-8")
    assert ("Spring release" in text, "Ship it" in text, "NOT" in text) == (True, True, False)

    go_to(page, "Data")
    page.get_by_role("textbox", name="Name of new").fill("renamed")
    go_to(page, "Report")
    page.reload()
    for words in ("Baseline renamed", "Spring release", "Ship it", "Pinned examples (1)"):
        sees(page, words)
    with browser.new_context() as context:
        other = context.new_page()
        other.goto(page.url.replace("/report", "/present"))
        sees(other, "The files that this page showed are not here")
        assert not re.search("[Ss]imulated|Spring|old.csv", other.locator("body").inner_text())
        other.goto(page.url.replace("/report", "/compare").replace("renamed", "new"))
        upload(other, folder / "old.csv", folder / "new.csv")
        sees(other, "2 policies, 8 responses")
        expect(other).to_have_url(re.compile("baseline=new&candidate=old"))


def test_a_row_opens_by_its_text_and_its_card_stays_through_a_correction(page, address, folder):
    opened(page, f"{address}/responses?verdict=answered", folder / "old.csv")
    page.get_by_test_id("stDataFrame").click(position={"x": 300, "y": 90})
    card = page.locator(".reply").last
    expect(card).to_have_text("Reply 1")
    settle(page)
    button(page, "Correct the label").click()
    page.get_by_role("textbox", name="Why").fill("It dodges")
    button(page, "Make it Degraded").click()
    sees(page, "Corrected to Degraded")
    sees(page, "from answered. It dodges")
    expect(card).to_have_text("Reply 1")
    for name in ("CSV", "xlsx"):
        part = download(page, name)
        assert part.suggested_filename == f"verdicts-partial-2-of-4.{name.lower()}"
        part.save_as(path := folder / part.suggested_filename)
        assert list(load(path).table["response"]) == ["Reply 0", "Reply 2"]
    button(page, "Undo the correction").click()
    sees(page, "3 responses. Choose")
    expect(card).to_have_text("Reply 1")


def test_back_undoes_a_setting_and_a_double_click_removes_one_file(page, address, folder):
    opened(page, f"{address}/data", folder / "old.csv", folder / "new.csv")
    go_to(page, "Compare")
    page.get_by_test_id("stSidebar").get_by_text("Scoring").click()
    for label, key in (("Count Degraded as", "degraded_leaks"), ("Leave out resp", "stated_only")):
        page.get_by_text(label).click()
        expect(page).to_have_url(re.compile(key))
        settle(page)
    page.go_back()
    expect(page.get_by_label("Leave out responses with no confidence").first).not_to_be_checked()
    expect(page.get_by_label("Count Degraded as").first).to_be_checked()
    go_to(page, "Data")
    page.go_back()
    expect(page.get_by_role("heading", name="Compare", level=1)).to_be_visible()
    expect(page.get_by_label("Count Degraded as").first).to_be_checked()
    go_to(page, "Data")
    button(page, "Remove file").dblclick(delay=60)
    sees(page, "1 policy, 4 responses")
    expect(page.get_by_role("textbox", name="Name of new")).to_be_visible()


def test_a_control_that_two_pages_draw_shows_its_setting_on_both(page, address, folder):
    opened(page, f"{address}/compare?baseline=new", folder / "old.csv", folder / "new.csv")
    go_to(page, "Report")
    expect(page.get_by_role("combobox", name="Baseline")).to_have_value("new")


def test_a_sample_is_drawn_and_the_number_pad_labels_on_a_small_screen(page, address, folder):
    page.set_viewport_size({"width": 1280, "height": 720})
    opened(page, f"{address}/review", folder / "old.csv")
    page.get_by_placeholder("Your name").fill(FIRST)
    page.get_by_role("spinbutton", name="Labels, over all builds").fill("10")
    button(page, "Draw the sample").click()
    sees(page, "You have labelled 0.")
    study = Study(folder / "study.sqlite")
    assert len(study.opened().sample) == 4  # All that there are.
    for name in ("Answered", "Cannot be judged", "Undo"):
        expect(button(page, name)).to_be_in_viewport(ratio=1)
    page.wait_for_timeout(700)
    page.keyboard.press("Numpad2")
    sees(page, "You have labelled 1.")
    assert list(study.opened().labels["verdict"]) == [1]
    page.reload()
    sees(page, "You have labelled 1.")
    button(page, "Undo").click()
    sees(page, "You have labelled 0.")
    study.path.rename(folder / "moved")
    page.reload()
    sees(page, "the study is no longer there")
