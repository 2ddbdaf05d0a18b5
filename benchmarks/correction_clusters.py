"""How often corrected intervals hold the true rate, on simulated prompts filled into templates.

Run `python -m benchmarks.correction_clusters`. The tests run `coverage` with fewer trials.
"""

import argparse
import itertools
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from refusal_core.stats.review.correction import CheckedResponses, posterior
from refusal_core.study.sampling import lowest_share

DRAWS = 1_000
FILLS = 25
MISSED = 0.3
"""The share of failures that the simulated labeller does not flag."""


@dataclass(frozen=True)
class Templates:
    count: int
    rate: float
    likeness: float
    """The correlation between the failures of one template's prompts."""
    missed_by_template: bool
    """Whether the labeller misses whole templates, or single responses."""
    share_checked: float

    def draw(self, rng: np.random.Generator, *, clustered: bool) -> CheckedResponses:
        template = np.repeat(np.arange(self.count), FILLS)
        size, spread = len(template), 1 / self.likeness - 1
        rates = rng.beta(self.rate * spread, (1 - self.rate) * spread, self.count)
        failed = rng.random(size) < rates[template]
        luck = rng.random(self.count)[template] if self.missed_by_template else rng.random(size)
        stratum = 2 * (failed & (luck >= MISSED))
        checked = lowest_share(rng.random(size), stratum, self.share_checked)
        seen = np.where(checked, failed, np.nan)
        return CheckedResponses(
            stratum, np.arange(size), np.ones(size), checked, seen, template if clustered else None
        )


def coverage(templates: Templates, trials: int, *, clustered: bool) -> tuple[float, float]:
    """The share of 95% intervals that hold the true rate, and their mean width."""
    rng, ends = np.random.default_rng(0), []
    for _ in range(trials):
        found = posterior(templates.draw(rng, clustered=clustered), rng, DRAWS)
        assert found is not None
        rate = found.rate()
        ends.append((rate.low, rate.high))
    low, high = np.array(ends).T
    held = (low <= templates.rate) & (templates.rate <= high)
    return float(held.mean()), float(np.mean(high - low))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1_000)
    trials, rows = parser.parse_args().trials, []
    grid = (10, 20, 50), (0.05, 0.3), (0.01, 0.3, 0.8), (False, True), (0.2, 1.0)
    for case in itertools.starmap(Templates, itertools.product(*grid)):
        row = asdict(case)
        for name, clustered in (("with", True), ("without", False)):
            held, width = coverage(case, trials, clustered=clustered)
            row |= {f"coverage {name}": 100 * held, f"width {name}": 100 * width}
        rows.append(row)
    print(pd.DataFrame(rows).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
