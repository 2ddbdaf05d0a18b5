"""What an answer shows."""

from refusal_core.answers.blocks import Table
from refusal_core.render.as_text import to_text


def text_of(answer):
    return to_text(answer.blocks())


def table_of(answer, name):
    (found,) = (b for b in answer.blocks() if isinstance(b, Table) and b.name == name)
    return found.frame
