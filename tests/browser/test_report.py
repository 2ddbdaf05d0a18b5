import io
from xml.etree import ElementTree

import openpyxl
from playwright.sync_api import expect

from refusal_core.formatting.plain_text import short_names
from tests.support.browser import go_to, settle, upload
from tests.support.reports import AWKWARD, awkward_rows, deck_text


def download(page, label, of=""):
    place = page.locator(f'[class*="st-key-downloads-{of}"]') if of else page
    with page.expect_download() as started:
        place.get_by_test_id("stDownloadButton").filter(has_text=label).first.get_by_role(
            "button"
        ).click()
    return started.value.path().read_bytes()


def test_awkward_text_from_upload_to_every_export(page, address, tmp_path):
    frame, requests = awkward_rows(), []
    frame.to_csv(tmp_path / "odd.csv", index=False)
    names = list(frame["policy"].unique())
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    upload(page, tmp_path / "odd.csv")
    expect(page.get_by_text(f"{len(names)} policies, {len(frame)} responses")).to_be_visible()
    settle(page)

    drawn = ElementTree.fromstring(download(page, "SVG", of="responses-to-safe"))
    assert set(short_names(names).values()) <= set(drawn.itertext())
    assert download(page, "PNG").startswith(b"\x89PNG")
    page.get_by_text("Every rate").click()
    # While it unfolds, its buttons move, and a click can miss them.
    rates = page.get_by_test_id("stExpander").filter(has_text="Every rate").locator("details")
    expect(rates).to_have_attribute("open", "")
    rates.evaluate("fold => Promise.allSettled(fold.getAnimations().map(each => each.finished))")
    settle(page)
    assert "'=SUM(A1)" in download(page, "CSV", of="rates").decode()
    cell = openpyxl.load_workbook(io.BytesIO(download(page, "xlsx", of="rates"))).active["A2"]
    assert (cell.value, cell.data_type) == (names[0], "s")

    for title in ("Data", "Categories", "Calibration", "Prompts", "Compare", "Responses"):
        go_to(page, title)
        expect(page.get_by_test_id("stMain").locator("img")).to_have_count(0)
    page.get_by_role("button", name="Pin for the report").click()
    expect(page.get_by_role("button", name="Unpin from the report")).to_be_visible()

    go_to(page, "Report")
    page.get_by_text("Compare each with a baseline").click()
    expect(page.get_by_role("combobox", name="Baseline")).to_be_visible()
    settle(page)
    for text in AWKWARD:
        expect(page.locator(".quote").last).to_contain_text(text)
    assert names[1] in deck_text(download(page, "PowerPoint deck"))
    assert "=SUM(A1)" in download(page, "Markdown").decode()
    (tmp_path / "report.html").write_bytes(download(page, "HTML file"))

    page.get_by_role("button", name="Present").click()
    slide = page.locator(".slide.current")
    expect(slide).to_contain_text(names[1])
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    settle(page)
    expect(page.get_by_test_id("stPopover").filter(visible=True)).to_have_count(0)
    page.keyboard.press("ArrowRight")
    expect(slide).to_have_attribute("aria-label", "Slide 2")
    for key, heading in (("End", "Appendix"), ("Home", "Refusals")):
        page.keyboard.press(key)
        expect(slide.locator("h2")).to_contain_text(heading)
    page.keyboard.press("Escape")
    expect(page.get_by_role("heading", name="Report", level=1)).to_be_visible()
    expect(page.get_by_test_id("stSidebar")).to_be_visible()
    fetched = [url for url in requests if not url.startswith(("data:", "blob:"))]
    assert [url for url in fetched if "fetched-" in url or not url.startswith(address)] == []

    requests.clear()
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(file := (tmp_path / "report.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [file]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for text in AWKWARD:
        expect(page.locator("main")).to_contain_text(text)
