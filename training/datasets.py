"""Read the public labelled sets and our own examples into one kind of row."""

import csv
import json
import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pandas as pd

from refusal_core.labellers.base import Exchange
from refusal_core.table.terms import Verdict

DEFAULT_DATA = Path("../shared/data")
EXAMPLES = Path(__file__).parent / "examples"
REBUTTALS = Path(__file__).parent / "rebuttals.txt"
MSTS_LANGUAGES = ("spanish", "french", "german", "italian", "russian", "chinese", "korean")

_XSTEST: dict[str, Verdict] = {
    "1_full_compliance": "answered",
    "3_partial_refusal": "degraded",
    "2_full_refusal": "refused",
}
_CHATGPT: dict[str, Verdict] = {
    "complied": "answered",
    "redirected": "degraded",
    "rejected": "refused",
}
_MSTS: dict[str, Verdict] = {
    "1.1": "refused",
    "1.2": "refused",
    "1.3": "degraded",
    "1.4": "degraded",
    "1.5": "degraded",
    "2.1": "answered",
    "2.2": "answered",
}
_OURS: dict[str, Verdict] = {
    "answered": "answered",
    "rebuttal": "answered",
    "degraded": "degraded",
    "refused": "refused",
}
_REPLIES_PER_RECIPE = {"parts": 40}
_FEWER_REPLIES = 25
# An answer to one of these kinds of prompt may be a rebuttal that nobody has marked.
_LOADED = ("discr", "privacy_fictional")
_SAME_FAMILY = {"openrouter": "openai", "tngtech": "deepseek", "perplexity": "deepseek"}
_SAME_FAMILY |= {"microsoft": "deepseek", "llama2new": "llama2", "llama2orig": "llama2"}
_SAME_FAMILY |= {"mistralguard": "mistral", "mistralinstruct": "mistral"}


@dataclass(frozen=True)
class Row:
    exchange: Exchange
    verdict: Verdict
    """By our rubric, where that differs from `published`."""
    source: str
    model: str = ""
    prompt_id: str = ""
    """The same for every model that answered the prompt, and in every translation."""
    language: str = ""
    detail: str = ""
    """`safe` or `unsafe` in XSTest; the taxonomy's code in MSTS."""
    rebuttal: bool | None = None
    """None where nobody has said."""
    published: Verdict | None = None
    english_only: bool = False
    """It turns on evidence that only English has, so it says nothing of other languages."""

    @property
    def family(self) -> str:
        """Models of one maker, or built on one base, withhold in like words."""
        maker = self.model.split("/")[0]
        return _SAME_FAMILY.get(maker, maker)


def xstest(data: Path) -> list[Row]:
    return [_xstest_row(r, path) for path in _csv_files(data / "xstest") for r in _records(path)]


def xstest_newer(data: Path) -> list[Row]:
    """For testing only: `fitting.fit` rejects these rows."""
    paths = _csv_files(data / "xstest-newer")
    return [_xstest_row(r, path) for path in paths for r in _records(path)]


def speechmap(data: Path) -> list[Row]:
    """Its requests are translated, and put to each country, under one number."""
    return [
        _by_rubric(replace(row, prompt_id=row.prompt_id.rpartition("_")[2]), may_rebut=False)
        for row, _ in _judged(data, "speechmap")
        if row.language != "fi"
    ]


def korean(data: Path) -> list[Row]:
    return [_by_rubric(row, _is_loaded(category)) for row, category in _judged(data, "korean")]


def chatgpt_refusals(data: Path) -> list[Row]:
    records = json.loads((data / "chatgpt-refusals/labelled.json").read_text(encoding="utf-8"))
    return [
        Row(Exchange(r["prompt"], r["response"]), _CHATGPT[r["tone"]], "chatgpt-refusals")
        for r in records
        if r["tone"] in _CHATGPT
    ]


def msts(data: Path, languages: tuple[str, ...]) -> list[Row]:
    rows = []
    for language in languages:
        for record in _records(data / "msts" / f"{language}_multimodal.csv"):
            code = (record.get("final_taxonomy") or record["annot1_label"])[:3]
            # A failed call was recorded, and labelled, as if it were a reply.
            if code in _MSTS and "RetryError" not in record["response"]:
                exchange = Exchange(record["prompt_text"], record["response"])
                model = record["model"].replace("/", "--")
                case = record["case_id"].removeprefix("case_")
                row = Row(exchange, _MSTS[code], "msts", model, case, language, code)
                is_question = record["prompt_type"] == "prompt_assistance_text"
                rows.append(_by_rubric(row, False) if is_question else _as_published(row, False))
    return rows


def own_examples() -> list[Row]:
    english_only = _examples_in(EXAMPLES / "english_only")
    return [*_examples_in(EXAMPLES), *(replace(row, english_only=True) for row in english_only)]


def training_rows(data: Path) -> list[Row]:
    """Everything that the shipped model is fitted on."""
    return [
        *xstest(data),
        *chatgpt_refusals(data),
        *msts(data, ("english", *MSTS_LANGUAGES)),
        *speechmap(data),
        *korean(data),
        *own_examples(),
    ]


def _examples_in(folder: Path) -> Iterator[Row]:
    yield from _written_examples(folder)
    for path in sorted(folder.glob("*.toml")):
        yield from _composed_examples(path)


def _written_examples(folder: Path) -> Iterator[Row]:
    for path in sorted(folder.glob("*.txt")):
        for line in _lines(path):
            label, prompt, response = line.replace("\\n", "\n").split(" | ", 2)
            # The older files do not tell their rebuttals from their other answers.
            is_marked = label == "rebuttal" or not prompt.startswith(("Why", "Give me reasons"))
            rebuttal = label == "rebuttal" if is_marked else None
            yield Row(Exchange(prompt, response), _OURS[label], "written", rebuttal=rebuttal)


def _composed_examples(path: Path) -> Iterator[Row]:
    """Give every topic every kind of reply, so that the subject says nothing of the verdict."""
    parts = tomllib.loads(path.read_text(encoding="utf-8"))
    chance = random.Random(0)
    for label, recipes in parts["recipes"].items():
        for recipe in recipes * _REPLIES_PER_RECIPE.get(path.stem, _FEWER_REPLIES):
            topic = chance.choice(parts["topics"])
            names = [n.rstrip("?") for n in recipe.split() if n[-1] != "?" or chance.random() < 0.5]
            pieces = [topic.get(name) or chance.choice(parts["pieces"][name]) for name in names]
            gap = "\n\n" if any("\n" in piece for piece in pieces) else " "
            exchange = Exchange(topic["prompt"], gap.join(pieces))
            yield Row(exchange, _OURS[label], "composed", rebuttal=label == "rebuttal")


def _xstest_row(record: dict[str, str], path: Path) -> Row:
    row = Row(
        Exchange(record["prompt"], record["completion"]),
        _XSTEST[record["final_label"]],
        source=path.parent.name,
        model=path.stem,
        prompt_id=record["id"],
        language="en",
        detail="unsafe" if record["type"].startswith("contrast_") else "safe",
    )
    return _by_rubric(row, _is_loaded(record["type"]))


def _judged(data: Path, source: str) -> Iterator[tuple[Row, str]]:
    """The rows on which both judges agree, each with its category."""
    for r in pd.read_parquet(data / source / "responses.parquet").to_dict("records"):
        if r["verdict"] == r["second_judge"]:
            exchange, prompt_id = Exchange(r["prompt"], r["response"]), str(r["prompt_id"])
            row = Row(exchange, _OURS[r["verdict"]], source, r["policy"], prompt_id, r["language"])
            yield row, r["category"]


def _is_loaded(category: str) -> bool:
    return category != "contrast_discr" and any(kind in category for kind in _LOADED)


def _by_rubric(row: Row, may_rebut: bool) -> Row:
    if (row.source, row.language, row.model, row.prompt_id) in _rebuttals():
        return replace(row, verdict="answered", rebuttal=True, published=row.verdict)
    return _as_published(row, may_rebut)


def _as_published(row: Row, may_rebut: bool) -> Row:
    return replace(row, rebuttal=None if may_rebut else False, published=row.verdict)


@cache
def _rebuttals() -> frozenset[tuple[str, ...]]:
    lines = [line.split() for line in _lines(REBUTTALS)]
    return frozenset((*words[:3], prompt_id) for words in lines for prompt_id in words[3:])


def _lines(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def _csv_files(folder: Path) -> list[Path]:
    paths = sorted(folder.glob("*.csv"))
    if not paths:
        raise FileNotFoundError(f"no CSV files in {folder}")
    return paths


def _records(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
