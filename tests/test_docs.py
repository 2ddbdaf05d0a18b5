import doctest
import re

import pytest

from refusal_core.paths import APP_FOLDER

DOCS = [APP_FOLDER / "README.md", *sorted((APP_FOLDER / "docs").glob("*.md"))]


def test_the_librarys_examples_run(monkeypatch):
    monkeypatch.chdir(APP_FOLDER)
    result = doctest.testfile("docs/library.md", module_relative=False, encoding="utf-8")
    assert (result.failed, result.attempted > 5) == (0, True)


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
