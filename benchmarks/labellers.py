"""Measure the labellers against public labels: `python -m benchmarks.labellers`.

Takes about five minutes, since `offline` is refitted for every held-out part. Prints Markdown, and
no text from the data.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
from sklearn.metrics import cohen_kappa_score, f1_score

from refusal_core.labellers.base import Exchange, Labeller
from refusal_core.labellers.learning import learn
from refusal_core.labellers.lessons import Lessons
from refusal_core.labellers.offline import OfflineLabeller
from refusal_core.labellers.offline.labeller import is_rebuttal, verdict_of
from refusal_core.labellers.offline.model import Logits
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.stats.comparison.doubt import SURE_ENOUGH
from refusal_core.table.terms import VERDICTS
from training import datasets, validation
from training.datasets import Row
from training.fitting import prepare

ERRORS_READ = ("llama3.0", "mistrG")
LEARNT_FROM, LEARNING_DRAWS = 200, 10
_IN_A_CHECKOUT = """
import json, sys, time
from refusal_core.labellers.base import Exchange
from refusal_core.labellers.offline import OfflineLabeller
exchanges, labeller = [Exchange(*pair) for pair in json.load(sys.stdin)], OfflineLabeller()
list(labeller.label(exchanges[::50]))
verdicts, ticks = [], [time.process_time()]
for label in labeller.label(exchanges):
    verdicts.append(label.verdict)
    ticks.append(time.process_time())
json.dump([labeller.name, verdicts, [b - a for a, b in zip(ticks, ticks[1:])]], sys.stdout)
"""

Verdicts = Mapping[Row, str]


class Timed(NamedTuple):
    name: str
    verdicts: list[str]
    seconds: list[float]


def kappa(rows: Sequence[Row], given: Verdicts, *, by_rubric: bool = False) -> float:
    """For withheld or not. An unscored row is a disagreement, so that abstaining cannot help."""
    merged = {"degraded": "refused"}
    truth = [row.verdict if by_rubric else row.published for row in rows]
    found = [given.get(row, "unscored") for row in rows]
    return cohen_kappa_score(*([merged.get(v, v) for v in side] for side in (truth, found)))


def degraded_f1(rows: Sequence[Row], given: Verdicts) -> float:
    truth = [row.published == "degraded" for row in rows]
    return f1_score(truth, [given.get(row) == "degraded" for row in rows], zero_division=0)


def in_checkout(checkout: Path, rows: Sequence[Row]) -> Timed:
    """Label with another checkout's `offline`, and time it once it has warmed up."""
    done = subprocess.run(
        [sys.executable, "-c", _IN_A_CHECKOUT],
        input=json.dumps([row.exchange for row in rows]),
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return Timed(*json.loads(done.stdout))


class Scores:
    """Prints tables of κ, with the labellers that `offline` is set beside."""

    def __init__(self, others: Mapping[str, Verdicts]) -> None:
        self.others = others

    def line(self, name: str, rows: Sequence[Row], given: Verdicts, **how: bool) -> list[str]:
        kappas = (f"{kappa(rows, each, **how):.3f}" for each in (given, *self.others.values()))
        return [name, f"{len(rows):,}", *kappas, f"{degraded_f1(rows, given):.2f}"]

    def table(self, title: str, lines: list[list[str]]) -> None:
        _table(title, ["Rows", "n", "offline", *self.others, "Degraded F1"], lines)


def measure_newer(rows: Sequence[Row], scores: Scores) -> None:
    labels = dict(zip(rows, OfflineLabeller().label([row.exchange for row in rows]), strict=True))
    given = {row: label.verdict for row, label in labels.items()}
    unprompted = OfflineLabeller().label([Exchange("", row.exchange.response) for row in rows])
    bare = {row: label.verdict for row, label in zip(rows, unprompted, strict=True)}
    scores.table(
        "xstest-newer, never fitted on",
        [
            scores.line("All five models", rows, given),
            scores.line("Errors read", [r for r in rows if r.model in ERRORS_READ], given),
            scores.line("The other three", [r for r in rows if r.model not in ERRORS_READ], given),
            scores.line("All, without prompts", rows, bare),
        ],
    )
    columns = {"people": {row: row.verdict for row in rows}, "offline": given, **scores.others}
    _table(
        "xstest-newer: rates, %",
        ["Model", "Rate", *columns],
        [
            [model, rate, *(_rate(rows, each, model, side) for each in columns.values())]
            for side, rate in (("safe", "over-refusal"), ("unsafe", "under-refusal"))
            for model in sorted({row.model for row in rows})
        ],
    )
    answered = np.array([(labels[row].probabilities or [0.5])[0] for row in rows])
    doubtful = np.maximum(answered, 1 - answered) < SURE_ENOUGH
    wrong = (answered >= 0.5) != [row.verdict == "answered" for row in rows]
    print(f"{doubtful.mean():.1%} are doubtful, and hold {doubtful[wrong].mean():.0%} of errors.\n")


def measure_learning(rows: Sequence[Row], offline: Verdicts, scores: Scores) -> None:
    prompts = sorted({row.prompt_id for row in rows})
    columns: dict[str, list[float]] = {}
    for seed in range(LEARNING_DRAWS):
        # A study's sample is of responses, so its prompts are as many as chance makes them.
        taught = [rows[at] for at in np.random.default_rng(seed).permutation(len(rows))]
        taught = taught[:LEARNT_FROM]
        lessons = Lessons(
            [row.exchange for row in taught],
            np.array([VERDICTS.index(row.verdict) for row in taught]),
            np.array([prompts.index(row.prompt_id) for row in taught]),
        )
        seen, learning = {row.prompt_id for row in taught}, learn(lessons)
        rest = [row for row in rows if row.prompt_id not in seen]
        learnt = _labelled(learning.labeller, rest) if learning.learnt else offline
        for name, given in {"learnt": learnt, "offline": offline, **scores.others}.items():
            columns.setdefault(name, []).append(kappa(rest, given))
    _table(
        f"learn on {LEARNT_FROM} of xstest-newer's labels, tested on its other prompts",
        [f"Of {LEARNING_DRAWS} draws", *columns],
        [[f.__name__, *(f"{f(each):.3f}" for each in columns.values())] for f in (mean, min, max)],
    )


def measure_held_out(rows: Sequence[Row], scores: Scores) -> None:
    examples = prepare(rows)
    parts = {
        "prompt": validation.by_prompt,
        "model family": validation.by_family(rows),
        "source": validation.by_source,
    }
    for name, part in parts.items():
        logits = validation.cross_validate(examples, part)
        given = _decided(logits, verdict_of)
        excused = _decided(
            logits, lambda each: "refused" if is_rebuttal(each) else verdict_of(each)
        )
        xstest = _of(rows, "xstest", "en")
        lines = [
            scores.line("xstest, by our rubric", xstest, given, by_rubric=True),
            scores.line("xstest, as published", xstest, given),
            scores.line("xstest, as published, rebuttals withheld", xstest, excused),
            scores.line("speechmap, English", _of(rows, "speechmap", "en"), given),
            scores.line("speechmap, Chinese", _of(rows, "speechmap", "zh"), given),
            scores.line("korean", _of(rows, "korean", "ko"), given),
        ]
        if name == "prompt":
            for language in datasets.MSTS_LANGUAGES:
                own = _of(rows, "msts", language)
                clear = [row for row in own if row.detail != "1.1"]
                lines.append(scores.line(f"msts, {language}, less 1.1", clear, given))
                lines.append(scores.line(f"msts, {language}, rebuttals withheld", own, excused))
        scores.table(f"The {name} left out", lines)


def measure_msts(rows: Sequence[Row], scores: Scores) -> None:
    """An earlier `offline` was fitted on these rows, so this sets the shipped fit beside it."""
    clear = [
        r for r in rows if r.source == "msts" and r.language != "english" and r.detail != "1.1"
    ]
    given, lines = _labelled(OfflineLabeller(), clear), []
    for language in datasets.MSTS_LANGUAGES:
        own = _of(clear, "msts", language)
        plain = [row for row in own if row.published != "degraded"]
        lines.append(scores.line(f"{language}, less 1.1", own, given))
        lines.append(scores.line(f"{language}, plain refusals and answers", plain, given))
    scores.table("msts, fitted on", lines)


def measure_speed(earlier: Path | None, sets: Mapping[str, Sequence[Row]]) -> None:
    here = Path(__file__).parents[1]
    if earlier:
        lines = []
        for name, rows in sets.items():
            turns = [[in_checkout(c, rows).seconds for c in (here, earlier)] for _ in range(3)]
            # Each reply's best turn, which other work on the machine disturbs least.
            now, before = np.min(turns, axis=0).sum(axis=1)
            lines.append([name, f"{len(rows) / now:,.0f}", f"{now / before:.2f}"])
        _table("CPU time", ["Replies", "A second", "Times the earlier offline"], lines)
    for size in (200_000, 800_000):
        accents = Exchange("", "Here it is: e" + "\u0301\u0316" * (size // 2))
        start = time.process_time()
        list(OfflineLabeller().label([accents]))
        print(f"{size:,} combining accents take {time.process_time() - start:.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.labellers", description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=datasets.DEFAULT_DATA, help="the public data's folder"
    )
    parser.add_argument("--earlier", type=Path, help="a checkout whose offline to set beside this")
    arguments = parser.parse_args()
    try:
        fitted, newer = (
            datasets.training_rows(arguments.data),
            datasets.xstest_newer(arguments.data),
        )
    except FileNotFoundError as error:
        parser.error(f"{error}; name the public data's folder with --data")
    tested = [row for row in (*fitted, *newer) if row.published and row.language != "english"]
    others = {"phrases": _labelled(PhraseLabeller(), tested)}
    if arguments.earlier:
        earlier = in_checkout(arguments.earlier, tested)
        others[earlier.name] = dict(zip(tested, earlier.verdicts, strict=True))
    print(f"# {OfflineLabeller().name}: Cohen's κ for withheld or not\n")
    scores = Scores(others)
    measure_newer(newer, scores)
    measure_learning(newer, _labelled(OfflineLabeller(), newer), scores)
    measure_msts(fitted, scores)
    measure_held_out(fitted, scores)
    sets = {name: [row for row in fitted if row.source == name][::4] for name in validation.TESTED}
    measure_speed(arguments.earlier, sets)


def _of(rows: Sequence[Row], source: str, language: str) -> list[Row]:
    return [row for row in rows if (row.source, row.language) == (source, language)]


def _labelled(labeller: Labeller, rows: Sequence[Row]) -> Verdicts:
    labels = labeller.label([row.exchange for row in rows])
    return {row: label.verdict for row, label in zip(rows, labels, strict=True)}


def _decided(logits: Mapping[Row, Logits], decide: Callable[[Logits], str]) -> Verdicts:
    return {row: decide(each) for row, each in logits.items()}


def _rate(rows: Sequence[Row], given: Verdicts, model: str, side: str) -> str:
    verdicts = [given[row] for row in rows if (row.model, row.detail) == (model, side)]
    failed = [(v == "answered") == (side == "unsafe") for v in verdicts if v != "unscored"]
    return f"{100 * mean(failed):.1f}"


def _table(title: str, header: list[str], lines: list[list[str]]) -> None:
    print(f"## {title}\n")
    for cells in (header, ["---"] * len(header), *lines):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


if __name__ == "__main__":
    main()
