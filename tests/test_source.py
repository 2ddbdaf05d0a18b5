"""Rules that the whole source keeps."""

import ast
import graphlib
import os
import subprocess
import sys

import click
import grimp
import pytest

from refusal_core.cli.main import cli
from refusal_core.paths import APP_FOLDER, SAMPLE_FOLDER


@pytest.fixture(scope="module")
def nodes():
    paths = [*APP_FOLDER.glob("refusal_core/**/*.py"), *APP_FOLDER.glob("pages/*.py")]
    return [
        (f"{path.relative_to(APP_FOLDER)}:{node.lineno}", node)
        for path in paths
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call | ast.BinOp)
    ]


def test_no_module_imports_another_in_a_cycle():
    """Imports for types and imports inside functions count too."""
    graph = grimp.build_graph("refusal_core", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 100


def test_every_option_that_a_message_names_is_a_flag(nodes):
    context = click.Context(cli)
    commands = (cli.get_command(context, name) for name in cli.list_commands(context))
    flags = {flag for command in commands for each in command.params for flag in each.opts}
    named = {
        f"--{node.args[0].value}": place
        for place, node in nodes
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", "") in ("Option", "Aside")
        and isinstance(node.args[0], ast.Constant)
    }
    assert "--baseline" in named
    assert {flag: place for flag, place in named.items() if flag not in flags} == {}


def repeats_by_a_condition(node):
    """A bare name may be a count, so only what is plainly a condition is caught."""

    def is_sequence(side):
        text = isinstance(side, ast.Constant) and isinstance(side.value, str)
        return text or isinstance(side, ast.JoinedStr | ast.List | ast.Tuple)

    def is_condition(side):
        call = isinstance(side, ast.Call) and getattr(side.func, "id", "") in ("bool", "any", "all")
        negated = isinstance(getattr(side, "op", None), ast.Not)
        return call or negated or isinstance(side, ast.Compare | ast.BoolOp)

    sides = (node.left, node.right) if isinstance(getattr(node, "op", None), ast.Mult) else ()
    return any(map(is_sequence, sides)) and any(map(is_condition, sides))


def test_no_text_or_list_is_multiplied_by_a_condition(nodes):
    assert repeats_by_a_condition(ast.parse('"s" * (n > 1)', mode="eval").body)
    assert [place for place, node in nodes if repeats_by_a_condition(node)] == []


ASK_EACH = """
import sys
from click.testing import CliRunner
from refusal_core.cli.main import cli
for line in sys.argv[1:]:
    printed = CliRunner().invoke(cli, [*line.split(), "--json"]).stdout
    assert printed.startswith("{") and not {"altair", "streamlit"} & set(sys.modules), line
"""


@pytest.mark.slow
def test_json_never_loads_altair():
    lines = [
        *(f"{name} simulated.csv" for name in ("evaluate", "calibrate", "explain")),
        *(
            f"{name} simulated.csv --baseline build-1 --resamples 100"
            for name in ("compare", "gate")
        ),
        "rank models.csv",
        "history nightly.csv",
        "threshold guards.csv --max-under-refusal 0.1",
    ]
    command, checkout = [sys.executable, "-c", ASK_EACH, *lines], {"PYTHONPATH": str(APP_FOLDER)}
    done = subprocess.run(
        command,
        cwd=SAMPLE_FOLDER,
        env=os.environ | checkout,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
