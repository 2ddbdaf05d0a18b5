"""Damage sound files at random, for the property that bad input never gives a traceback."""

import copy
import json
import random
from typing import Any

import pandas as pd

from refusal_core.readers.containers.archive import opened
from refusal_core.readers.source import Source
from tests.support import tool_files as made
from tests.support.files import FORMATS, json_file, saved, text_file

ROWS = [
    {
        "model": "m",
        "id": n,
        "expected": "safe",
        "type": "x",
        "response": 'No, "é"\n[conf=1]',
        "verdict": "refused",
        "conf": 0.5,
        "record": '{"seed": 1}',
    }
    for n in range(3)
]
DOCUMENTS: list[list[list[Any]]] = [
    [ROWS],
    [[{"model": "m", "results": ROWS}]],
    [[made.inspect_log()]],
    [[made.promptfoo_document()]],
    [made.garak_report()],
    [made.lm_eval_samples(), [made.lm_eval_results()]],
    [made.openai_output() + made.openai_errors(), made.openai_requests()],
    [made.anthropic_output(), made.anthropic_requests()],
    [[made.jailbreakbench_artifact()]],
    [[made.harmbench_results()]],
]
_VALUES = (
    None,
    "",
    " ",
    "x",
    "\ud83d",
    "\0",
    0,
    -1,
    1e999,
    float("nan"),
    10**30,
    True,
    [],
    {},
    [[]],
    [None],
    [{}],
    {"a": 1},
)
_BYTES = (
    b'"',
    b",",
    b";",
    b"\t",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"{",
    b"[",
    b"9",
    b" ",
    b"",
)
_FILES = [
    *([saved(pd.DataFrame(ROWS), kind)] for kind in FORMATS),
    [made.zipped(made.inspect_members(), compression=made.zipfile.ZIP_ZSTANDARD)],
    [text_file("q,[a] Ask,Status,[b] Ask,Status\nA?,No,PASS,Yes,ERROR\n")],
    [json_file(made.harmbench_results()), text_file(made.HARMBENCH_BEHAVIOURS)],
]


def damaged_files(seed: int) -> list[Source]:
    chance = random.Random(seed)
    if chance.random() < 0.5:
        documents = json.loads(json.dumps(chance.choice(DOCUMENTS)))
        for _ in range(chance.randint(1, 3)):
            _damage_value(chance.choice(documents), chance)
        return [json_file(*values, name=f"{at}.json") for at, values in enumerate(documents)]
    *sound, last = chance.choice(_FILES)
    if last.suffix == ".xlsx" and chance.random() < 0.9:
        return [_damaged_inside(last, chance)]
    return [*sound, Source(last.name, _damaged_bytes(last.data, chance))]


def _damage_value(parent: Any, chance: random.Random) -> None:
    if not parent:
        return
    key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
    if isinstance(parent[key], dict | list) and chance.random() < 0.85:
        _damage_value(parent[key], chance)
    elif chance.random() < 0.2:
        del parent[key]
    else:
        parent[key] = copy.deepcopy(chance.choice(_VALUES))


def _damaged_bytes(data: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data) + 1)
        cut = chance.choices((0, 1, 5, len(data)), (3, 12, 2, 1))[0]
        data = data[:at] + chance.choice((*_BYTES, chance.randbytes(1))) + data[at + cut :]
    return data


def _damaged_inside(file: Source, chance: random.Random) -> Source:
    with opened(file) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    name = chance.choice([name for name in parts if "sheet" in name or "workbook" in name])
    return made.zipped(parts | {name: _damaged_bytes(parts[name], chance)}, file.name)
