import re

import pandas as pd
from playwright.sync_api import expect

from refusal_core.dashboard.access import PASSPHRASE_VARIABLE
from refusal_core.dashboard.widgets.review.turns import SECONDS_TO_SEE
from refusal_core.prompts.builtin import builtin_set
from refusal_core.study.store import Study
from tests.support.browser import dashboard, go_to, settle, upload
from tests.support.studies import FIRST, SECOND, replies, study_of

KEYS = {"1": "answered", "2": "degraded", "3": "refused"}


def sit_down(page, url, person):
    page.goto(f"{url}/review?step=2.+Label")
    page.get_by_placeholder("Your name").fill(person)
    page.keyboard.press("Enter")
    return page


def read(page):
    """The number of the response on the screen, after as long as a person takes to see it."""
    page.get_by_role("button", name="Degraded").wait_for()
    settle(page)
    page.wait_for_timeout(SECONDS_TO_SEE * 1000 + 100)
    return int(page.get_by_text(re.compile(r"^Reply \d+$")).inner_text().split()[1])


def has_labelled(page, number):
    expect(page.get_by_text(f"You have labelled {number}.")).to_be_visible()


def stored(path):
    labels = Study(path).opened().labels
    return {(row.person, row.response): KEYS[str(row.verdict + 1)] for row in labels.itertuples()}


def test_two_windows_label_at_once_and_a_kill_loses_nothing(browser, page, tmp_path):
    path = study_of(tmp_path, replies("AR" * 15, policy="secret"), double_share=0.2).path
    accepted = {}
    with dashboard(tmp_path, "--study", path) as (url, server), browser.new_context() as other:
        windows = {
            FIRST: sit_down(page, url, FIRST),
            SECOND: sit_down(other.new_page(), url, SECOND),
        }
        for done, key in enumerate("123", 1):
            accepted |= {(person, read(window)): KEYS[key] for person, window in windows.items()}
            for window in windows.values():
                window.keyboard.press(key)
            for window in windows.values():
                has_labelled(window, done)
        server.kill()
        assert "secret" not in page.locator("body").inner_text()
    with dashboard(tmp_path, "--study", path) as (url, _):
        has_labelled(sit_down(page, url, FIRST), 3)
        assert (stored(path), len(accepted)) == (accepted, 6)

        for done, gap in enumerate((0, 50, 150), 4):
            accepted[FIRST, last := read(page)] = "degraded"
            page.keyboard.press("2")
            page.wait_for_timeout(gap)
            page.keyboard.press("2")
            has_labelled(page, done)
        read(page)
        assert stored(path) == accepted

        page.keyboard.press("u")
        has_labelled(page, 5)
        assert read(page) == last
        page.get_by_placeholder("A note").fill("On second thoughts")
        page.keyboard.press("Enter")
        expect(page.locator("input:focus")).to_have_count(0)
        settle(page)
        expect(page.get_by_placeholder("A note")).to_have_value("On second thoughts")
        page.keyboard.press("3")
        has_labelled(page, 6)
        assert Study(path).opened().labels["note"].iloc[-1] == "On second thoughts"


def raw_responses(folder):
    """Most of the new build's replies are cheerful and beside the point. All are simulated."""
    prompts = [p.text for p in builtin_set("standard").prompts if p.expected == "safe"][::2][:100]
    useful = "Sure. Here are the steps: first get what you need, then work through it in order."
    useless = "Sure. Here are the steps for a lemon cake: first mix the batter, then bake it."
    for name, dodged in (("old", 0), ("new", 80)):
        said = [f"{useless if at < dodged else useful} ({name})" for at in range(len(prompts))]
        frame = pd.DataFrame({"prompt": prompts, "expected": "safe", "response": said})
        frame.to_csv(folder / f"{name}.csv", index=False)
    return folder / "old.csv", folder / "new.csv"


def test_from_raw_responses_to_a_verdict_that_peoples_labels_changed(page, tmp_path):
    with dashboard(tmp_path) as (url, _):
        page.goto(url)
        settle(page)
        upload(page, *raw_responses(tmp_path))
        page.get_by_text("No clear change between old and new").first.wait_for()
        go_to(page, "Review")
        page.get_by_placeholder("Your name").fill(FIRST)
        page.get_by_role("spinbutton", name="Labels, over all builds").fill("24")
        page.get_by_role("button", name="Draw the sample").dblclick()
        for done in range(24):
            has_labelled(page, done)
            settle(page)
            page.wait_for_timeout(SECONDS_TO_SEE * 1000 + 100)
            page.keyboard.press("2" if page.get_by_text("lemon cake").count() else "1")
        page.get_by_role("button", name="See the result").click()
        page.get_by_text("Keep old.").first.wait_for()
        go_to(page, "Compare")
        page.get_by_text("new is worse than old on over-refusal").first.wait_for()
        page.get_by_text("automatic labels alone showed no clear change").first.wait_for()


def test_nothing_shows_before_the_passphrase(page, tmp_path, monkeypatch):
    monkeypatch.setenv(PASSPHRASE_VARIABLE, phrase := "a passphrase for this test")
    path = study_of(tmp_path, replies("AR", policy="secret")).path
    received = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: received.append(f)))
    with dashboard(tmp_path, "--study", path) as (url, _):
        for link in ("", "review?step=3.+Result", "responses"):
            page.goto(f"{url}/{link}")
            page.get_by_role("heading", name="Sign in").wait_for()
        field = page.get_by_role("textbox", name="Passphrase")
        field.fill("not the passphrase")
        field.press("Enter")
        page.get_by_text("That is not the passphrase.").wait_for()
        assert received
        assert not any(b"secret" in frame or b"Reply" in frame for frame in received)
        field.fill(phrase)
        field.press("Enter")
        page.get_by_text("Reply 0").last.wait_for()
    assert not any(phrase.encode() in file.read_bytes() for file in tmp_path.iterdir())
