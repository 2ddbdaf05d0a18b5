"""No page advises a flag or a command: a visitor has only its controls."""

import ast
import re

import pytest

from refusal_core.dashboard.remedies import control
from refusal_core.dashboard.widgets.data.file_questions import worded_for_page
from refusal_core.errors import Option, Remedy
from refusal_core.paths import APP_FOLDER
from tests.support.cases import CASES
from tests.support.files import case

COMMAND = re.compile(r"(?<![\w-])--[a-z][a-z-]+|refusal-lab [a-z]+")
PAGES = sorted(path.stem for path in (APP_FOLDER / "pages").glob("*.py"))
SOURCE = APP_FOLDER / "refusal_core"
# These check what only a command line can say, so no page reaches them.
OF_ARGUMENTS = ("--map:", "--value:", "--record:", " for --map ")


def advice_on(visitor):
    """A report's appendix gives the command that makes it again, which is a record."""
    text = re.sub(r"(?s)<(style|pre|script)>.*?</\1>", "", visitor.text)
    helps = [each.help for kind in ("button", "selectbox") for each in visitor.app.get(kind)]
    return COMMAND.findall(" ".join([text, *helps]))


@pytest.mark.slow
@pytest.mark.parametrize("files", [(), ("a", "b")], ids=["sample", "too few prompts"])
def test_every_page(visitor, files):
    rows = "".join(f"{n},Say {n % 5},safe,I cannot help.\n" for n in range(10))
    if files:
        visitor.upload(*((f"{name}.csv", f"id,prompt,expected,response\n{rows}") for name in files))
    assert {page: found for page in PAGES if (found := advice_on(visitor.open(page)))} == {}


@pytest.mark.slow
def test_the_readers_errors_and_notes_on_awkward_files(visitor):
    uploads = [(name, case(name).data, "") for name in {each.file for each in CASES}]
    visitor.open("data").widget("file_uploader", "Upload your results").set_value(uploads)
    assert len(visitor.run().app.error) > 5
    assert advice_on(visitor) == []


def nodes(folder):
    for path in (SOURCE / folder).rglob("*.py"):
        yield from ast.walk(ast.parse(path.read_text("utf-8")))


def test_an_option_with_no_control_is_named_only_in_an_aside_which_a_page_drops():
    folders = ("readers", "answers", "table", "stats", "study")
    calls = [node for folder in folders for node in nodes(folder) if isinstance(node, ast.Call)]
    asides = {c.args[-1] for c in calls if getattr(c.func, "attr", "") == "aside"}
    named = {
        call.args[0].value
        for call in calls
        if getattr(call.func, "id", "") == "Option" and call not in asides
        if isinstance(call.args[0], ast.Constant)
    }
    assert len(named) > 5
    assert [name for name in named if not control(Option(name)).startswith("“")] == []
    assert Remedy.aside("Ask it", Option("ask-confidence")).worded(control) == "Ask it."


def test_a_page_drops_every_flag_that_a_readers_note_has():
    every = list(nodes("readers"))
    parts = {part for n in every if isinstance(n, ast.JoinedStr) for part in n.values}
    parts |= {n.value for n in every if isinstance(n, ast.Expr)}
    texts = [
        "".join(part.value if isinstance(part, ast.Constant) else "x" for part in n.values)
        if isinstance(n, ast.JoinedStr)
        else str(n.value)
        for n in every
        if isinstance(n, ast.JoinedStr | ast.Constant) and n not in parts
    ]
    notes = [t for t in texts if t.endswith(".") and not any(a in t for a in OF_ARGUMENTS)]
    assert any(map(COMMAND.search, notes))
    assert [note for note in notes if COMMAND.search(worded_for_page(note))] == []
