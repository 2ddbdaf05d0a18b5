"""Two policies side by side: what can be worked out before any resampling."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from refusal_core.options.scoring import Binning
from refusal_core.stats.calibration.contrast import CalibrationContrast
from refusal_core.stats.comparison.bootstrap import (
    PairedRates,
    UnpairedRates,
)
from refusal_core.stats.comparison.difference import Evidence
from refusal_core.stats.comparison.prompt_matching import Pairing, pair_prompts
from refusal_core.stats.evidence import Decisions, Outcomes
from refusal_core.stats.label_error import LabelError
from refusal_core.stats.metrics import SIDES
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.rates.noise import NoiseFloor, larger_floor, rate_floor
from refusal_core.stats.rates.rate import Rate, kish_size, wilson
from refusal_core.table.codes import Codes, Floats, compact


@dataclass(frozen=True, eq=False)
class RateContrast:
    baseline: float
    candidate: float
    prompts: int
    sampler: PairedRates | UnpairedRates
    floor: NoiseFloor | None
    label_error: LabelError | None = None
    by_people: bool = False

    @property
    def mixed_rate(self) -> Rate | None:
        """Where the two are unpaired: the candidate's, at the baseline's mix of categories."""
        if isinstance(self.sampler, PairedRates):
            return None
        value, size = self.candidate, self.sampler.sizes[1]
        return Rate(value, *wilson(value, size), value * size, round(size), round(size))

    def evidence(self, resamples: int, rng: np.random.Generator) -> Evidence:
        draws = self.sampler.draws(resamples, rng)
        classic = self.sampler.classic_draws(resamples, rng)
        error = self.label_error
        return Evidence(
            *(self.baseline, self.candidate, self.prompts, draws, self.sampler.exact_p, classic),
            label_error=error,
            label_draws=error.draws(resamples, rng) if error else None,
        )


class PolicyPair:
    def __init__(
        self,
        baseline: PolicyData,
        candidate: PolicyData,
        matched: tuple[Pairing, Codes, Codes] | None = None,
    ) -> None:
        """`matched` is what `pair_prompts` gives, for a caller that has it already."""
        self.baseline, self.candidate = baseline, candidate
        matched = matched or pair_prompts(baseline, candidate)
        self.pairing, self.in_baseline, self.in_candidate = matched
        self._rates: dict[tuple[str, str | None], RateContrast | None] = {}
        self._calibration: tuple[Binning, CalibrationContrast | None] | None = None

    def rate(self, metric: str, category: str | None = None) -> RateContrast | None:
        if (metric, category) not in self._rates:
            self._rates[metric, category] = self._contrast(metric, category)
        return self._rates[metric, category]

    def _contrast(self, metric: str, category: str | None) -> RateContrast | None:
        old, new = self.baseline.outcomes(metric), self.candidate.outcomes(metric)
        sampler: PairedRates | UnpairedRates
        if self.pairing.paired:
            at_old, at_new = self.scored_pairs(metric, category)
            if not len(at_old):
                return None
            cluster = None if self.cluster is None else self.cluster[at_old]
            sampler = PairedRates.of(new.by_prompt[at_new] - old.by_prompt[at_old], cluster)
            weights = np.ones(len(at_new))
            means = float(old.by_prompt[at_old].mean()), float(new.by_prompt[at_new].mean())
        else:
            at_old = _scored(old, self._prompts(category))
            theirs = self.candidate.slices.get(category, at_old[:0]) if category else None
            at_new = _scored(new, theirs)
            if not len(at_old) or not len(at_new):
                return None
            weights = np.ones(len(at_new))
            if category is None and (matched := self._at_one_mix(at_old, at_new)):
                at_old, at_new, weights = matched
            mixed = float(np.average(new.by_prompt[at_new], weights=weights))
            means = float(old.by_prompt[at_old].mean()), mixed
            efficiency = kish_size(np.arange(len(weights)), weights) / len(weights)
            sampler = UnpairedRates(means, (old.size(at_old), new.size(at_new) * efficiency))
        by_people, error = old.by_people and new.by_people, None
        if (by_people or category is None) and (
            terms := old.term(at_old, -1 / len(at_old)) + new.term(at_new, weights / weights.sum())
        ):
            error = LabelError.of(terms, by_people=by_people)
        return RateContrast(
            baseline=means[0],
            candidate=means[1],
            prompts=min(len(at_old), len(at_new)),
            sampler=sampler,
            floor=larger_floor(rate_floor(old, at_old), rate_floor(new, at_new)),
            label_error=error,
            by_people=by_people,
        )

    def _at_one_mix(self, at_old: Codes, at_new: Codes) -> tuple[Codes, Codes, Floats] | None:
        """The prompts of the categories that both have, and weights that give the candidate's the
        baseline's mix. Otherwise a file with more of the easy prompts would look better.
        """
        old, new = (codes[at] for codes, at in zip(self._categories, (at_old, at_new), strict=True))
        if not len(shared := np.intersect1d(old[old >= 0], new)):
            return None
        in_old, in_new = np.isin(old, shared), np.isin(new, shared)
        old, new = old[in_old], new[in_new]
        return at_old[in_old], at_new[in_new], np.bincount(old)[new] / np.bincount(new)[new]

    @cached_property
    def _categories(self) -> list[Codes]:
        """For each policy, each prompt's place among the baseline's categories, or −1."""
        found = [np.full(data.prompt_count, -1) for data in (self.baseline, self.candidate)]
        for at, (name, prompts) in enumerate(self.baseline.slices.items()):
            found[0][prompts] = found[1][self.candidate.slices.get(name, prompts[:0])] = at
        return found

    @cached_property
    def slices(self) -> dict[str, Codes]:
        """The baseline's prompts by its categories, or by the candidate's if it has none."""
        if self.baseline.slices or not self.pairing.paired:
            return self.baseline.slices
        in_baseline = np.full(self.candidate.prompt_count, -1)
        in_baseline[self.in_candidate] = self.in_baseline
        mapped = ((name, in_baseline[prompts]) for name, prompts in self.candidate.slices.items())
        return {name: prompts[prompts >= 0] for name, prompts in mapped}

    def _prompts(self, category: str | None) -> Codes | None:
        return None if category is None else self.slices.get(category, self.in_baseline[:0])

    @cached_property
    def cluster(self) -> Codes | None:
        """Each baseline prompt's cluster, by the candidate's column if the baseline has none."""
        theirs = self.candidate.cluster
        if self.baseline.cluster is not None or theirs is None:
            return self.baseline.cluster
        return np.where(self._partner >= 0, theirs[self._partner], theirs.max() + 1)

    @cached_property
    def _partner(self) -> Codes:
        partner = np.full(self.baseline.prompt_count, -1)
        partner[self.in_baseline] = self.in_candidate
        return partner

    def scored_pairs(self, metric: str, category: str | None = None) -> tuple[Codes, Codes]:
        """Paired prompts that both policies have scored, in the baseline's category."""
        at_old = _scored(self.baseline.outcomes(metric), self._prompts(category))
        at_new = self._partner[at_old]
        both = (at_new >= 0) & ~np.isnan(self.candidate.outcomes(metric).by_prompt[at_new])
        return at_old[both], at_new[both]

    def calibration(self, binning: Binning) -> CalibrationContrast | None:
        if self._calibration is None or self._calibration[0] != binning:
            both, paired = self._shared_decisions, self.pairing.paired > 0
            self._calibration = binning, both and CalibrationContrast(both, binning, paired=paired)
        return self._calibration[1]

    @cached_property
    def _shared_decisions(self) -> tuple[Decisions, Decisions] | None:
        old, new = self.baseline.decisions, self.candidate.decisions
        alike = self.baseline.confidence.source == self.candidate.confidence.source
        if old is None or new is None or not alike:
            return None
        at_old, at_new = np.unique(old.prompt), np.unique(new.prompt)
        if self.pairing.paired:
            both = np.isin(self.in_baseline, at_old) & np.isin(self.in_candidate, at_new)
            at_old, at_new = self.in_baseline[both], self.in_candidate[both]
        if not len(at_old):
            return None
        clusters = (self.baseline.cluster, self.candidate.cluster)
        units = [_units(c, at) for c, at in zip(clusters, (at_old, at_new), strict=True)]
        if self.pairing.paired:
            units = [_units(self.cluster, at_old)] * 2
        return _renumbered(old, at_old, units[0]), _renumbered(new, at_new, units[1])

    @cached_property
    def flips(self) -> pd.DataFrame:
        """Paired prompts whose outcome changed, the largest worsening first."""
        parts = []
        for metric in SIDES:
            at_old, at_new = self.scored_pairs(metric)
            old = self.baseline.outcomes(metric).by_prompt[at_old]
            new = self.candidate.outcomes(metric).by_prompt[at_new]
            part = self.baseline.prompts.take(at_old).assign(
                baseline=old,
                candidate=new,
                change=new - old,
                in_baseline=at_old,
                in_candidate=at_new,
            )
            parts.append(part[part["change"].abs() > 1e-9])
        flips = pd.concat(parts).sort_values("change", ascending=False, kind="stable")
        return flips.reset_index(drop=True)


def _scored(outcomes: Outcomes, prompts: Codes | None) -> Codes:
    if prompts is None:
        return np.flatnonzero(outcomes.responses)
    scored: Codes = prompts[outcomes.responses[prompts] > 0]
    return scored


def _units(cluster: Codes | None, prompts: Codes) -> Codes:
    """Each of these prompts' unit of evidence: itself, or its cluster."""
    return np.arange(len(prompts)) if cluster is None else compact(cluster[prompts])


def _renumbered(decisions: Decisions, prompts: Codes, units: Codes) -> Decisions:
    """Only these prompts' decisions, each numbered by its unit of evidence."""
    number = np.full(decisions.prompt.max() + 1, -1)
    number[prompts] = units
    kept = decisions.where(number[decisions.prompt] >= 0)
    return Decisions(kept.confidence, kept.correct, number[kept.prompt], kept.run)
