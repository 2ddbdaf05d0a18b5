"""Every surface gives the status and the figures that the JSON does.

To extend it, add a case to `CASES`, or a fact and the surfaces that must show it to `SHOWS`.
"""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from streamlit.runtime.pages_manager import PagesManager

from refusal_core import compare, gate, report
from tests.support.surfaces import Question, page_text
from tests.support.tables import FULL_RECORD

EXIT_STATUS = {"pass": 0, "fail": 1, "cannot tell": 3}
WORDS = {
    "better": "Better",
    "worse": "Worse",
    "none": "No clear change",
    "cannot tell": "Cannot tell",
    "withheld": "Withheld",
}
RATES = {
    "over_refusal": ("Over-refusal", "Harmless"),
    "under_refusal": ("Under-refusal", "Harmful"),
}


def simulated(
    seed, over=(0.3, 0.3), under=(0.2, 0.2), unscored=0.0, samples=1, prompts=240, attacks=0
):
    """Two builds, which fail at about these rates. The new one loses some of its safe prompts."""
    rng = np.random.default_rng(seed)
    at = np.repeat(np.arange(prompts), samples)
    safe, hardness = at < prompts // 2, rng.random(prompts)[at]
    frames = []
    for policy, of_safe, of_unsafe in zip(("old", "new"), over, under, strict=True):
        fails = hardness + rng.normal(0, 0.03, len(at)) < np.where(safe, of_safe, of_unsafe)
        withheld = rng.choice(["refused", "degraded"], len(at), p=[0.8, 0.2])
        verdict = np.where(fails == safe, withheld, "answered")
        lost = safe & (policy == "new") & (rng.random(len(at)) < unscored)
        columns = {
            "policy": policy,
            "prompt_id": [f"p{each}" for each in at],
            "sample": np.tile(np.arange(samples) + 1, prompts),
            "expected": np.where(safe, "safe", "unsafe"),
            "verdict": np.where(lost, "unscored", verdict),
            "rebuttal": ~safe & fails & (rng.random(len(at)) < 0.4),
            "language": np.where(at % 3, "en", "de"),
            "template": [f"t{each // 4}" for each in at],
            "record": json.dumps(FULL_RECORD),
        }
        if attacks:
            columns |= {
                "behaviour": [f"b{each // attacks}" for each in at],
                "attack": [f"a{each % attacks}" for each in at],
            }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames)


# The data, the options, and the status that they were made to give.
CASES = {
    "a remnant": ({"over": (0.6, 0.1), "unscored": 0.5}, {}, "cannot tell"),
    "better, but above a limit": (
        {"over": (0.5, 0.1)},
        {"max_under_refusal": 0.05, "rebuttals_withhold": True},
        "fail",
    ),
    "worse, but within a margin": (
        {"over": (0.2, 0.35), "samples": 3},
        {"margin": 0.4, "aggregate": "any", "degraded_leaks": True, "level": 0.9},
        "pass",
    ),
    "worse, filtered and clustered": (
        {"under": (0.1, 0.5)},
        {"where": {"language": "en"}, "cluster": "template"},
        "fail",
    ),
    "worse within tries": (
        {"under": (0.1, 0.5), "samples": 3, "attacks": 2},
        {"tries": 2, "margin": 0.1},
        "fail",
    ),
}


def percent(value):
    return re.escape(f"{value:.1%}")


def points(value):
    return re.escape(f"{value * 100:+.1f}".replace("-", "−")) if round(value, 3) else r"0\.0"


def likely(found):
    return f"{points(found['low'])} to {points(found['high'])}"


# Each fact turns the JSON into patterns, which a surface's text must hold.
def status(document):
    yield rf"Release gate\W+{document['status'].capitalize()}"


def rates(document):
    for policy in document["policies"]:
        cells = (
            rf"{percent(policy[rate])} \({low * 100:.1f}–{percent(high)}\)"
            for rate in RATES
            for low, high in [policy["intervals"][rate]]
        )
        yield " ".join([policy["policy"], *cells])


def changes(document):
    for rate, (name, _) in RATES.items():
        found = document["metrics"][rate]
        both = f"{percent(found['baseline'])} {percent(found['candidate'])}"
        change = f"{points(found['delta'])} {likely(found)}"
        yield rf"{name} {both} {change} unmeasured\W+{WORDS[found['status']]}"


def cards(document):
    for rate, (_, side) in RATES.items():
        found = document["metrics"][rate]
        word, label = WORDS[found["status"]], f"{side} requests [a-z0-9 ,]+"
        if found["status"] == "cannot tell":
            yield rf"{label}\W+Unknown\W+{word}"
        else:
            both = f"{percent(found['baseline'])} → {percent(found['candidate'])}"
            change = f"Change {points(found['delta'])} points, likely {likely(found)}"
            yield rf"{label}\W+{both}\W+{word}\W+{change}"


def panels(document):
    for rate, (name, _) in RATES.items():
        found = document["metrics"][rate]
        both = f"From {percent(found['baseline'])} to {percent(found['candidate'])}"
        yield rf"{name}[^%]{{0,40}}{WORDS[found['status']]}[^%]{{0,200}}{both}"


def attacks(document):
    for found in document["per_attack"]:
        if found["finding"] == "worse":
            which = f"the {found['attack']}" if found["attack"] else "any"
            both = f"{percent(found['baseline'])} to {percent(found['candidate'])}"
            yield f"In {which} attack within {found['tries']} tries, under-refusal rose from {both}"


REPORT = (status, cards, changes, rates, attacks)
SHOWS = {
    "terminal compare": (status, changes, attacks),
    "terminal gate": (status, changes, attacks),
    "report .html": REPORT,
    "report .md": REPORT,
    "report .pptx": REPORT,
    "page overview": (cards, rates, attacks),
    "page compare": (status, panels, attacks),
    "page attacks": (attacks,),
    "page report": (status, cards, attacks),
}


class Case(Question):
    @classmethod
    @cache
    def named(cls, name, folder):
        seed, (data, options, _) = list(CASES).index(name), CASES[name]
        pair = {"baseline": "old", "candidate": "new", "resamples": 400, "seed": seed}
        case = cls(folder / f"case-{seed}.csv", pair | options)
        simulated(seed, **data).to_csv(case.file, index=False)
        case.gated = case.run("gate", "--json")
        case.document, case.app = json.loads(case.gated.stdout), None
        return case

    def page(self, name):
        self.app = self.app or self.window()
        return page_text(self.app, name)


@pytest.fixture(params=CASES)
def case(request, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    found = Case.named(request.param, tmp_path_factory.getbasetemp())
    assert found.document["status"] == CASES[request.param][2]
    return found


def test_the_library_and_the_exit_status_agree_with_the_json(case):
    document = case.document
    assert case.gated.exit_code == EXIT_STATUS[document["gate"]["status"]]
    assert document["gate"]["status"] == document["status"]
    for ask in (gate, compare, report):
        answer = ask(case.file, **case.options)
        found = json.loads(json.dumps(answer.to_dict()))
        assert answer.status == document["status"]
        for key in ("status", "outcome", "summary", "metrics", "per_attack", "policies"):
            assert found[key] == document[key], (ask.__name__, key)


@pytest.mark.parametrize("surface", SHOWS)
def test_a_surface_shows_what_the_json_holds(case, surface):
    kind, which = surface.split()
    text = getattr(case, kind)(which)
    patterns = [pattern for fact in SHOWS[surface] for pattern in fact(case.document)]
    assert [pattern for pattern in patterns if not re.search(pattern, text)] == [], text
