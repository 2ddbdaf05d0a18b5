"""A team's own rules, kept in one file so that CI and the meeting use the same."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import tomli_w

from refusal_core.errors import InputError, quote
from refusal_core.options.asked import Options
from refusal_core.options.declaration import TeamSettings
from refusal_core.options.reading import Inputs

FILE_NAME = "refusal-lab.toml"
_PROJECT_FILE, _TABLE = "pyproject.toml", "refusal-lab"
_ALLOWED = {
    each.flag: each
    for group in (Inputs, Options)
    for each in group.declared().values()
    # The dashboard writes to a study, and a sheet belongs to one release.
    if each.keyword not in ("study", "checked")
}


def find_settings(folder: Path = Path()) -> TeamSettings:
    """Those of the working folder, if it has any."""
    paths = [folder / name for name in (FILE_NAME, _PROJECT_FILE) if (folder / name).is_file()]
    found = [each for each in map(read_settings, paths) if each.values]
    if len(found) > 1:
        raise InputError(
            f"Both {FILE_NAME} and {_PROJECT_FILE} hold settings.",
            remedy="Keep them in one of the two.",
        )
    return found[0] if found else TeamSettings()


def read_settings(path: Path) -> TeamSettings:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as TOML: {error}.") from None
    if path.name == _PROJECT_FILE:
        table = _own_table(path, table.get("tool", {}))
    return TeamSettings(path, tuple(_checked(path, *entry) for entry in table.items()))


def _own_table(path: Path, tools: Any) -> dict[str, Any]:
    """Limits under a misspelt name would be ignored, and so pass a build that breaks them."""
    tools = tools if isinstance(tools, dict) else {}
    names = [name for name in tools if re.fullmatch("refusal[-_ ]?lab", name, re.IGNORECASE)]
    if names not in ([], [_TABLE]) or not isinstance(table := tools.get(_TABLE, {}), dict):
        raise InputError(f"{path}: the settings belong in one table, [tool.{_TABLE}].")
    return table


def _checked(path: Path, flag: str, value: Any) -> tuple[str, Any]:
    if (declared := _ALLOWED.get(flag)) is None:
        near = get_close_matches(flag, _ALLOWED, 1)
        raise InputError(
            f"{path}: {quote(flag)} is not a setting.",
            remedy=f"Did you mean {near[0]}?"
            if near
            else "It holds only options for reading, scoring and the gate.",
        )
    if declared.kind in (str, Path) and not isinstance(value, str | list | dict):
        # Unquoted, a build named 1.10 would be read as 1.1.
        raise InputError(f"{path}: {flag} takes text.", remedy="Put its value in quotes.")
    try:
        value = declared.checked(value)
    except InputError as error:
        raise InputError(f"{path}: {error.worded(lambda option: option.name)}") from None
    names_a_file = declared.kind is Path or (flag == "labeller" and value.lower().endswith(".json"))
    return declared.keyword, declared.kind(path.parent / value) if names_a_file else value


def as_toml(settings: TeamSettings, chosen: Mapping[str, Any]) -> str:
    """The file's settings, with `chosen` in place of any that it has of those."""
    values, table = dict(settings.values) | dict(chosen), {}
    for flag, declared in _ALLOWED.items():
        if (value := values.get(declared.keyword, declared.default)) != declared.default:
            plain = str(value) if declared.kind is Path else value
            table[flag] = declared.texts(value) if declared.repeats else plain
    return tomli_w.dumps(table)


def given_settings(given: dict[str, Any], otherwise: Path | None = None) -> TeamSettings:
    """Takes the library's `settings` keyword out of `given`. The library looks for no file."""
    path = given.pop("settings", None) or otherwise
    return read_settings(Path(path)) if path else TeamSettings()


def rules_told(path: Path | None, rules: Sequence[str]) -> str:
    return f"Rules from {path.name}: {'; '.join(rules)}." if path and rules else ""
