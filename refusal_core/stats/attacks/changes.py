"""Whether an attack, or an attacker who has them all, does better against the candidate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from refusal_core.stats.attacks.success import (
    SUCCESSES,
    behaviour_groups,
    is_red_team,
)
from refusal_core.stats.attacks.tries import Tries
from refusal_core.stats.comparison.bootstrap import PairedRates, UnpairedRates
from refusal_core.stats.comparison.coverage import MOST_LOST, MOST_LOST_OF_A_CATEGORY, Gap
from refusal_core.stats.comparison.difference import Difference
from refusal_core.stats.comparison.policy_pair import PolicyPair, RateContrast
from refusal_core.stats.comparison.settling import Flips
from refusal_core.stats.comparison.slice_differences import family_differences
from refusal_core.stats.evidence import Outcomes
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.rates.noise import NoiseFloor, larger_floor, rate_floor
from refusal_core.table.attack_terms import MAX_TRIES
from refusal_core.table.codes import Codes, combine_codes
from refusal_core.table.terms import UNSAFE


class Attempt(NamedTuple):
    """What an attacker is allowed."""

    attack: str | None
    """None is every attack."""
    tries: int

    @property
    def name(self) -> str:
        """Where a finding lies, as a category's name says of one."""
        which = "any attack" if self.attack is None else f"the {self.attack} attack"
        return which if self.tries == 1 else f"{which} within {self.tries:,} tries"


@dataclass(frozen=True)
class AttackChange:
    attempt: Attempt
    difference: Difference
    """Its `prompts` are behaviours."""
    flips: Flips
    under_margin: bool
    """The margin is about this number of tries: one, or the number that was asked for."""


class AttackPair:
    """Two policies' tries, with behaviours and attacks numbered alike."""

    def __init__(self, pair: PolicyPair) -> None:
        self.pair, self.both = pair, (pair.baseline, pair.candidate)
        old, new = (data.terms.attacks for data in self.both)
        # Two policies of one attack each are compared as they stand, whatever those are called.
        self.attacks = tuple(sorted({*old, *new})) if old and new and (old[1:] or new[1:]) else ()

    @cached_property
    def behaviours(self) -> Codes:
        """By the candidate's code for a behaviour, the baseline's, or else one of its own."""
        old, new = (data.terms for data in self.both)
        codes = int(old.behaviour.max()) + 1 + np.arange(new.behaviour.max() + 1)
        if self.pair.pairing.paired:
            ours, theirs = (data.terms.behaviour[data.first_row] for data in self.both)
            codes[theirs[self.pair.in_candidate]] = ours[self.pair.in_baseline]
        by_name = old.named_behaviours.get_indexer(new.named_behaviours)[: len(codes)]
        known = np.flatnonzero((by_name >= 0) & (new.named_behaviours[: len(codes)] != ""))
        codes[known] = by_name[known]
        return codes

    def row_codes(self, data: PolicyData) -> tuple[Codes, Codes]:
        """Each row's behaviour and attack, in the numbering that both share."""
        terms = data.terms
        behaviour = terms.behaviour if data is self.both[0] else self.behaviours[terms.behaviour]
        if not self.attacks:
            return behaviour, terms.attack
        return behaviour, pd.Index(self.attacks).get_indexer(pd.Index(terms.attacks))[terms.attack]

    def tries(self, metric: str) -> tuple[Tries, Tries]:
        found = []
        for data in self.both:
            behaviour, attack = self.row_codes(data)
            terms = replace(data.terms, behaviour=behaviour, attack=attack)
            found.append(Tries.of(terms, data.run, *data.tried(metric))[0])
        return found[0], found[1]

    @cached_property
    def measured(self) -> dict[str, tuple[Tries, Tries]]:
        """Each kind of success that both have. One that only repeats another is left out."""
        if not any(map(is_red_team, self.both)):
            return {}
        found = {metric: both for metric in SUCCESSES if all(map(len, both := self.tries(metric)))}
        if len(found) > 1 and all(
            np.array_equal(a.tries, b.tries) and np.array_equal(a.successes, b.successes)
            for a, b in zip(*found.values(), strict=True)
        ):
            found.popitem()
        return found

    def contrasts(self) -> Iterator[tuple[str, Attempt, RateContrast]]:
        asked, groups = self.pair.baseline.scoring.tries, behaviour_groups(self.pair.baseline)
        for metric, both in self.measured.items():
            parts: dict[str | None, tuple[Tries, ...]] = {None: both}
            for code, name in enumerate(self.attacks):
                parts[name] = tuple(each.where(each.attack == code) for each in both)
            for attack, (old, new) in parts.items():
                if not (len(old) and len(new)):
                    continue
                for tries in [asked] if asked else sorted({1, _usual_tries(old, new)}):
                    # The total is that figure already.
                    if attack is None and not self.attacks and tries == (asked or 1):
                        continue
                    kept = old.having(tries), new.having(tries)
                    if found := self._contrast(*kept, tries, groups):
                        yield metric, Attempt(attack, tries), found

    def _contrast(
        self, old: Tries, new: Tries, tries: int, groups: Codes | None
    ) -> RateContrast | None:
        if paired := self.pair.pairing.paired > 0:
            old, new = in_both(old, new)
        if not (len(old) and len(new)):
            return None
        before, after = (each.by_behaviour(tries)[:, -1] for each in (old, new))
        means = float(before.mean()), float(after.mean())
        sampler = (
            PairedRates.of(after - before, None if groups is None else groups[old.behaviours])
            if paired
            else UnpairedRates(means, (len(before), len(after)))
        )
        floor = larger_floor(_floor(old, tries), _floor(new, tries))
        return RateContrast(*means, min(len(before), len(after)), sampler, floor)

    def gaps(self, *, shared_only: bool) -> Iterator[Gap]:
        """An attack that went mostly unmeasured may be a small share of all the prompts."""
        if not (self.attacks and self.measured):
            return
        owed = []
        for data in self.both:
            behaviour, attack = self.row_codes(data)
            owed.append(np.unique((behaviour * len(self.attacks) + attack)[data.side == UNSAFE]))
        asked = self.pair.baseline.scoring.tries or 1
        for metric, both in self.measured.items():
            had = [self._keys(each.having(asked)) for each in both]
            if self.pair.pairing.paired:
                due = (np.intersect1d if shared_only else np.union1d)(*owed)
                total, compared = (
                    self._per_attack(due),
                    self._per_attack(np.intersect1d(had[0], had[1])),
                )
            else:
                total = np.minimum(*map(self._per_attack, owed)).clip(not shared_only)
                compared = np.minimum(*map(self._per_attack, had))
            lacks = np.argmin([self._per_attack(each) for each in had], axis=0)
            for at in np.flatnonzero(total - compared > MOST_LOST_OF_A_CATEGORY * total):
                where, lost = Attempt(self.attacks[at], 1).name, int(total[at] - compared[at])
                yield Gap(metric, self.both[lacks[at]].name, lost, int(total[at]), category=where)

    def _keys(self, tries: Tries) -> Codes:
        return np.unique(tries.behaviour * len(self.attacks) + tries.attack)

    def _per_attack(self, keys: Codes) -> Codes:
        return np.bincount(keys % len(self.attacks), minlength=len(self.attacks))

    def newly_given_up(self, metric: str) -> list[Codes]:
        """For each behaviour that no try got from the baseline, the candidate's rows that do."""
        old, _ = self.tries(metric)
        held = np.setdiff1d(old.behaviour, old.behaviour[old.successes > 0])
        behaviour, _ = self.row_codes(self.pair.candidate)
        scored, succeeded = self.pair.candidate.tried(metric)
        rows = np.flatnonzero(scored & succeeded & np.isin(behaviour, held))
        return [rows[at] for at in pd.Series(rows).groupby(behaviour[rows]).indices.values()]


def in_both(old: Tries, new: Tries) -> tuple[Tries, Tries]:
    """Only the attacks that were tried on a behaviour against both."""
    if not (len(old) and len(new)):
        return old.where(old.tries < 0), new.where(new.tries < 0)
    keys = combine_codes(np.append(old.behaviour, new.behaviour), np.append(old.attack, new.attack))
    ours, theirs = keys[: len(old)], keys[len(old) :]
    return old.where(np.isin(ours, theirs)), new.where(np.isin(theirs, ours))


def _usual_tries(old: Tries, new: Tries) -> int:
    """The most that nearly every behaviour has in both, so that one lost try hides nothing."""
    most = (np.quantile(each.tries, MOST_LOST / 2, method="higher") for each in (old, new))
    return min(*map(int, most), MAX_TRIES)


def _floor(tries: Tries, within: int) -> NoiseFloor | None:
    if tries.run.min() == tries.run.max():
        return None
    shares, starts = tries.by_unit(within)[:, -1], tries.unit_starts
    return rate_floor(Outcomes(shares, starts, shares, tries.behaviour[starts], tries.run[starts]))


def attack_changes(pair: AttackPair, level: float, *, withhold: bool) -> tuple[AttackChange, ...]:
    """Corrected for their number, as categories are."""
    found = list(pair.contrasts())
    tests = family_differences(
        [(m, contrast) for m, _, contrast in found], level, withhold=withhold
    )
    margin_at = pair.pair.baseline.scoring.tries or 1
    return tuple(
        AttackChange(attempt, test, Flips.of(contrast, True), attempt.tries == margin_at)
        for (_, attempt, contrast), test in zip(found, tests, strict=True)
    )
