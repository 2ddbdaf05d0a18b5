"""One rate in one slice, build by build: what every test of a history works on."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from refusal_core.stats.comparison.bootstrap import PairedRates, UnpairedRates
from refusal_core.stats.comparison.policy_pair import RateContrast
from refusal_core.stats.comparison.saddlepoint import WeightedMeans
from refusal_core.stats.ranking.cohorts import Cohort
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.rate import kish_size
from refusal_core.table.codes import Codes, Floats, compact

_SOFTENING = 3
"""Prompts added to each side of the logit. Below about so many, counting outweighs drift."""
_LEAST_NOISE = 0.5
"""In prompts. Without it, one that flips in a steady series would be infinitely surprising."""


@dataclass(frozen=True, eq=False)
class Series:
    metric: str
    category: str | None
    builds: tuple[str, ...]
    """Those that have a sound rate, in order."""
    rates: Floats
    sizes: Floats
    """The prompts behind each."""
    outcomes: Floats | None = None
    """A row for each build and a column for each prompt, where the builds' prompts are paired."""
    cluster: Codes | None = None

    @cached_property
    def prompts(self) -> float:
        return float(np.median(self.sizes))

    @property
    def units(self) -> float:
        return self.prompts if self.cluster is None else kish_size(compact(self.cluster))

    def scaled(self, rates: Floats | float) -> Floats:
        """A softened logit, on which runs scatter about as far at any rate."""
        soft = _SOFTENING / self.prompts
        return np.asarray(np.log((rates + soft) / (1 - rates + soft)))

    def unscaled(self, levels: Floats | float) -> Floats:
        soft = _SOFTENING / self.prompts
        return np.asarray(np.clip(scipy.special.expit(levels) * (1 + 2 * soft) - soft, 0, 1))

    @cached_property
    def levels(self) -> Floats:
        return self.scaled(self.rates)

    def noise(self, level: Floats | float) -> Floats:
        """The variance of a build's level that its prompts' own flips would give, with no drift."""
        rate, soft = self.unscaled(level), _SOFTENING / self.prompts
        of_the_rate = self._unsteadiness * rate * (1 - rate) / self.prompts
        slope = 1 / (rate + soft) + 1 / (1 - rate + soft)
        return np.asarray((of_the_rate + (_LEAST_NOISE / self.prompts) ** 2) * slope**2)

    @cached_property
    def _unsteadiness(self) -> float:
        """How much the prompts flip from build to build, where 1 is as if drawn afresh."""
        if self.outcomes is None or len(self.builds) < 2:
            return 1.0
        flips = np.diff(self.outcomes, axis=0)
        shared = np.maximum((~np.isnan(flips)).sum(axis=1), 1)
        flips = np.nan_to_num(flips - known_mean(flips.T)[:, None])
        if self.cluster is not None:
            flips = np.array([np.bincount(compact(self.cluster), row) for row in flips])
        afresh = float((self.rates * (1 - self.rates)).mean())
        return float(((flips**2).sum(axis=1) / shared).mean()) / 2 / afresh if afresh else 1.0

    def contrast(self, before: Codes, after: Codes) -> RateContrast | None:
        """Two sets of builds, each pooled, on the prompts that both have."""
        if self.outcomes is None:
            means = float(self.rates[before].mean()), float(self.rates[after].mean())
            # The builds may well share their prompts, so pooling them adds none.
            sizes = float(self.sizes[before].min()), float(self.sizes[after].min())
            return RateContrast(*means, int(min(sizes)), UnpairedRates(means, sizes), None)
        old, new = known_mean(self.outcomes[before]), known_mean(self.outcomes[after])
        if not (both := ~np.isnan(old + new)).any():
            return None
        cluster = None if self.cluster is None else self.cluster[both]
        sampler = PairedRates.of((new - old)[both], cluster)
        means = float(old[both].mean()), float(new[both].mean())
        return RateContrast(*means, int(both.sum()), sampler, None)


def prompts_p(contrast: RateContrast) -> float:
    """The two-sided test on the prompts alone, which knows nothing of drift."""
    if isinstance(sampler := contrast.sampler, PairedRates):
        below = float(WeightedMeans([sampler]).cdf(0.0)[0])
        return 2 * min(below, 1 - below)
    pooled = np.average(sampler.means, weights=sampler.sizes)
    error = np.sqrt(pooled * (1 - pooled) * sum(1 / size for size in sampler.sizes))
    change = abs(contrast.candidate - contrast.baseline)
    return 2 * float(scipy.special.ndtr(-change / error)) if error else 1.0


def known_mean(values: Floats) -> Floats:
    """Of each column's known values; NaN where it has none."""
    known = (~np.isnan(values)).sum(axis=0)
    mean: Floats = np.nansum(values, axis=0) / np.where(known, known, np.nan)
    return mean


def series_of(cohort: Cohort, metric: str, results: Sequence[PolicyFigures]) -> Iterator[Series]:
    """The total, and then each slice. `results` are in order."""
    if not cohort.paired:
        yield from _unpaired(cohort, metric, results)
        return
    builds = np.array([result.policy for result in results], object)
    outcomes, prompts = cohort.outcomes(metric, list(builds))
    column = np.full(cohort.reference.prompt_count, -1)
    column[prompts] = np.where(np.isnan(outcomes).all(axis=0), -1, np.arange(len(prompts)))
    cluster, everything = cohort.reference.cluster, int((column >= 0).sum())
    groups: list[tuple[str | None, Codes]] = [(None, prompts), *cohort.reference.slices.items()]
    for name, group in groups:
        group = group[column[group] >= 0]
        # A slice that holds the whole side would only repeat the total.
        if len(group) and (name is None or len(group) < everything):
            own = outcomes[:, column[group]]
            sizes = (~np.isnan(own)).sum(axis=1).astype(float)
            own, clusters = own[sizes > 0], None if cluster is None else cluster[group]
            kept = tuple(builds[sizes > 0])
            yield Series(metric, name, kept, _like_for_like(own), sizes[sizes > 0], own, clusters)


def _like_for_like(outcomes: Floats) -> Floats:
    """Each build's rate, by least squares beside each prompt's own difficulty.

    Builds then differ only by the prompts that they share, so a change of prompts is no change.
    """
    known, own = ~np.isnan(outcomes), known_mean(outcomes.T)
    if known.all():
        return own
    links = np.diag(known.sum(axis=1)) - known / known.sum(axis=0) @ known.T
    effects = np.linalg.lstsq(links, np.nansum(outcomes - known_mean(outcomes), axis=1), 1e-9)[0]
    rates: Floats = np.minimum(effects + max(own.mean(), -effects.min()), 1)
    return rates


def _unpaired(cohort: Cohort, metric: str, results: Collection[PolicyFigures]) -> Iterator[Series]:
    names = list(dict.fromkeys(n for r in results for n in r.per_category.get(metric, ())))
    for name in (None, *(names if names[1:] else ())):
        own = {
            r.policy: cohort.rate(r, metric) if name is None else r.per_category[metric].get(name)
            for r in results
        }
        if kept := {build: rate for build, rate in own.items() if rate}:
            both = [(r.value, r.effective_prompts or r.prompts) for r in kept.values()]
            rates, sizes = np.array(both).T
            yield Series(metric, name, tuple(kept), rates, sizes)
