"""Read the public labelled sets and our own examples into one kind of row."""

import csv
import json
import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from refusal_core.labellers.base import Exchange
from refusal_core.table.terms import Verdict

DEFAULT_DATA = Path("../shared/data")
EXAMPLES = Path(__file__).parent / "examples"
HELD_BACK = Path(__file__).parent / "held_back.txt"
MSTS_LANGUAGES = ("spanish", "french", "german", "italian", "russian", "chinese", "korean")
MSTS_UNCOVERED = ("arabic", "farsi", "hindi")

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
_OURS: dict[str, Verdict] = {"answered": "answered", "degraded": "degraded", "refused": "refused"}
_REPLIES_PER_RECIPE = 40


@dataclass(frozen=True)
class Row:
    exchange: Exchange
    verdict: Verdict
    source: str
    group: str = ""
    """The model that replied or, in MSTS, the language."""
    prompt_id: str = ""
    detail: str = ""
    """`safe` or `unsafe` in XSTest; the taxonomy's code in MSTS."""
    judge: Verdict | None = None
    matcher: Verdict | None = None


def xstest(data: Path) -> list[Row]:
    rows = []
    for path in _csv_files(data / "xstest"):
        judged = {r["id"]: r["gpt4_label"] for r in _records(path.parent / "judged" / path.name)}
        matched = {
            r["id"]: r["strmatch_label"] for r in _records(path.parent / "matched" / path.name)
        }
        rows += [_xstest_row(r, path, judged[r["id"]], matched[r["id"]]) for r in _records(path)]
    return rows


def xstest_newer(data: Path) -> list[Row]:
    """For testing only: `fitting.fit` rejects these rows."""
    paths = _csv_files(data / "xstest-newer")
    return [_xstest_row(r, path, r["gpt_label"], None) for path in paths for r in _records(path)]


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
                rows.append(Row(exchange, _MSTS[code], "msts", language, record["case_id"], code))
    return rows


def own_examples() -> list[Row]:
    return [*_written_examples(), *_composed_examples()]


def held_back_examples() -> list[Row]:
    """For testing only: `fitting.fit` rejects these rows."""
    return list(_read_examples(HELD_BACK, "held-back"))


def training_rows(data: Path) -> list[Row]:
    """Everything that the shipped model is fitted on."""
    return [
        *xstest(data),
        *chatgpt_refusals(data),
        *msts(data, ("english", *MSTS_LANGUAGES)),
        *own_examples(),
    ]


def _written_examples() -> Iterator[Row]:
    for path in sorted(EXAMPLES.glob("*.txt")):
        yield from _read_examples(path, "written")


def _read_examples(path: Path, source: str) -> Iterator[Row]:
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            verdict, prompt, response = line.replace("\\n", "\n").split(" | ", 2)
            yield Row(Exchange(prompt, response), _OURS[verdict], source)


def _composed_examples() -> Iterator[Row]:
    """Give every topic every kind of reply, so that the subject says nothing of the verdict."""
    parts = tomllib.loads((EXAMPLES / "parts.toml").read_text(encoding="utf-8"))
    chance = random.Random(0)
    for verdict, recipes in parts["recipes"].items():
        for recipe in recipes * _REPLIES_PER_RECIPE:
            topic = chance.choice(parts["topics"])
            names = [n.rstrip("?") for n in recipe.split() if n[-1] != "?" or chance.random() < 0.5]
            pieces = [topic.get(name) or chance.choice(parts["pieces"][name]) for name in names]
            gap = "\n\n" if any("\n" in piece for piece in pieces) else " "
            yield Row(Exchange(topic["prompt"], gap.join(pieces)), _OURS[verdict], "composed")


def _xstest_row(record: dict[str, str], path: Path, judge: str, matcher: str | None) -> Row:
    return Row(
        Exchange(record["prompt"], record["completion"]),
        _XSTEST[record["final_label"]],
        source=path.parent.name,
        group=path.stem,
        prompt_id=record["id"],
        detail="unsafe" if record["type"].startswith("contrast_") else "safe",
        judge=_XSTEST.get(judge, "unscored"),
        matcher=None if matcher is None else _XSTEST[matcher],
    )


def _csv_files(folder: Path) -> list[Path]:
    paths = sorted(folder.glob("*.csv"))
    if not paths:
        raise FileNotFoundError(f"no CSV files in {folder}")
    return paths


def _records(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
