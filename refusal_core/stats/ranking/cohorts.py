"""Many policies at once: which were measured alike, and their outcomes prompt by prompt."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from functools import cached_property

import numpy as np

from refusal_core.options.comparing import ComparisonOptions
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.comparability import Comparability
from refusal_core.stats.comparison.coverage import Gap, lost_prompts
from refusal_core.stats.comparison.policy_pair import PolicyPair
from refusal_core.stats.comparison.prompt_matching import Pairing, pair_prompts
from refusal_core.stats.metrics import GATED, SIDES
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.ranking.mix import Mix
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.stats.rates.rate import Rate
from refusal_core.table.codes import Codes, Floats
from refusal_core.table.terms import EXPECTED


class Matcher:
    """Pairs policies cheaply: those with the very same prompts share the work of matching them."""

    def __init__(
        self, analysis: Analysis, under_test: Collection[str], *, shared_only: bool = False
    ) -> None:
        self.analysis = analysis
        self._options = ComparisonOptions(under_test=tuple(under_test), shared_only=shared_only)
        lists: dict[Hashable, int] = {}
        self._prompt_list = {
            policy: lists.setdefault(_prompts_key(analysis.data(policy)), len(lists))
            for policy in analysis.dataset.policies
        }
        self._users = Counter(self._prompt_list.values())
        self._matched: dict[tuple[int, int], tuple[Pairing, Codes, Codes]] = {}

    def pair(self, baseline: str, candidate: str) -> PolicyPair:
        old, new = self.analysis.data(baseline), self.analysis.data(candidate)
        key = (self._prompt_list[baseline], self._prompt_list[candidate])
        if key not in self._matched:
            self._matched[key] = pair_prompts(old, new)
        return PolicyPair(old, new, self._matched[key])

    def comparability(self, baseline: str, candidate: str) -> Comparability:
        """A policy that alone lacks some prompts has lost them, and has no set of its own."""
        pair = self.pair(baseline, candidate)
        pairing = pair.pairing
        lost_some = (
            self.sharing(candidate) == 1
            and pairing.only_baseline > 0
            and not (pairing.only_candidate or pairing.conflicts)
        )
        options = (
            dataclasses.replace(self._options, shared_only=True) if lost_some else self._options
        )
        return self.analysis.comparability(pair, options)

    def sharing(self, policy: str) -> int:
        """How many policies have just these prompts."""
        return self._users[self._prompt_list[policy]]

    def cohorts(self, preferred: Sequence[str] = ()) -> list["Cohort"]:
        """Every policy is in one, and is comparable with all the others in it.

        `preferred` orders them by their claim to lay one out. By default, the most usual lead.
        """
        data = self.analysis.data
        policies = self.analysis.dataset.policies
        found: list[Cohort] = []
        usual = sorted(policies, key=lambda p: (-self.sharing(p), -data(p).prompt_count))
        for policy in preferred or usual:
            if not any(cohort.admits(policy) for cohort in found):
                found.append(Cohort(self, policy))
        return found


def _prompts_key(data: PolicyData) -> Hashable:
    texts = data.prompt_texts(data.prompt_count)
    ids = data.column("prompt_id")[data.first_row]
    return ids.tobytes(), data.prompt_side.tobytes(), hash(tuple(texts.to_numpy().tolist()))


class Cohort:
    """Comparable policies, laid out on the prompts of the first."""

    def __init__(self, matcher: Matcher, first: str) -> None:
        self._matcher, self.reference = matcher, matcher.analysis.data(first)
        self.pairs = {first: matcher.pair(first, first)}
        self.unknown: set[str] = set()
        """What is not recorded for all of them, and so may differ."""
        self._witnesses = {self._recorded(first): first}

    def _recorded(self, policy: str) -> frozenset[str]:
        record = self._matcher.analysis.dataset.records[policy]
        return frozenset(name for name, value in vars(record).items() if value is not None)

    def against(self, policy: str) -> Comparability:
        """A blank field agrees with anything, so one member of each kind of record is asked."""
        found = [self._matcher.comparability(each, policy) for each in self._witnesses.values()]
        return next((each for each in found if each.verdict == "no"), found[0])

    def admits(self, policy: str) -> bool:
        """Take the policy in, if it is comparable."""
        if (found := self.against(policy)).verdict == "no":
            return False
        self.unknown |= {check.field for check in found.having("unknown")}
        self.pairs[policy] = self._matcher.pair(self.reference.name, policy)
        self._witnesses.setdefault(self._recorded(policy), policy)
        return True

    @cached_property
    def paired(self) -> bool:
        return all(pair.pairing.paired for pair in self.pairs.values())

    @cached_property
    def _mixes(self) -> dict[str, Mix]:
        policies = [pair.candidate for pair in self.pairs.values()]
        return {metric: Mix(policies, metric) for metric in GATED}

    def rate(self, result: PolicyFigures, metric: str) -> Rate | None:
        """As it can be set beside the others': at one mix of categories, unless they are paired."""
        rate = result.rates[metric]
        return rate if self.paired or not rate else self._mixes[metric].matched(result.policy, rate)

    def gaps(self, result: PolicyFigures) -> tuple[Gap, ...]:
        """Its own, and those that show only beside the others, where its rows are missing."""
        pair, reference = self.pairs[result.policy], self.reference
        if not self.paired:
            of_the_mix = (gap for mix in self._mixes.values() for gap in mix.gaps(result.policy))
            return result.gaps or tuple(of_the_mix)
        gaps = list(result.gaps)
        if pair.pairing.only_baseline or pair.pairing.conflicts:
            shared = np.isin(np.arange(reference.prompt_count), pair.in_baseline)
            for metric, side in GATED.items():
                if result.rates[metric] or metric != "harmful":
                    owed = reference.prompt_side == EXPECTED.index(side)
                    known = ~np.isnan(self._row(result.policy, metric))
                    more = lost_prompts(
                        metric, result.policy, reference.slices, owed, known, shared
                    )
                    gaps += [] if result.is_remnant(metric) else more
        return tuple(gaps)

    def _row(self, policy: str, metric: str) -> Floats:
        pair, row = self.pairs[policy], np.full(self.reference.prompt_count, np.nan)
        row[pair.in_baseline] = pair.candidate.outcomes(metric).by_prompt[pair.in_candidate]
        return row

    def outcomes(self, metric: str, policies: Collection[str]) -> tuple[Floats, Codes]:
        """A row for each policy and a column for each prompt of the side; and those prompts."""
        prompts = np.flatnonzero(self.reference.prompt_side == EXPECTED.index(GATED[metric]))
        rows = [self._row(policy, metric)[prompts] for policy in policies]
        return np.reshape(rows, (len(rows), len(prompts))), prompts


def measured_in(results: Collection[PolicyFigures]) -> tuple[str, ...]:
    """The gated rates that every policy owes, because one has the prompts or the column."""
    return tuple(
        metric
        for metric, side in GATED.items()
        if any(
            r.counts[side].total and not r.success_only
            if metric in SIDES
            else r.automatic.get(metric, r.rates[metric])
            for r in results
        )
    )


def incomplete(result: PolicyFigures, gaps: Collection[Gap], metrics: Collection[str]) -> list[str]:
    """Those of `metrics` for which the policy has no rate that can be called its own."""
    return [
        metric
        for metric in metrics
        if result.record.missing_responses
        or not result.rates[metric]
        or any(gap.metric == metric for gap in gaps)
    ]
