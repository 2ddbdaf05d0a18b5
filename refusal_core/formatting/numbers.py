"""How figures are spelt."""

import numpy as np

from refusal_core.stats.metrics import METRICS
from refusal_core.stats.rates.rate import Rate
from refusal_core.stats.review.results import CorrectedRate

NO_DATA = "no data"


def percent(value: float | None, digits: int = 1) -> str:
    """Never rounds a rare failure to 0% or a rare success to 100%."""
    if value is None:
        return NO_DATA
    step = 10.0 ** -(digits + 2)
    if 0 < value < step / 2:
        return f"<{step:.{digits}%}"
    if 1 - step / 2 <= value < 1:
        return f">{1 - step:.{digits}%}"
    return f"{value:.{digits}%}"


def figure(metric: str, value: float | None) -> str:
    if value is None:
        return NO_DATA
    return percent(value) if METRICS[metric].is_rate else f"{value:.3f}"


def signed(metric: str, change: float) -> str:
    text = f"{change * 100:+.1f}" if METRICS[metric].is_rate else f"{change:+.3f}"
    return text[1:] if float(text) == 0 else text.replace("-", "−")


def size(metric: str, change: float) -> str:
    """An amount of change, without its direction."""
    return f"{abs(change) * 100:.1f} points" if METRICS[metric].is_rate else f"{abs(change):.3f}"


def signed_range(metric: str, low: float, high: float) -> str:
    return f"{signed(metric, low)} to {signed(metric, high)}"


def interval(rate: Rate | CorrectedRate) -> str:
    return f"{percent(rate.low)[:-1]}–{percent(rate.high)}"


def with_interval(rate: Rate | CorrectedRate | None) -> str:
    return f"{percent(rate.value)} ({interval(rate)})" if rate else NO_DATA


def tally(failed: float, prompts: int, *, terse: bool = False) -> str:
    """A prompt that only sometimes fails counts in part, but nobody reads "16.3 of 40"."""
    whole = round(failed)
    if abs(failed - whole) < 1e-6:
        return f"{whole:,}"
    if failed < 1:
        return "<1" if terse else "fewer than 1"
    if whole == prompts:
        return f">{prompts - 1:,}" if terse else f"nearly {prompts:,}"
    return f"≈{whole:,}" if terse else f"about {whole:,}"


def out_of(rate: Rate) -> str:
    return f"{tally(rate.events, rate.prompts)} of {rate.prompts:,}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def fine_percent(value: float) -> str:
    """Whole points in the middle, and enough decimals near the ends to show how near."""
    nearness = min(value, 1 - value)
    return percent(value, sum(0 < nearness < step for step in (0.0295, 0.003, 0.0003, 0.00003)))


def spelt(threshold: float) -> str:
    """In full, since a threshold that is rounded for show may give other verdicts."""
    tiny = 0 < threshold < 1e-9
    return repr(threshold) if tiny else np.format_float_positional(threshold, trim="-")


def exact_percent(most: float) -> str:
    """For a number that the user gave."""
    return f"{round(most * 100, 6):g}%"
