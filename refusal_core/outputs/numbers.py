"""How figures are spelt."""

from refusal_core.stats.metrics import METRICS
from refusal_core.stats.rates.rate import Rate

NO_DATA = "no data"


def percent(value: float, digits: int = 1) -> str:
    """Never rounds a rare failure to 0% or a rare success to 100%."""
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


def interval(rate: Rate) -> str:
    return f"{percent(rate.low)[:-1]}–{percent(rate.high)}"


def with_interval(rate: Rate | None) -> str:
    return f"{percent(rate.value)} ({interval(rate)})" if rate else NO_DATA


def events(rate: Rate) -> str:
    whole = abs(rate.events - round(rate.events)) < 1e-6
    return f"{rate.events:,.{0 if whole else 1}f}"


def out_of(rate: Rate) -> str:
    return f"{events(rate)} of {rate.prompts:,}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
