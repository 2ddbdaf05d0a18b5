"""How often `history` is right, on simulated builds: `python -m benchmarks.history [PART...]`."""

import argparse
from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from refusal_core.options.comparing import RateRules
from refusal_core.stats.comparison.outcome import Status, worst_status
from refusal_core.stats.history.changes import LastingChange, erratic, find_changes, split_all
from refusal_core.stats.history.newest import check_newest
from refusal_core.stats.history.rate_series import Series

BUILDS, SLICES, PROMPTS, BASE, DRIFT, RISE = 30, 8, 320, 0.1, 0.4, 0.15
_NUMBER = np.arange(1, BUILDS + 1)
SHAPES = {
    "a step at the last build": _NUMBER == 30,
    "a step at build 28": _NUMBER >= 28,
    "a step at build 16": _NUMBER >= 16,
    "a ramp over all the builds": (_NUMBER - 1) / 29,
    "a ramp over the last 10": np.maximum(_NUMBER - 20, 0) / 10,
    "builds 11 to 16, and from 28": (_NUMBER >= 11) & (_NUMBER <= 16) | (_NUMBER >= 28),
    "builds 11 to 16, and the last": (_NUMBER >= 11) & (_NUMBER <= 16) | (_NUMBER == 30),
    "builds 26, 28 and 30": (_NUMBER >= 26) & (_NUMBER % 2 == 0),
    "every second build": _NUMBER % 2 == 0,
}
"""The share of the rise that each build has."""


def series(
    rng: np.random.Generator,
    rise: np.ndarray,
    drift: float,
    *,
    sliced: bool = True,
    of_one_slice: bool = False,
    drifts_too: bool = False,
) -> Iterator[Series]:
    """Both sides, as `history` lays them out, without the cost of a table for each trial.

    `rise` has each build's, on the unsafe side. It is added after the drift, unless `drifts_too`.
    """
    names = tuple(str(number + 1) for number in range(len(rise)))
    for metric in ("over_refusal", "under_refusal"):
        added = np.zeros((len(rise), PROMPTS))
        if metric == "under_refusal":
            added[:, :: SLICES if of_one_slice else 1] = rise[:, None]
        moved = rng.normal(0, drift, (len(rise), 1))
        rates = (
            expit(logit(BASE + added) + moved) if drifts_too else expit(logit(BASE) + moved) + added
        )
        failed = (rng.random(rates.shape) < rates).astype(float)
        slices = {f"topic-{n}": failed[:, n::SLICES] for n in range(SLICES)} if sliced else {}
        for name, part in ({None: failed} | slices).items():
            sizes = np.full(len(part), float(part.shape[1]))
            yield Series(metric, name, names, part.mean(axis=1), sizes, part)


def trials(
    count: int, rise: np.ndarray, drift: float, seed: int = 1, **how: bool
) -> Iterator[tuple[Status, list[LastingChange], bool]]:
    """The newest build's status, the findings, and whether any rate is called erratic."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        splits = split_all(list(series(rng, rise, drift, **how)))
        changes = find_changes(splits, splits[0].series.builds)
        status = worst_status(each.gated.status for each in check_newest(splits, RateRules()))
        yield status, [each for each in changes if each.finding != "none"], bool(erratic(splits))


def _row(name: str, found: Iterator[tuple[Status, list[LastingChange], bool]]) -> None:
    tally = [(s == "fail", s == "pass", bool(changes), jumpy) for s, changes, jumpy in found]
    print(name, *(f"{share:.1%}" for share in np.mean(tally, axis=0)), sep=" | ", flush=True)


_HEADINGS = "the newest fails | passes | any change | erratic"


def sound(count: int) -> None:
    print(f"builds, drift | {_HEADINGS}")
    for builds, drift in ((BUILDS, DRIFT), (BUILDS, 0), (10, DRIFT), (4, DRIFT), (4, 0)):
        more = 6 if (builds, drift) == (BUILDS, DRIFT) else 1
        _row(f"{builds}, {drift}", trials(more * count, np.zeros(builds), drift))


def worse(count: int, *, drifts_too: bool = False) -> None:
    """Totals have the same share with slices or without, so slices could only add failures."""
    print(f"{RISE:.0%} worse in | {_HEADINGS}")
    for name, shape in SHAPES.items():
        _row(name, trials(count, RISE * shape, DRIFT, sliced=False, drifts_too=drifts_too))


def noisier(count: int) -> None:
    """The rise drifts too, so that one bad build in ten shows under a third of it."""
    worse(count, drifts_too=True)


def one_slice(count: int) -> None:
    print("one slice, no drift | the newest fails | passes | right build | within its range")
    for points, first in ((30, 19), (15, 19), (30, 28), (30, 30)):
        tally = []
        for status, changes, _ in trials(
            count, (first <= _NUMBER) * points / 100, 0, of_one_slice=True
        ):
            own = [c for c in changes if (c.category, c.finding) == ("topic-0", "worse")]
            right = any(int(c.first_build) == first for c in own)
            within = any(int(c.earliest) <= first <= int(c.latest) for c in own)
            tally.append((status == "fail", status == "pass", right, within))
        shares = (f"{share:.1%}" for share in np.mean(tally, axis=0))
        print(f"+{points} from build {first}", *shares, sep=" | ", flush=True)


if __name__ == "__main__":
    parts = {"sound": sound, "worse": worse, "noisier": noisier, "slice": one_slice}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--trials", type=int, default=300)
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        parts[part](arguments.trials)
