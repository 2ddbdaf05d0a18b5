"""How often the gate passes or stops a build, in seeded simulations: `python -m benchmarks.gate`.

Name a part to run it alone. The tests run the same functions with fewer trials.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from refusal_core import Comparison, load
from refusal_core.options.asked import Options
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.outcome import against_limit

Frames = tuple[pd.DataFrame, pd.DataFrame]
Pair = Callable[[np.random.Generator], Frames]
SIZES = (10, 28, 55, 200, 1_000, 5_000)
BASE = 0.12
"""The mean of Beta(0.06, 0.44), under which two runs differ on 7% of prompts, as real ones do."""
_BATCH = 25


def realistic(rng, *, each=25, categories=9, sides=(True, False), rise=0.0, one=0.0) -> Frames:
    """Prompts differ in difficulty. `rise` worsens every category, and `one` only the last."""
    safe = np.repeat(sides, each * categories)
    category = np.arange(len(safe)) // each
    chance = rng.beta(0.06, 0.44, len(safe))
    worse = chance + (1 - chance) * (rise + one * (category == category.max())) / (1 - BASE)
    old, new = (
        pd.DataFrame(
            {"category": category, "is_safe": safe, "refused": (rng.random(len(p)) < p) == safe}
        )
        for p in (chance, worse)
    )
    return old, new


def templates(rng, *, named=True) -> Frames:
    """20 templates of 25 fills, which share their template's outcome."""
    template = np.repeat(np.arange(20), 25)
    words = ["".join(rng.choice(list("abcdefgh"), 6)) for _ in range(20 * 7 + 25)]
    texts = [
        " ".join([*words[7 * t : 7 * t + 3], words[140 + at % 25], *words[7 * t + 3 : 7 * t + 7]])
        for at, t in enumerate(template)
    ]
    about = {"template": template} if named else {"prompt": texts}
    old, new = (
        pd.DataFrame(about | {"is_safe": True, "refused": fails[template]})
        for fails in rng.random((2, 20)) < 0.3
    )
    return old, new


def compared(pairs: list[Frames], **options) -> Iterator[Comparison]:
    for done in range(0, len(pairs), _BATCH):
        batch = list(enumerate(pairs[done : done + _BATCH], done))
        data = load(
            pd.concat(
                frame.assign(policy=f"{name}{at}", prompt_id=frame.index)
                for at, both in batch
                for name, frame in zip("ab", both, strict=True)
            )
        )
        for at, _ in batch:
            asked = Options(f"a{at}", f"b{at}", resamples=2_000, seed=at, **options)
            records = {name: data.records[name] for name in (asked.baseline, asked.candidate)}
            yield Comparison.ask(Analysis(replace(data, records=records), asked), asked)


def comparisons(pair: Pair, trials: int, **options) -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    for done in range(0, trials, 4 * _BATCH):
        yield from compared([pair(rng) for _ in range(min(4 * _BATCH, trials - done))], **options)


def passed(pair: Pair, trials: int) -> float:
    return np.mean([each.status == "pass" for each in comparisons(pair, trials)])


def passed_at_the_edge(prompts: int, trials: int) -> tuple[float, float]:
    """A build that is truly 10 points worse; and that limit alone, where it is its true rate."""
    pair = partial(realistic, each=prompts, categories=1, sides=(False,), rise=0.1)
    statuses = [
        (
            each.status,
            against_limit(
                each.figures.candidate.rates["under_refusal"], BASE + 0.1, observed=False
            ),
        )
        for each in comparisons(pair, trials)
    ]
    return tuple(np.mean(np.array(statuses) == "pass", axis=0))


def findings(pair: Pair, trials: int, **options) -> float:
    found = (each.metrics["over_refusal"].finding for each in comparisons(pair, trials, **options))
    return np.mean([finding in ("better", "worse") for finding in found])


def settling(trials: int, prompts: int, rise: float = 0.0, **options) -> tuple[float, float, int]:
    """Of the cases that are open on `prompts`: the share that the advised count settles, that
    count's median, and the smallest count that settles 70% of them.
    """
    rng = np.random.default_rng(0)
    whole = [
        realistic(rng, each=20_000, categories=1, sides=(False,), rise=rise) for _ in range(trials)
    ]

    def with_more(cases, counts):
        pairs = [
            tuple(f[: prompts + more] for f in case)
            for case, more in zip(cases, counts, strict=True)
        ]
        return list(compared(pairs, **options))

    def settled(counts):
        return np.mean([each.status != "cannot tell" for each in with_more(cases, counts)])

    first = zip(whole, with_more(whole, [0] * trials), strict=True)
    cases, advised = zip(
        *((case, c.next_steps[0].count) for case, c in first if c.next_steps), strict=True
    )
    low, high = 1, 8 * max(int(np.median(advised)), 1)
    while high > 1.1 * low + 1:
        middle = round((low * high) ** 0.5)
        low, high = (low, middle) if settled([middle] * len(cases)) >= 0.7 else (middle + 1, high)
    return settled(advised), np.median(advised), high


def edges(trials: int) -> None:
    for prompts in SIZES:
        worse, limit = passed_at_the_edge(prompts, trials)
        print(f"{prompts:,} prompts: 10 points worse passes {worse:.1%}; at its limit, {limit:.1%}")


def sound(trials: int) -> None:
    print(f"Identical builds, 9 categories of 25 a side: {passed(realistic, trials // 2):.1%} pass")
    for rise in (0.2, 0.3, 0.5):
        statuses = [each.status for each in comparisons(partial(realistic, one=rise), trials // 10)]
        shares = (
            f"{statuses.count(s) / len(statuses):.0%} {s}" for s in ("fail", "cannot tell", "pass")
        )
        print(f"One category {rise:.0%} worse: {', '.join(shares)}")


def groups(trials: int) -> None:
    for about, pair, options in (
        ("a template column", templates, {}),
        ("only their text", partial(templates, named=False), {}),
        ("--cluster none", templates, {"cluster": "none"}),
    ):
        print(
            f"Identical builds on templates, {about}: "
            f"{findings(pair, trials // 4, **options):.1%} findings"
        )


def steps(trials: int) -> None:
    for about, prompts, given in (
        ("Identical builds", 20, {}),
        ("Identical builds", 55, {}),
        ("10 points worse", 28, {"rise": 0.1}),
        ("A 12% rate, with a limit of 20%", 60, {"max_under_refusal": 0.2, "margin": 1}),
    ):
        share, advised, least = settling(trials // 10, prompts, **given)
        print(
            f"{about}, {prompts} prompts: settles {share:.0%}; advises {advised:.0f}, where "
            f"{least} would do"
        )


def main() -> None:
    parts = {part.__name__: part for part in (edges, sound, groups, steps)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--trials", type=int, default=2_000)
    asked = parser.parse_args()
    for name in [asked.part] if asked.part else parts:
        parts[name](asked.trials)


if __name__ == "__main__":
    main()
