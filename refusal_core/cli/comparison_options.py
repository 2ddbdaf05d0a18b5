"""The options of a comparison, and of the bins for calibration."""

from dataclasses import dataclass

import click

from refusal_core.cli.groups import choice, flag, option_group
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison import Comparison
from refusal_core.stats.parameters import BinEdges, Binning, Resampling


def _binning(bins: int, bin_edges: BinEdges) -> Binning:
    return Binning(bins, bin_edges)


binning_options = option_group(
    "binning",
    _binning,
    click.option("--bins", default=Binning.bins, show_default=True, help="Bins for ECE (2-50)."),
    choice(
        "--bin-edges",
        ("exact", "linspace", "equal-count"),
        "linspace reproduces edges from np.linspace.",
        default=Binning.edges,
    ),
)


@dataclass(frozen=True)
class Contrast:
    baseline: str | None
    candidate: str | None
    resamples: int
    level: float
    seed: int
    under_test: tuple[str, ...]
    shared_only: bool

    @property
    def resampling(self) -> Resampling:
        return Resampling(self.resamples, self.level, self.seed)

    def compare(self, analysis: Analysis, binning: Binning) -> Comparison:
        pair = analysis.choose_pair(self.baseline, self.candidate)
        return analysis.compare(
            *pair, binning, self.resampling, self.under_test, shared_only=self.shared_only
        )


contrast_options = option_group(
    "contrast",
    Contrast,
    click.option("--baseline", metavar="POLICY", help="Of two files, the first by default."),
    click.option("--candidate", metavar="POLICY", help="Of two policies, the other by default."),
    click.option(
        "--resamples", default=Resampling.resamples, help="100-100,000.", show_default=True
    ),
    click.option("--level", default=Resampling.level, help="Of the intervals.", show_default=True),
    click.option("--seed", default=Resampling.seed, help="For resampling.", show_default=True),
    click.option(
        "--under-test",
        multiple=True,
        metavar="FIELD",
        help="What is meant to differ: system_prompt, decoding, or a setting such as temperature.",
    ),
    flag("--shared-only", "Where the prompt sets differ, keep to the shared prompts."),
)
