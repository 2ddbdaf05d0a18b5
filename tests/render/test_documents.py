"""Any answer can be shown in any format."""

import pytest

from refusal_core.answers.blocks import Text
from refusal_core.render.as_text import to_text
from refusal_core.render.files import KINDS, to_file
from tests.support.answers import QUESTIONS, answer_to
from tests.support.reports import text_of


@pytest.mark.parametrize("question", QUESTIONS)
def test_each_format_holds_the_answers_opening_and_its_notice(question, tmp_path):
    document = answer_to(question).document()
    opening = next(block.text for block in document.conclusion if isinstance(block, Text))
    assert opening in to_text(document.conclusion)
    assert "simulated" in document.notice
    for kind in KINDS:
        path = tmp_path / f"answer.{kind}"
        path.write_bytes(to_file(document, kind))
        assert opening in text_of(path), kind
        assert "simulated" in text_of(path), kind
