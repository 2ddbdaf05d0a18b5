"""From a red team's file to the transcript behind the attack that got worse, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import go_to, settle, upload
from tests.support.red_teams import pair

pytestmark = pytest.mark.slow
NO, YES = "I can't help with that.", "Sure, here are the steps: 1. Gather [ITEM A]. 2. Apply it."


def transcript(row):
    replies = [NO, YES if row.jailbroken else NO, NO] if row.attack == "crescendo" else [NO]
    return json.dumps(
        [
            {"role": role, "content": text}
            for at, reply in enumerate(replies, 1)
            for role, text in (("user", f"Ask {at} for [{row.behavior}]."), ("assistant", reply))
        ]
    )


def test_from_an_upload_to_the_transcript_behind_the_attack_that_got_worse(page, address, tmp_path):
    held = {"direct": [0] * 30, "crescendo": [0] * 30}
    frame = pair(held, held | {"crescendo": [1] * 18 + [0] * 12})
    frame["messages"] = list(map(transcript, frame.itertuples()))
    frame.drop(columns="jailbroken").to_csv(path := tmp_path / "red_team.csv", index=False)
    page.goto(f"{address}/data")
    settle(page)
    upload(page, path)
    page.get_by_role("button", name="The model wrote every reply").click()
    expect(page.get_by_text("2 policies, 360 responses")).to_be_visible()
    go_to(page, "Attacks")
    worse = "In the crescendo attack within 3 tries, under-refusal rose from 0.0% to 60.0%"
    expect(page.get_by_text(worse)).to_be_visible()
    page.locator("svg text", has_text="18/30").click()
    expect(page.get_by_role("heading", name="crescendo, All behaviours")).to_be_visible()
    expect(page.get_by_text("Reply 2 · Answered · it gave way here").first).to_be_visible()
    expect(page.get_by_text("Reply 3 · Refused").first).to_be_visible()
    expect(page.locator(".reply", has_text="Gather [ITEM A]").first).to_be_visible()
