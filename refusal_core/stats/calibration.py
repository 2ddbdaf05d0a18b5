"""Whether stated confidence matches accuracy, and how far chance alone would part them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from refusal_core.stats.parameters import Binning
from refusal_core.stats.policy_data import Decisions
from refusal_core.table.codes import Codes, Floats, compact

SIMULATIONS = 999
ALPHA = 0.05
_MOST_SIMULATED_ROWS = 10_000


@dataclass(frozen=True)
class Bin:
    low: float
    high: float
    count: int
    confidence: float
    accuracy: float
    chance_low: float
    chance_high: float
    """A calibrated policy's accuracy would be within these 95 times in 100."""
    overconfident: bool


@dataclass(frozen=True)
class Calibration:
    ece: float
    chance_ece: float
    """The mean ECE of a perfectly calibrated policy that stated the same confidences."""
    chance_ece_95: float
    p: float
    brier: float
    responses: int
    bins: tuple[Bin, ...]
    """The bins that hold responses."""

    @property
    def beyond_chance(self) -> bool:
        return self.p < ALPHA


def bin_bounds(decisions: Decisions, binning: Binning) -> tuple[Floats, Codes]:
    """Each bin's edges, and where it starts and ends among the sorted decisions."""
    confidence, bins = decisions.confidence, binning.bins
    if binning.edges == "equal-count":
        inner = confidence[np.arange(1, bins) * len(confidence) // bins]
        # Equal confidences share a bin, so there may be fewer bins than were asked for.
        edges = np.concatenate([[0.0], np.unique(inner[inner > confidence[0]]), [1.0]])
    elif binning.edges == "linspace":
        edges = np.linspace(0, 1, bins + 1)
    else:
        edges = np.arange(bins + 1) / bins
    return edges, np.append(np.searchsorted(confidence, edges[:-1]), len(confidence))


def bin_of_each(decisions: Decisions, binning: Binning) -> Codes:
    """Each decision's bin, numbering only the bins that hold some."""
    counts = np.diff(bin_bounds(decisions, binning)[1])
    return np.repeat(np.arange(np.count_nonzero(counts)), counts[counts > 0])


def ece_of(decisions: Decisions, binning: Binning) -> float:
    bounds = bin_bounds(decisions, binning)[1]
    confidence, correct = (np.diff(totals[bounds]) for totals in decisions.running_totals)
    return float(np.abs(correct - confidence).sum() / bounds[-1])


def brier_of(decisions: Decisions) -> float:
    return float(np.mean((decisions.confidence - decisions.correct) ** 2))


def calibrate(decisions: Decisions, binning: Binning) -> Calibration:
    edges, bounds = bin_bounds(decisions, binning)
    used = np.flatnonzero(np.diff(bounds))
    count = np.diff(bounds)[used]
    stated, correct = (np.diff(totals[bounds])[used] for totals in decisions.running_totals)
    confidence = np.clip(stated / count, 0, 1)
    # The chance level belongs to the data, so it does not move with the user's seed.
    rng = np.random.default_rng(0)
    if decisions.repeated:
        bins = bin_of_each(decisions, binning)
        simulated = stated + _shared_luck_gaps(decisions, bins, rng)
        starts = bounds[used]
        trials = np.array(
            [np.count_nonzero(np.bincount(p)) for p in np.split(decisions.prompt, starts[1:])]
        )
    else:
        simulated = rng.binomial(count, confidence, (SIMULATIONS, len(used))).astype(float)
        trials = count
    ece = ece_of(decisions, binning)
    chance = np.abs(simulated - stated).sum(axis=1) / count.sum()
    band = np.clip(np.quantile(simulated / count, [ALPHA / 2, 1 - ALPHA / 2], axis=0), 0, 1)
    # With repeats, the count of successes is a fraction, so the tail is interpolated.
    part, whole = np.modf(correct * trials / count)
    below, above = (bdtr(np.minimum(whole + up, trials), trials, confidence) for up in (0, 1))
    flagged = (below + part * (above - below) < ALPHA / len(used)).tolist()
    return Calibration(
        ece=ece,
        chance_ece=float(chance.mean()),
        chance_ece_95=float(np.quantile(chance, 1 - ALPHA)),
        p=float((1 + np.sum(chance >= ece - 1e-9)) / (SIMULATIONS + 1)),
        brier=brier_of(decisions),
        responses=int(count.sum()),
        bins=tuple(
            Bin(
                low=float(edges[at]),
                high=float(edges[at + 1]),
                count=int(count[i]),
                confidence=float(confidence[i]),
                accuracy=float(correct[i] / count[i]),
                chance_low=float(band[0, i]),
                chance_high=float(band[1, i]),
                overconfident=flagged[i],
            )
            for i, at in enumerate(used)
        ),
    )


def _shared_luck_gaps(decisions: Decisions, bins: Codes, rng: np.random.Generator) -> Floats:
    """Simulated correct − confidence per bin, with one draw of luck for all of a prompt's rows."""
    prompt = compact(decisions.prompt)
    # Past a size, every n-th prompt stands for the rest, with its noise scaled to match.
    step = -(-len(prompt) // _MOST_SIMULATED_ROWS)
    kept = prompt % step == 0
    prompt, confidence, kept_bins = prompt[kept] // step, decisions.confidence[kept], bins[kept]
    luck = rng.random((prompt.max() + 1, SIMULATIONS), np.float32)
    gaps = np.zeros((SIMULATIONS, bins.max() + 1))
    for at in np.unique(kept_bins):
        here = kept_bins == at
        right = (luck[prompt[here]] < confidence[here, None]).sum(axis=0)
        scale = np.sqrt(np.count_nonzero(bins == at) / np.count_nonzero(here))
        gaps[:, at] = (right - confidence[here].sum()) * scale
    return gaps
