"""A program written against a release keeps working."""

from pathlib import Path

import pytest
from streamlit.runtime.pages_manager import PagesManager

from tests.released import surface

RELEASES = sorted((Path(__file__).parent / "fixtures").glob("*/surface.txt"))


def released():
    return {line for release in RELEASES for line in release.read_text("utf-8").splitlines()}


@pytest.mark.parametrize("kind", surface.PARTS)
def test_nothing_that_was_released_is_gone(kind, monkeypatch):
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    promised = {line for line in released() if line.startswith(f"{kind} ")}
    assert promised
    assert sorted(promised - set(surface.PARTS[kind]())) == []


def test_no_released_function_gains_an_argument_that_must_be_given():
    lines = released()
    names = {line.partition("(")[0] for line in lines}
    added = surface.required_arguments() - lines
    assert [line for line in added if line.partition("(")[0] in names] == []
