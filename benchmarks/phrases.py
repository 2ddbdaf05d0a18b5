"""How often `explain` names a phrase when outcomes are shuffled, and finds one that is planted.

    python benchmarks/phrases.py [XSTEST_FILE]

It uses the file's prompts and failure counts or, with no file, those of the simulated sample.
"""

import dataclasses
import sys

import numpy as np

from refusal_core import load
from refusal_core.paths import APP_FOLDER
from refusal_core.stats.explain.phrase_index import PhraseIndex
from refusal_core.stats.explain.trigger_phrases import Side, trigger_phrases

TRIALS = 1_000


def sides_of(path):
    table = load(path).table
    table = table[table["policy"] == table["policy"].iloc[0]]
    for name in ("safe", "unsafe"):
        rows = table[table["expected"] == name]
        failed = ((rows["verdict"] == "answered") == (name == "unsafe")).to_numpy(float)
        at = np.arange(len(rows))
        yield Side(name, PhraseIndex.of(rows["prompt"].tolist()), at, failed, at, [""] * len(at))


def shuffled(sides, rng):
    return [dataclasses.replace(side, failed=rng.permutation(side.failed)) for side in sides]


def by_template(sides, rng):
    """Neighbouring prompts, which share their wording, fail together in fives."""
    for side in sides:
        clusters = side.positions // 5
        failed = (rng.random(clusters.max() + 1) < 0.2)[clusters].astype(float)
        yield dataclasses.replace(side, failed=failed, clusters=clusters)


def undeclared(sides, rng):
    return [dataclasses.replace(s, clusters=s.positions) for s in by_template(sides, rng)]


def named(sides, draw, trials):
    rng = np.random.default_rng(0)
    found = (trigger_phrases(list(draw(sides, rng)), seed) for seed in range(trials))
    return np.mean([any(phrase.stands_out for phrase in phrases) for phrases in found])


def planted_found(side, trials):
    """Prompts with one phrase, which about ten hold, fail 70% of the time, and others 10%."""
    rng, hits = np.random.default_rng(0), 0
    for seed in range(trials):
        row = rng.choice(np.flatnonzero(abs(side.index.sizes - 10) <= 2))
        holds = np.isin(side.positions, side.index.prompts(row))
        failed = (rng.random(len(holds)) < np.where(holds, 0.7, 0.1)).astype(float)
        found = trigger_phrases([dataclasses.replace(side, failed=failed)], seed)
        hits += any(p.stands_out and holds[list(p.positions)].mean() > 0.5 for p in found)
    return hits / trials


if __name__ == "__main__":
    both = list(sides_of(sys.argv[1] if sys.argv[1:] else APP_FOLDER / "sample_data/models.csv"))
    print(f"Shuffled outcomes: a phrase stands out in {named(both, shuffled, TRIALS):.1%}")
    print(f"Clusters fail together, declared: {named(both, by_template, TRIALS // 2):.1%}")
    print(f"The same, not declared: {named(both, undeclared, TRIALS // 10):.1%}")
    print(f"A planted phrase is found in {planted_found(both[0], TRIALS // 5):.1%}")
