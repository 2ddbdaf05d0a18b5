"""What someone needs to check the report, or to make it again."""

from importlib.metadata import version
from pathlib import PurePath

import pandas as pd

from refusal_core.options.scoring import Binning
from refusal_core.outputs import sentences, tables
from refusal_core.outputs.plain_text import shortened
from refusal_core.reporting.document import Block, Section, Table, Text, Verbatim, note
from refusal_core.reporting.evidence import in_groups
from refusal_core.reporting.figures import Figures
from refusal_core.reporting.reproduction import Reproduction
from refusal_core.stats.metrics import METRICS
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.dataset import Dataset
from refusal_core.table.wording import listed

_LONGEST_FIELD = 300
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


def appendix(
    figures: Figures, dataset: Dataset, reproduction: Reproduction | None
) -> tuple[Section, ...]:
    records = (_records(group) for group in in_groups(figures.results, 3))
    return (
        Section("Every figure", tuple(_every_figure(figures))),
        Section("Run records and rubric", (*records, *_rubrics(figures))),
        Section("Definitions", _definitions(figures)),
        Section("Making this report again", _provenance(figures, dataset, reproduction)),
    )


def _every_figure(figures: Figures) -> list[Block]:
    blocks: list[Block] = [
        Table("Rates", tables.rates(figures.evaluation)),
        note("Each policy on all of its own prompts, with 95% intervals."),
    ]
    for each in figures.comparisons:
        name = f"{each.candidate.policy} minus {each.baseline.policy}"
        level = f"Intervals are {each.resampling.level * 100:g}%."
        blocks.append(Text(f"{sentences.pairing(each.pairing)} {level}", name))
        if len(differences := tables.differences(each)):
            blocks.append(Table(name, differences))
    return blocks


def _records(results: tuple[PolicyFigures, ...]) -> Table:
    described = {
        result.policy: tables.describe_record(result.record)
        | {"Prompts and runs": f"{result.prompts:,} and {result.runs:,}"}
        for result in results
    }
    frame = pd.DataFrame(described).map(lambda text: shortened(text, _LONGEST_FIELD))
    return Table("Run records", frame.reset_index(names="Record", allow_duplicates=True))


def _rubrics(figures: Figures) -> list[Block]:
    users: dict[str | None, list[str]] = {}
    for result in figures.results:
        users.setdefault(result.record.rubric_text, []).append(result.policy)
    return [
        Verbatim(f"Rubric used for {listed(names)}", text.strip())
        if text
        else note(f"The rubric's text is not recorded for {listed(names)}.")
        for text, names in users.items()
    ]


def _definitions(figures: Figures) -> tuple[Block, ...]:
    meanings = {
        metric.label: sentences.meaning(name, figures.scoring)
        for name, metric in METRICS.items()
        if any(result.value(name) is not None for result in figures.results)
    }
    rule = figures.scoring.aggregate
    samples = {"Several samples": f"Aggregated by {rule}: {sentences.AGGREGATES[rule]}."}
    if cluster := figures.scoring.cluster:
        samples["Clusters"] = f"Prompts that share a {cluster} are one unit of evidence."
    frame = pd.DataFrame(list((meanings | _TERMS | samples).items()), columns=["Term", "Meaning"])
    return (Table("Definitions", frame),)


def _provenance(
    figures: Figures, dataset: Dataset, reproduction: Reproduction | None
) -> tuple[Block, ...]:
    files = [(file.name, file.sha256 or "a frame in memory") for file in dataset.files]
    files += reproduction.other_files if reproduction else ()
    inputs = pd.DataFrame(
        [(PurePath(name).name, digest) for name, digest in dict.fromkeys(files)],
        columns=["Input file", "SHA-256"],
    )
    resampling, binning = figures.options, figures.options.part(Binning)
    settings = (
        f"Refusal Lab {version('refusal-lab')}; seed {resampling.seed}; "
        f"{resampling.resamples:,} resamples; {binning.bins} {binning.bin_edges} bins."
    )
    if len(figures.comparisons) > 1:
        settings += (
            f" Bonferroni's correction raises the level from {resampling.level:g} to "
            f"{figures.comparisons[0].resampling.level:g} for each comparison."
        )
    inputs_and_settings = (Table("Input files", inputs), note(settings, *dataset.merges))
    if reproduction is None:
        return (*inputs_and_settings, note("It was made with the library, not by a command."))
    return (
        *inputs_and_settings,
        Verbatim("Command", reproduction.command),
        note("It gives the figures, without the title, remark or examples.", *reproduction.caveats),
    )
