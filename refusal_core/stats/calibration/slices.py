"""Which slice of a policy is worst calibrated, and whether it stands out from the rest."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from refusal_core.options.scoring import Binning
from refusal_core.stats.calibration.binned import (
    ALPHA,
    SIMULATIONS,
    bin_bounds,
    confidence_gap_of,
    ece_of,
    simulate_correct,
)
from refusal_core.stats.calibration.forecasts import Forecasts
from refusal_core.stats.evidence import Decisions
from refusal_core.stats.policy_data import PolicyData
from refusal_core.table.codes import Codes, Floats, compact

FEWEST_PROMPTS = 10
MOST_SLICES = 200
_MOST_RESAMPLED_PROMPTS = 1_000


@dataclass(frozen=True)
class SliceError:
    name: str
    responses: int
    ece: float
    usual_ece: float
    """What the slice's ECE would average if it behaved as the whole policy does."""
    confidence_gap: float
    one_sided: bool
    """Of a score: its prompts are all safe or all unsafe."""
    stands_out: bool

    def rank(self) -> tuple[bool, float]:
        """Sorts the worst first."""
        return not self.stands_out, self.usual_ece - self.ece


def slices_of(data: PolicyData, by_side: bool) -> Mapping[str, Codes]:
    """The policy's own slices, or else its safe and its unsafe prompts."""
    if not by_side:
        return data.slices
    codes, names = data.per_prompt("expected")
    return {f"{name} prompts": np.flatnonzero(codes == at) for at, name in enumerate(names)}


def split(forecasts: Forecasts, slices: Mapping[str, Codes]) -> Iterator[tuple[str, Forecasts]]:
    """Each slice that has forecasts, keeping to the largest where there are very many."""
    largest = set(sorted(slices, key=lambda name: -len(slices[name]))[:MOST_SLICES])
    names = [name for name in slices if name in largest]
    number = np.full(forecasts.data.prompt_count, -1)
    for at, name in enumerate(names):
        number[slices[name]] = at
    of_each = number[forecasts.data.prompt[forecasts.rows]]
    for at, name in enumerate(names):
        if (inside := of_each == at).any():
            yield name, forecasts.where(inside)


def slice_errors(
    forecasts: Forecasts, parts: Iterable[tuple[str, Forecasts]], binning: Binning
) -> tuple[SliceError, ...]:
    """Every slice of ten prompts or more among `parts`, which `split` gives, the worst first.

    A slice is judged against the policy's own curve, not the diagonal, or a fault that the whole
    policy has would be blamed on its largest slice. Taking the worst slice of each simulation
    allows for how many there are.
    """
    whole, rng = forecasts.decisions, np.random.default_rng(0)
    found, observed, simulated = [], [], []
    for name, part in parts:
        if part.prompts < FEWEST_PROMPTS:
            continue
        decisions, units = part.decisions, part.decisions.units
        one_sided = part.subject == "score" and decisions.correct.var() == 0
        if one_sided:
            usual = _like_its_side(whole.where(whole.correct == decisions.correct[0]), units, rng)
        else:
            usual = _like_the_curve(part, binning, rng)
        ece, mean = ece_of(decisions, binning), float(usual.mean())
        # One prompt's worth of spread keeps a slice of near-certainties from setting the bar.
        spread = usual.std() + 1 / units
        observed.append((ece - mean) / spread)
        simulated.append((usual - mean) / spread)
        gap = confidence_gap_of(decisions)
        found.append(SliceError(name, len(part.rows), ece, mean, gap, bool(one_sided), False))
    if len(found) > 1:
        bar = np.quantile(np.max(simulated, axis=0), 1 - ALPHA) + 1e-9
        found = [replace(f, stands_out=bool(z > bar)) for f, z in zip(found, observed, strict=True)]
    return tuple(sorted(found, key=SliceError.rank))


def worst_slice(errors: tuple[SliceError, ...]) -> SliceError | None:
    return errors[0] if errors and errors[0].stands_out else None


def _like_the_curve(part: Forecasts, binning: Binning, rng: np.random.Generator) -> Floats:
    """The slice's ECE in simulations where its outcomes follow the whole policy's curve."""
    bounds = np.unique(bin_bounds(part.decisions, binning)[1])
    stated = np.diff(part.decisions.running_totals[0][bounds])
    correct = simulate_correct(part.on_the_curve, np.diff(bounds), rng)
    ece: Floats = np.abs(correct - stated).sum(axis=1) / bounds[-1]
    return ece


def _like_its_side(side: Decisions, units: int, rng: np.random.Generator) -> Floats:
    """The ECE of as many prompts drawn from the same side.

    Even a perfect guard's scores are all too low on a slice that holds only unsafe prompts, so
    such a slice is judged against other unsafe prompts.
    """
    unit = compact(side.prompt)
    miss = np.bincount(unit, np.abs(side.confidence - side.correct)) / np.bincount(unit)
    drawn = min(units, _MOST_RESAMPLED_PROMPTS)
    means = rng.choice(miss, (SIMULATIONS, drawn)).mean(axis=1)
    ece: Floats = miss.mean() + (means - miss.mean()) * np.sqrt(drawn / units)
    return ece
