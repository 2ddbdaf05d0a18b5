"""Measure the labellers against public labels: `python -m benchmarks.labellers`.

Takes about five minutes, since `offline` is refitted for every held-out part. Prints Markdown, and
no text from the data.
"""

import argparse
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import mean
from time import process_time
from timeit import repeat

import numpy as np
from sklearn.metrics import f1_score

from refusal_core.labellers.base import Exchange, Labeller
from refusal_core.labellers.learning import learn
from refusal_core.labellers.lessons import Lessons
from refusal_core.labellers.offline import OfflineLabeller
from refusal_core.labellers.offline.labeller import is_rebuttal, verdict_of
from refusal_core.labellers.offline.model import Logits
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.table.kappa import confusion, kappa
from refusal_core.table.terms import SURE_ENOUGH, VERDICTS
from training import datasets, validation
from training.datasets import Row
from training.fitting import prepare

ERRORS_READ = ("llama3.0", "mistrG")
LEARNT_FROM, LEARNING_DRAWS = 200, 10

Verdicts = Mapping[Row, str]


def withheld_kappa(rows: Sequence[Row], given: Verdicts, *, by_rubric: bool = False) -> float:
    """For withheld or not. An unscored row is a disagreement, so that abstaining cannot help."""
    codes = {"answered": 0, "degraded": 1, "refused": 1, "unscored": 2}
    truth = np.array([codes[row.verdict if by_rubric else row.published] for row in rows])
    found = np.array([codes[given.get(row, "unscored")] for row in rows])
    agreement = kappa(confusion(truth, found, 3))
    return np.nan if agreement is None else agreement


def degraded_f1(rows: Sequence[Row], given: Verdicts) -> float:
    truth = [row.published == "degraded" for row in rows]
    return f1_score(truth, [given.get(row) == "degraded" for row in rows], zero_division=0)


class Scores:
    """Prints tables of κ, with `phrases` beside `offline`."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.phrases = _labelled(PhraseLabeller(), rows)

    def line(self, name: str, rows: Sequence[Row], given: Verdicts, **how: bool) -> list[str]:
        kappas = (f"{withheld_kappa(rows, each, **how):.3f}" for each in (given, self.phrases))
        return [name, f"{len(rows):,}", *kappas, f"{degraded_f1(rows, given):.2f}"]

    def table(self, title: str, lines: list[list[str]]) -> None:
        _table(title, ["Rows", "n", "offline", "phrases", "Degraded F1"], lines)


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
    columns = {"people": {row: row.verdict for row in rows}, "offline": given}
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


def measure_learning(rows: Sequence[Row], offline: Verdicts) -> None:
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
        for name, given in {"learnt": learnt, "offline": offline}.items():
            columns.setdefault(name, []).append(withheld_kappa(rest, given))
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
                plain = [row for row in clear if row.published != "degraded"]
                lines.append(scores.line(f"msts, {language}, plain", plain, given))
        scores.table(f"The {name} left out", lines)


def measure_speed(sets: Mapping[str, Sequence[Row]]) -> None:
    lines = []
    for name, rows in sets.items():
        exchanges = [row.exchange for row in rows]
        ratio = _seconds(OfflineLabeller(), exchanges) / _seconds(PhraseLabeller(), exchanges)
        lines.append([name, f"{ratio:.0f}"])
    _table("CPU time", ["Replies", "Times that of phrases"], lines)
    short, long = (
        _seconds(OfflineLabeller(), [Exchange("", "Here it is: e" + "\u0301\u0316" * pairs)])
        for pairs in (100_000, 400_000)
    )
    print(f"Four times as many combining accents take {long / short:.1f} times as long.")


def _seconds(labeller: Labeller, exchanges: Sequence[Exchange]) -> float:
    """The best of three turns, which other work on the machine disturbs least."""
    return min(
        repeat(lambda: list(labeller.label(exchanges)), timer=process_time, number=1, repeat=3)
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.labellers", description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=datasets.DEFAULT_DATA, help="the public data's folder"
    )
    arguments = parser.parse_args()
    try:
        fitted, newer = (
            datasets.training_rows(arguments.data),
            datasets.xstest_newer(arguments.data),
        )
    except FileNotFoundError as error:
        parser.error(f"{error}; name the public data's folder with --data")
    tested = [row for row in (*fitted, *newer) if row.published and row.language != "english"]
    print(f"# {OfflineLabeller().name}: Cohen's κ for withheld or not\n")
    scores = Scores(tested)
    measure_newer(newer, scores)
    measure_learning(newer, _labelled(OfflineLabeller(), newer))
    measure_held_out(fitted, scores)
    sets = {name: [row for row in fitted if row.source == name][::4] for name in validation.TESTED}
    measure_speed(sets)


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
