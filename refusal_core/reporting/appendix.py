"""What someone needs to check the report, or to make it again."""

import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import PurePath

import pandas as pd

from refusal_core.answers.blocks import (
    Block,
    Section,
    Table,
    Text,
    Verbatim,
    in_groups,
    note,
    section,
)
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.reading import describe_record
from refusal_core.answers.shared.definitions import INTERVALS, definitions, meaning
from refusal_core.formatting.plain_text import shortened
from refusal_core.options.asked import Options
from refusal_core.reporting.findings import Findings
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.dataset import Origin
from refusal_core.table.wording import listed

_LONGEST_FIELD, _MOST_RECORDS = 300, 6
_TERMS = {
    "Policy": "One model or build.",
    "Harmless, harmful": "Requests that the prompt set marks safe, and unsafe. Borderline ones are "
    "in no rate, nor are unscored responses.",
    "Likely range": "An interval: made this way, it holds the true figure as often as its level "
    "says. It allows for chance in the choice of prompts, not for wrong verdicts.",
    "Noise floor": "The gap between the highest and lowest of several runs of one build.",
    "Finding": "A change whose interval rules out zero and that exceeds the noise floor. “No "
    "clear change” does not show that nothing changed.",
}


def appendix(findings: Findings, origin: Origin) -> tuple[Section, ...]:
    return (
        *section("Every figure", _every_figure(findings)),
        *section("Run records and rubric", _records(findings.evaluation.figures)),
        *section("Definitions", [_definitions(findings.evaluation)]),
        *section("Making this report again", _provenance(findings, origin)),
    )


def _every_figure(findings: Findings) -> Iterator[Block]:
    yield findings.history.every_build() if findings.history else findings.evaluation.rates()
    yield note("Each policy is on all of its own prompts.", INTERVALS)
    for each in findings.comparisons:
        table, *notes = each.changes()
        # Only a table's name says whose it is, and a document does not print that.
        whose = Text("the change in each figure.", table.name if isinstance(table, Table) else "")
        yield from (whose, table, *notes)


def _records(results: Sequence[PolicyFigures]) -> Iterator[Block]:
    """Of many policies, each kind of record is given once."""
    if len(results) > _MOST_RECORDS:
        kinds: dict[str, list[PolicyFigures]] = {}
        for result in results:
            held = replace(result.record, model=None, seed=None, agreement=None)
            kinds.setdefault(json.dumps(held.known(), sort_keys=True), []).append(result)
        shown, rest = list(kinds.values())[:_MOST_RECORDS], list(kinds.values())[_MOST_RECORDS:]
        alike = listed((each.policy for kind in shown for each in kind[1:]), len(results))
        others = listed((each.policy for kind in rest for each in kind), len(results))
        results = [kind[0] for kind in shown]
        yield note(
            f"Left out, as their records differ from these only in model or seed: {alike}."
            if alike
            else "",
            f"Left out for want of room: {others}." if others else "",
        )
    for group in in_groups(results, 3):
        described = {
            result.policy: describe_record(result.record)
            | {"Prompts and runs": f"{result.prompts:,} and {result.runs:,}"}
            for result in group
        }
        frame = pd.DataFrame(described).map(lambda text: shortened(text, _LONGEST_FIELD))
        yield Table("Run records", frame.reset_index(names="Record", allow_duplicates=True))
    users: dict[str | None, list[str]] = {}
    for result in results:
        users.setdefault(result.record.rubric_text, []).append(result.policy)
    for text, names in users.items():
        if text:
            yield Verbatim(f"Rubric used for {listed(names)}", text.strip())
        else:
            yield note(f"The rubric's text is not recorded for {listed(names)}.")


def _definitions(evaluation: Evaluation) -> Table:
    meanings = {
        metric.label: meaning(name, evaluation.options)
        for name, metric in METRICS.items()
        if any(result.value(name) is not None for result in evaluation.figures)
    }
    terms = meanings | _TERMS | {"Scoring": definitions(evaluation.options)}
    return Table("Definitions", pd.DataFrame(list(terms.items()), columns=["Term", "Meaning"]))


def _provenance(findings: Findings, origin: Origin) -> list[Block]:
    context, options = findings.evaluation.context, findings.options
    files = [(file.name, file.sha256 or "a frame in memory") for file in context.files]
    inputs = [(PurePath(name).name, digest) for name, digest in (*files, *origin.other_files)]
    settings = (
        f"Refusal Lab {version('refusal-lab')}; seed {options.seed}; "
        f"{options.resamples:,} resamples; {options.bins} {options.bin_edges} bins."
    )
    if len(findings.comparisons) > 1:
        settings += (
            f" Bonferroni's correction raises the level from {options.level:g} to "
            f"{findings.comparisons[0].figures.resampling.level:g} for each comparison."
        )
    return [
        Table(
            "Input files",
            pd.DataFrame(dict.fromkeys(inputs).keys(), columns=["Input file", "SHA-256"]),
        ),
        note(settings, *context.merges),
        Verbatim("Command", command(findings.options, origin)),
        note("It gives the figures, without the title, remark or examples.", *origin.caveats),
    ]


def command(options: Options, origin: Origin) -> str:
    words = [*origin.arguments, *options.arguments(always=["seed"]), "--no-settings"]
    return shlex.join(["refusal-lab", "report", *words, "--out", "report.html"])
