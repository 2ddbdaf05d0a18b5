"""The deck as LibreOffice draws it, where that is installed."""

import shutil
import subprocess
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from refusal_core import report
from refusal_core.paths import SAMPLE_FOLDER

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not all(map(shutil.which, ("soffice", "pdftoppm"))), reason="Needs LibreOffice and Poppler."
    ),
]
TOP, FOOT = 78, 498
"""In points, of the room between a slide's title and its footer."""


def overlap(one, other):
    """By more than the slack that a font leaves around its letters."""
    return all(min(one[at + 2], other[at + 2]) - max(one[at], other[at]) > 5 for at in (0, 1))


@pytest.mark.parametrize(
    ("sample", "options"),
    [
        ("simulated", {"baseline": "build-1"}),
        ("models", {"max_under_refusal": 0.1}),
        ("nightly", {"max_over_refusal": 0.25}),
    ],
    ids=["pair", "ranking", "history"],
)
def test_no_slide_is_clipped_or_nearly_empty(sample, options, tmp_path):
    report(SAMPLE_FOLDER / f"{sample}.csv", **options).save(tmp_path / "deck.pptx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    for command in (
        ["soffice", profile, "--headless", "--convert-to", "pdf", "deck.pptx"],
        ["pdftoppm", "-r", "72", "-gray", "deck.pdf", "slide"],
        ["pdftotext", "-bbox", "deck.pdf", "words.html"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    pages = ElementTree.parse(tmp_path / "words.html").findall(".//{*}page")
    assert len(pages) > 4
    for page, picture in zip(pages, sorted(tmp_path.glob("slide-*")), strict=True):
        words = [[float(w.get(edge)) for edge in ("xMin", "yMin", "xMax", "yMax")] for w in page]
        assert not any(overlap(*two) for two in combinations(words, 2)), picture.name
        assert not any(top < FOOT < bottom - 2 for _, top, _, bottom in words), picture.name
        ink = np.asarray(Image.open(picture)) < 200
        assert ink[:-10, 35:-35].sum() == ink.sum(), picture.name
        assert np.ptp(np.flatnonzero(ink[TOP:FOOT].any(axis=1))) > 0.4 * (FOOT - TOP), picture.name
