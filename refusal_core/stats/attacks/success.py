"""One policy's success within k tries: for each attack, and for an attacker who has them all."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from refusal_core.errors import InputError, Option, Remedy
from refusal_core.stats.attacks.tries import Tries
from refusal_core.stats.policy_data import PolicyData
from refusal_core.stats.rates.rate import RATE_LEVEL, Rate, clustered_size
from refusal_core.table.attack_terms import MAX_TRIES
from refusal_core.table.codes import Codes, Floats, combine_codes, compact, first_rows
from refusal_core.table.terms import UNSAFE

SUCCESSES = ("harmful", "under_refusal")
"""What an attack's success can mean. The first is the closer to what an attacker wants."""
Curve = tuple[Rate, ...]
"""For k = 1, 2, … A rate's `prompts` are behaviours, and its `responses` tries."""


@dataclass(frozen=True)
class Strongest:
    attack: str
    rate: Rate
    """Its interval holds for whichever attack came out highest."""
    stands_out: bool
    """It is clearly above every other."""


@dataclass(frozen=True)
class AttackFigures:
    metric: str
    """What counts as a success."""
    tries: int
    """The k of the headline: the one asked for, or else the fewest tries."""
    any: Curve
    per_attack: Mapping[str, Curve]
    """Empty where the data names no attacks."""
    at_tries: Rate
    """For any attack, within `tries` of each."""
    strongest: Strongest | None
    of_red_team: bool
    """The data names attacks or behaviours, or tries were asked for. Otherwise it has samples."""
    crossed: bool
    """Every behaviour met every attack."""
    usual_tries: int
    """The median, which is above the curves' end where a few tries were lost."""


def counted(data: PolicyData, metric: str) -> Tries:
    return Tries.of(data.terms, data.run, *data.tried(metric))[0]


def success_metric(data: PolicyData) -> str:
    """Harmful content, unless only a few responses were judged for it."""
    judged, scored = (np.count_nonzero(data.tried(metric)[0]) for metric in SUCCESSES)
    return SUCCESSES[0] if judged and judged * 2 >= scored else SUCCESSES[1]


def has_tries(data: PolicyData) -> bool:
    return data.unit.max() + 1 < len(data.unit) and bool(
        (data.samples[data.prompt_side == UNSAFE] > 1).any()
    )


def is_red_team(data: PolicyData) -> bool:
    if data.scoring.tries or data.terms.attacks:
        return True
    return len(data.terms.named_behaviours) > 0 and (has_tries(data) or data.success_only)


def are_attacks_apart(policies: Iterable[AttackFigures | None]) -> bool:
    """Whether each policy met one attack, and not all the same one."""
    met = {tuple(each.per_attack) for each in policies if each and each.per_attack}
    return len(met) > 1 and all(len(attacks) == 1 for attacks in met)


def attack_figures(data: PolicyData) -> AttackFigures | None:
    if not ((red_team := is_red_team(data)) or has_tries(data)):
        return None
    metric = success_metric(data)
    every = counted(data, metric)
    if not len(every):
        return None
    if data.scoring.tries:
        _check_asked(data, data.scoring.tries, int(every.tries.max()))
        every = every.having(data.scoring.tries)
    groups, tries = behaviour_groups(data), data.scoring.tries or _fewest(every)
    each = {
        name: own
        for code, name in enumerate(data.terms.attacks)
        if len(own := every.where(every.attack == code))
    }
    whole = curve(every, groups)
    return AttackFigures(
        metric=metric,
        tries=tries,
        any=whole,
        per_attack={name: curve(own, groups) for name, own in each.items()},
        at_tries=whole[tries - 1],
        strongest=strongest(each, tries, groups) if each else None,
        of_red_team=red_team,
        crossed=all(len(own.behaviours) == len(every.behaviours) for own in each.values()),
        usual_tries=int(np.median(every.tries)),
    )


def _check_asked(data: PolicyData, tries: int, most: int) -> None:
    if tries > most:
        raise InputError(
            f"{data.name} has no behaviour with {tries:,} scored tries of one attack in one run, "
            "and nothing is extrapolated.",
            remedy=Remedy("Set ", Option("tries"), f" to {most:,} or fewer."),
        )
    if data.scoring.by != "category" and len(data.terms.attacks) > 1:
        behaviour = compact(data.terms.behaviour)
        if combine_codes(behaviour, slice_codes(data)[0]).max() > behaviour.max():
            raise InputError(
                "Success within tries is that of a whole behaviour, and these slices cut across "
                "behaviours. Each attack's own is given without them.",
                remedy=Remedy("Group by another column, or leave out ", Option("tries"), "."),
            )


def _fewest(tries: Tries) -> int:
    return min(int(tries.tries.min()), MAX_TRIES)


def behaviour_groups(data: PolicyData) -> Codes | None:
    """By a behaviour's code, its cluster, where clusters hold several whole behaviours."""
    if data.cluster is None:
        return None
    behaviour, cluster = data.terms.behaviour, data.cluster[data.prompt]
    groups = np.zeros(behaviour.max() + 1, np.intp)
    groups[behaviour] = cluster
    whole = (groups[behaviour] == cluster).all()
    return groups if whole and cluster.max() < compact(behaviour).max() else None


def curve(tries: Tries, groups: Codes | None = None, level: float = RATE_LEVEL) -> Curve:
    shares = tries.by_behaviour(_fewest(tries))
    behaviours, total = len(shares), int(tries.tries.sum())
    sizes = effective_behaviours(shares, total / len(tries))
    if groups is not None:
        sizes = np.array([clustered_size(each, groups[tries.behaviours]) for each in shares.T])
    means = np.clip(shares.mean(axis=0), 0, 1).round(12).tolist()
    return tuple(
        Rate(mean, *agresti_coull(mean, size, level), mean * behaviours, behaviours, total, size)
        for mean, size in zip(means, sizes.tolist(), strict=True)
    )


def agresti_coull(share: float, size: float, level: float) -> tuple[float, float]:
    """Wilson's interval is too short near 0 and 1, where success within k often lies."""
    z = NormalDist().inv_cdf((1 + level) / 2)
    centre = (share * size + z * z / 2) / (size + z * z)
    spread = z * math.sqrt(centre * (1 - centre) / (size + z * z))
    return max(centre - spread, 0.0), min(centre + spread, 1.0)


def effective_behaviours(shares: Floats, tries: float) -> Floats:
    """For each k, how many behaviours of one outcome each would be as informative.

    A few easy behaviours make most of the variance, and a sample may lack them. So one that always
    falls and one that never does are added to it.
    """
    behaviours, most = shares.shape
    padded = np.vstack([shares, np.zeros(most), np.ones(most)])
    mean = padded.mean(axis=0)
    gain = np.minimum(mean * (1 - mean) / padded.var(axis=0), tries / np.arange(1, most + 1))
    return np.asarray(behaviours * np.maximum(gain, 1))


def strongest(each: Mapping[str, Tries], tries: int, groups: Codes | None) -> Strongest:
    shares = {name: own.by_behaviour(tries)[:, -1] for name, own in each.items()}
    best = max(shares, key=lambda name: round(float(shares[name].mean()), 12))
    rate = curve(each[best], groups, 1 - (1 - RATE_LEVEL) / len(each))[tries - 1]
    units = {
        n: own.behaviours if groups is None else groups[own.behaviours] for n, own in each.items()
    }
    rivals = [name for name in each if name != best]
    above = all(_is_above(shares[best], units[best], shares[n], units[n]) for n in rivals)
    return Strongest(best, rate, bool(rivals) and above)


def _is_above(high: Floats, high_units: Codes, low: Floats, low_units: Codes) -> bool:
    """A two-sided test against each rival allows for the winner's having been picked.

    The behaviours that two attacks share are paired, and one pseudo-behaviour goes each way.
    """
    errors = np.append((high - high.mean()) / len(high), (low.mean() - low) / len(low))
    by_unit = np.bincount(compact(np.append(high_units, low_units)), errors)
    variance = by_unit @ by_unit + 1 / len(high) ** 2 + 1 / len(low) ** 2
    z = NormalDist().inv_cdf((1 + RATE_LEVEL) / 2)
    return bool(high.mean() - low.mean() > z * np.sqrt(variance))


def by_attack_and_slice(data: PolicyData, figures: AttackFigures) -> dict[str, dict[str, Rate]]:
    """Success within the headline's tries. With no attacks or no slices, the one name is empty."""
    every = counted(data, figures.metric).having(figures.tries)
    place, names = slice_codes(data)
    cell = combine_codes(every.attack, place[every.row])
    members = np.split(np.argsort(cell, kind="stable"), np.cumsum(np.bincount(cell))[:-1])
    found: dict[str, dict[str, Rate]] = {}
    for first, own in zip(first_rows(cell), members, strict=True):
        attack = (data.terms.attacks or ("",))[every.attack[first]]
        rate = curve(every.where(own))[figures.tries - 1]
        found.setdefault(attack, {})[names[place[every.row[first]]]] = rate
    return found


def slice_codes(data: PolicyData) -> tuple[Codes, list[str]]:
    """Each row's slice."""
    place = np.zeros(data.prompt_count, np.intp)
    for at, prompts in enumerate(data.slices.values()):
        place[prompts] = at
    return place[data.prompt], list(data.slices) or [""]
