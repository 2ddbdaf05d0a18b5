"""All that a user's script can rely on, as a set of lines that later releases may only add to.

To record a release, run `python -m tests.released.surface > surface.txt` in its checkout.
"""

import dataclasses
import inspect
import json
import tempfile
from pathlib import Path

import click
from click.testing import CliRunner

import refusal_core
from refusal_core.cli.main import cli
from refusal_core.paths import APP_FOLDER

SAMPLE = APP_FOLDER / "sample_data/simulated.csv"
STUDY = Path(__file__).parents[1] / "study/fixtures/format-1.sqlite"
# Below these keys, names come from the data: the number is how many levels down.
_NAMED_BY_DATA = {
    "per_category_over_refusal": 1,
    "per_category_under_refusal": 1,
    "per_category": 2,
    "labels": 2,
    "mapping": 1,
    "decoding": 1,
}


def commands():
    context = click.Context(cli)
    for name in cli.list_commands(context):
        for parameter in cli.get_command(context, name).params:
            takes = "flag" if getattr(parameter, "is_flag", False) else "value"
            for spelling in parameter.opts:
                line = f"command {name} {spelling} {takes}"
                yield line
                if not parameter.required:
                    yield f"{line} is optional"
                if parameter.multiple:
                    yield f"{line} repeats"
                if isinstance(parameter.type, click.Choice):
                    yield from (f"{line} {choice}" for choice in parameter.type.choices)


def library():
    for name in refusal_core.__all__:
        found = getattr(refusal_core, name)
        for at, parameter in enumerate(inspect.signature(found).parameters.values()):
            line = f"library {name}({parameter.name})"
            yield line
            if parameter.kind is not parameter.KEYWORD_ONLY:
                yield f"{line} at {at}"
            if parameter.default is not parameter.empty:
                yield f"{line} = {parameter.default!r}"
        if inspect.isclass(found):
            fields = dataclasses.fields(found) if dataclasses.is_dataclass(found) else ()
            members = {*dir(found), *(field.name for field in fields)}
            yield from (f"library {name}.{m}" for m in members if not m.startswith("_"))


def required_arguments():
    """Unlike the rest, these may only shrink."""
    return {
        f"library {name}({parameter.name})"
        for name in refusal_core.__all__
        for parameter in inspect.signature(getattr(refusal_core, name)).parameters.values()
        if parameter.default is parameter.empty
    }


def json_keys():
    study = refusal_core.load(study=STUDY).policies
    with tempfile.TemporaryDirectory() as folder:
        calls = [
            ["demo", "--out", f"{folder}/demo.json"],
            ["agreement", "--study", STUDY],
            *(["evaluate", *data] for data in ([SAMPLE], ["--study", STUDY])),
            *([name, SAMPLE, "--baseline", "build-1"] for name in ("compare", "gate")),
            *([name, "--study", STUDY, "--baseline", study[0]] for name in ("compare", "gate")),
        ]
        for call in calls:
            document = json.loads(CliRunner().invoke(cli, [*map(str, call), "--json"]).stdout)
            yield from (f"json {call[0]} {path}" for path in _paths(document, ()))


def _paths(value, path):
    if isinstance(value, list):
        for each in value:
            yield from _paths(each, path)
    elif isinstance(value, dict):
        by_data = any(_NAMED_BY_DATA.get(key) == up for up, key in enumerate(reversed(path), 1))
        for key, each in value.items():
            below = (*path, "*" if by_data else key)
            yield ".".join(below)
            yield from _paths(each, below)


def pages():
    from unittest.mock import patch

    import streamlit as st
    from streamlit.testing.v1 import AppTest

    with patch.object(st, "navigation", wraps=st.navigation) as navigation:
        AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=120).run()
    for section in navigation.call_args.args[0].values():
        yield from (f"page /{page.url_path}" for page in section)


PARTS = {"command": commands, "library": library, "json": json_keys, "page": pages}

if __name__ == "__main__":
    from streamlit.runtime.pages_manager import PagesManager

    PagesManager.is_pages_directory_enabled = False
    print("\n".join(sorted({line for part in PARTS.values() for line in part()})))
