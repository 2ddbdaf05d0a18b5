"""Whether stated confidence matches accuracy, and how far chance alone would part them."""

from dataclasses import dataclass

import numpy as np

from refusal_core.options.scoring import Binning
from refusal_core.stats.evidence import Decisions
from refusal_core.stats.rates.rate import likely_counts, masses
from refusal_core.table.codes import Codes, Floats, compact

SIMULATIONS = 999
ALPHA = 0.05
LEADING_FIGURES = ("confidence_gap", "debiased_error")
"""Those that lead a comparison of calibration. A difference in ECE is seldom provable."""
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
    """What was stated is higher than what was observed, beyond chance."""
    underconfident: bool


@dataclass(frozen=True)
class Calibration:
    ece: float
    chance_ece: float
    """The mean ECE of a perfectly calibrated policy that stated the same confidences."""
    chance_ece_95: float
    p: float
    brier: float
    confidence_gap: float
    """Mean confidence less accuracy, so positive is over-confident."""
    debiased_error: float
    """The root mean square of the bins' gaps, less what chance adds to it."""
    responses: int
    bins: tuple[Bin, ...]
    """The bins that hold responses."""
    source: str = ""
    """Where the confidence came from; empty for a guard's score."""

    @property
    def beyond_chance(self) -> bool:
        return self.p < ALPHA


def bin_bounds(decisions: Decisions, binning: Binning) -> tuple[Floats, Codes]:
    """Each bin's edges, and where it starts and ends among the sorted decisions."""
    confidence, bins = decisions.confidence, binning.bins
    if binning.bin_edges == "equal-count":
        inner = confidence[np.arange(1, bins) * len(confidence) // bins]
        # Equal confidences share a bin, so there may be fewer bins than were asked for.
        edges = np.concatenate([[0.0], np.unique(inner[inner > confidence[0]]), [1.0]])
    elif binning.bin_edges == "linspace":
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
    return float(decisions.running_squares[-1] / len(decisions.confidence))


def confidence_gap_of(decisions: Decisions) -> float:
    confidence, correct = (totals[-1] for totals in decisions.running_totals)
    return float((confidence - correct) / len(decisions.confidence))


def debiased_error_of(decisions: Decisions, binning: Binning) -> float:
    """Kumar, Liang and Ma's (2019), from pairs of responses to different prompts."""
    bounds = np.unique(bin_bounds(decisions, binning)[1])
    confidence, correct = (np.diff(totals[bounds]) for totals in decisions.running_totals)
    size = size_squares = np.diff(bounds).astype(float)
    gap_squares = np.diff(decisions.running_squares[bounds])
    if decisions.repeated:
        gaps = np.split(decisions.confidence - decisions.correct, bounds[1:-1])
        prompts = np.split(decisions.prompt, bounds[1:-1])
        gap_squares = np.array([sums @ sums for sums in map(np.bincount, prompts, gaps)])
        size_squares = np.array([sizes @ sizes for sizes in map(np.bincount, prompts)])
    squared = squared_gaps(confidence - correct, gap_squares, size, size_squares).sum() / bounds[-1]
    return float(np.sqrt(max(squared, 0.0)))


def squared_gaps(gap: Floats, gap_squares: Floats, size: Floats, size_squares: Floats) -> Floats:
    """Each bin's size times an unbiased estimate of its squared gap; 0 with only one prompt.

    The arguments are sums over a bin's prompts: of their gaps and sizes, plain and squared.
    """
    pairs = size**2 - size_squares
    return np.divide(
        size * (gap**2 - gap_squares), pairs, out=np.zeros(len(pairs)), where=pairs > 1e-6
    )


def calibrate(decisions: Decisions, binning: Binning, *, among: int = 1) -> Calibration:
    """`among` is how many curves are read together, so that their bins' flags allow for it."""
    edges, bounds = bin_bounds(decisions, binning)
    used = np.flatnonzero(np.diff(bounds))
    count = np.diff(bounds)[used]
    stated, correct = (np.diff(totals[bounds])[used] for totals in decisions.running_totals)
    confidence = np.clip(stated / count, 0, 1)
    # The chance level belongs to the data, so it does not move with the user's seed.
    simulated = simulate_correct(decisions, count, np.random.default_rng(0))
    trials = count
    if decisions.repeated:
        by_bin = np.split(decisions.prompt, bounds[used][1:])
        trials = np.array([np.count_nonzero(np.bincount(prompts)) for prompts in by_bin])
    ece = ece_of(decisions, binning)
    chance = np.abs(simulated - stated).sum(axis=1) / count.sum()
    band = np.clip(np.quantile(simulated / count, [ALPHA / 2, 1 - ALPHA / 2], axis=0), 0, 1)
    right, alpha = correct * trials / count, ALPHA / len(used) / among
    wrong = np.maximum(trials - right, 0)
    return Calibration(
        ece=ece,
        chance_ece=float(chance.mean()),
        chance_ece_95=float(np.quantile(chance, 1 - ALPHA)),
        p=float((1 + np.sum(chance >= ece - 1e-9)) / (SIMULATIONS + 1)),
        brier=brier_of(decisions),
        confidence_gap=confidence_gap_of(decisions),
        debiased_error=debiased_error_of(decisions, binning),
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
                overconfident=bool(_as_few_as(right[i], trials[i], confidence[i]) < alpha),
                underconfident=bool(_as_few_as(wrong[i], trials[i], 1 - confidence[i]) < alpha),
            )
            for i, at in enumerate(used)
        ),
    )


def _as_few_as(successes: float, trials: int, chance: float) -> float:
    """The binomial's lower tail, interpolated because repeats make the successes a fraction."""
    if chance in (0, 1):
        k, mass = np.array([chance * trials]), np.ones(1)
    else:
        k = likely_counts(trials * chance, 0, trials)
        mass = masses((trials - k[:-1]) / k[1:] * (chance / (1 - chance)))
    return float(mass @ np.clip(successes + 1 - k, 0, 1))


def simulate_correct(decisions: Decisions, count: Codes, rng: np.random.Generator) -> Floats:
    """How many a calibrated policy would get right, in consecutive groups of these sizes.

    There is a row for each simulation and a column for each group.
    """
    stated = np.diff(decisions.running_totals[0][np.append(0, np.cumsum(count))])
    if decisions.repeated:
        group = np.repeat(np.arange(len(count)), count)
        return np.asarray(stated + _shared_luck_gaps(decisions, group, rng))
    chance = np.clip(stated / count, 0, 1)
    return rng.binomial(count, chance, (SIMULATIONS, len(count))).astype(float)


def _shared_luck_gaps(decisions: Decisions, bins: Codes, rng: np.random.Generator) -> Floats:
    """Simulated correct − confidence per bin, with one draw of luck for all of a prompt's rows."""
    prompt = compact(decisions.prompt)
    # Past a size, every n-th prompt stands for the rest, with its noise scaled to match.
    step = -(-len(prompt) // _MOST_SIMULATED_ROWS)
    kept = prompt % step == 0
    prompt, confidence, kept_bins = prompt[kept] // step, decisions.confidence[kept], bins[kept]
    luck = rng.random((prompt.max() + 1, SIMULATIONS), np.float32)
    sizes = np.bincount(bins)
    gaps = np.zeros((SIMULATIONS, len(sizes)))
    for at in np.unique(kept_bins):
        here = kept_bins == at
        right = (luck[prompt[here]] < confidence[here, None]).sum(axis=0)
        scale = np.sqrt(sizes[at] / np.count_nonzero(here))
        gaps[:, at] = (right - confidence[here].sum()) * scale
    return gaps
