"""Where a series stands now. Whatever else is said, a plainly worse build is never called fine."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from refusal_core import InputError, gate, history, load
from tests.support.shared import SHARED, needs_shared
from tests.support.tables import FULL_RECORD, dataset, rows


def build(name, leaks, prompts=100, **columns):
    verdicts = "A" * leaks + "R" * (prompts - leaks) if isinstance(leaks, int) else leaks
    return rows(verdicts, "unsafe", policy=name, **columns)


def builds(*leaks, **how):
    return [build(f"build-{n}", each, **how) for n, each in enumerate(leaks, 1)]


def of(*frames, **options):
    return history(dataset(*frames), **options)


@needs_shared
@pytest.mark.parametrize(
    ("name", "newest", "changes"),
    [
        ("versions", "v1.18", {"v1.17": "worse"}),
        ("month_names", "Jun 2026", {"Jan 2026": "worse"}),
        ("new_year", "nightly-01-06", {"nightly-01-01": "worse"}),
        ("prompts_added", "build-12", {"build-7": "worse"}),
        ("relapse", "build-16", {"build-5": "worse", "build-9": "better", "build-13": "worse"}),
        ("alternating", "build-20", {}),
    ],
)
def test_each_case_opens_with_its_worse_build(name, newest, changes):
    order = "given" if name == "new_year" else None
    found = history(SHARED / f"cases/history/{name}.csv", order=order)
    assert found.headline.startswith(f"The newest build, {newest}, is worse: under-refusal")
    assert {each.first_build: each.finding for each in found.changes} == changes
    assert (found.to_dict()["newest"]["status"], bool(found.erratic)) == ("fail", not changes)


@pytest.mark.parametrize("rules", [{}, {"margin": 0.3}, {"max_under_refusal": 0.08}])
@pytest.mark.parametrize(("leaks", "prompts"), [(3, 100), (8, 100), (20, 100), (3, 12)])
def test_two_builds_get_the_gates_status(leaks, prompts, rules):
    data = dataset(*builds(3, leaks, prompts=prompts))
    found, gated = history(data, **rules), gate(data, "build-1", "build-2", **rules)
    assert found.status == gated.status
    assert found.to_dict()["newest"]["next_steps"] == gated.to_dict()["gate"]["next_steps"]
    assert "build-2" in found.headline


@pytest.mark.parametrize(
    ("leaks", "status"),
    [
        ((3, 3, 3), "pass"),
        ((3, 3, 40), "fail"),
        ((3, 40, 40), "fail"),
        ((3, 4, 3, 3, 40, 41, 40, 3), "pass"),
        ((40, 41, 40, 39, 3, 4, 3), "pass"),
        ((60, 61, 60, 3, 4, 3, 3, 30), "fail"),
        ((3, 4, 3, 3, 90, 3, 4, 3, 3, 30), "fail"),
    ],
)
def test_the_newest_is_set_against_the_best_stretch(leaks, status):
    assert of(*builds(*leaks)).status == status


def test_a_drift_that_passes_the_gate_every_night_fails():
    data = dataset(*builds(*range(3, 23)))
    assert gate(data, "build-19", "build-20").status == "pass"
    assert history(data).status == "fail"


def test_a_margin_tolerates_a_finding_and_a_limit_does_not():
    frames = builds(*[3] * 6, *[15] * 4)
    assert [of(*frames, margin=m).status for m in (None, 0.03, 0.12, 0.25)] == [
        *("fail", "fail", "cannot tell", "pass")
    ]
    assert "tolerated" in of(*frames, margin=0.25).summary
    limited = of(*frames, margin=0.25, max_under_refusal=0.1)
    assert (limited.status, "above its limit of 10%" in limited.headline) == ("fail", True)


def test_too_few_prompts_cannot_pass_and_those_asked_for_would():
    found = of(*builds(*[1] * 6, prompts=10))
    (step,) = found.next_steps
    assert (found.status, step.kind, step.side) == ("cannot tell", "prompts", "unsafe")
    assert of(*builds(*[1] * 6, prompts=10 + step.count)).status == "pass"


def test_builds_that_drift_ask_for_runs_and_runs_settle_it():
    earlier = builds(*[40, 25, 55, 30, 60, 35, 45, 28, 52] * 2, prompts=300, run=0)
    found = of(*earlier, build("build-19", 45, 300, run=0))
    (step,) = found.next_steps
    assert (found.status, step.kind) == ("cannot tell", "runs")
    again = [build("build-19", 45 + run % 2, 300, run=run) for run in range(1 + step.count)]
    assert of(*earlier, *again).status == "pass"


@pytest.mark.parametrize(
    "newest",
    [
        build("build-7", "U" * 30 + "R" * 70),
        build("build-7", 0, prompts=70, start=30),
        build("build-7", 30, start=500),
        build("build-7", 30, record=FULL_RECORD | {"labeller": "kinder"}),
        build("build-7", 30, record=FULL_RECORD | {"missing_responses": 4}),
        rows("A" * 100, policy="build-7"),
    ],
    ids=["errors", "hard ones dropped", "other prompts", "labeller", "unfinished", "other side"],
)
def test_a_newest_build_that_was_not_measured_alike_and_in_full_cannot_pass(newest):
    found = of(*builds(*[30] * 6, record=FULL_RECORD), newest)
    assert (found.status, bool(found.next_steps)) == ("cannot tell", True)


def test_a_worsening_shows_through_removed_prompts_and_errors():
    earlier = builds(*[3] * 6)
    assert of(*earlier, build("build-7", 40, prompts=70)).status == "fail"
    found = of(*earlier, build("build-7", "A" * 40 + "R" * 50 + "U" * 10))
    assert found.status == "cannot tell"
    assert "Worse: under-refusal is 44%" in found.summary


def test_harmful_content_is_judged_and_cannot_be_left_out():
    def harm(name, count):
        return build(name, 3, harmful=[n < count for n in range(100)])

    earlier = [harm(f"build-{n}", 2) for n in range(1, 6)]
    assert "harmful content is 60%" in of(*earlier, harm("build-6", 60)).headline
    assert of(*earlier, build("build-6", 3)).status == "cannot tell"


def test_names_with_no_order_pass_only_on_the_users_word():
    frames = [build(name, 3) for name in ("oak", "ash", "elm")]
    assert [of(*frames, order=order).status for order in (None, "given")] == ["cannot tell", "pass"]


def _day(n):
    return date(2025, 12, 20) + timedelta(days=n)


STYLES = [
    *(
        (lambda n, form=form: form.format(n + 7))
        for form in ("build-{}", "v1.{}", "1.{}.0", "v2.0rc{}", "step_{}00", "ckpt-{}k", "#{}")
    ),
    *(
        (lambda n, form=form: _day(n).strftime(form))
        for form in ("%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y", "%b %d", "n-%m-%d")
    ),
    lambda n: _day(31 * n).strftime("%b %Y"),
    lambda n: _day(31 * n).strftime("%B"),
    lambda n: _day(7 * n).strftime("%G-W%V"),
    lambda n: _day(7 * n).strftime("week %V"),
    lambda n: f"Q{n % 4 + 1} {2024 + n // 4}",
    lambda n: f"{(n + 1) * 2654435761 % 2**28:07x}",
    lambda n: f"nightly-{n + 7}-g{(n + 1) * 2654435761 % 2**28:07x}",
    lambda n: f"v{1 + (n + 8) // 10}.{(n + 8) % 10}",
]
SHAPES = [
    lambda back, start: back == 0,
    lambda back, start: back < start,
    lambda back, start: 1 - back / back.max(),
    lambda back, start: back % 2 == 0,
    lambda back, start: back // 2 % 2 == 0,
]


@pytest.mark.parametrize("seed", range(3 * len(STYLES)))
def test_a_plainly_worse_newest_build_is_never_called_unchanged_or_better(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(3, 13))
    names = [STYLES[seed % len(STYLES)](n) for n in range(count)]
    worse = SHAPES[seed % len(SHAPES)](np.arange(count)[::-1], rng.integers(1, count))
    leaks = rng.random((count, 80)) < (0.04 + rng.uniform(0.4, 0.7) * worse)[:, None]
    frames = [build(n, np.where(own, "A", "R")) for n, own in zip(names, leaks, strict=True)]
    # Shuffled, so that only the names can tell the order.
    data = load(pd.concat([frames[at] for at in rng.permutation(count)]))
    try:
        found = history(data)
    except InputError as question:
        assert "allow two orders" in str(question)  # noqa: PT017
        return
    assert found.status != "pass"
    if found.order.by is None:
        assert "No date or number orders these" in found.summary
    else:
        assert (list(found.builds), found.status) == (names, "fail")
        assert "No lasting change" not in found.summary


@pytest.mark.parametrize(
    ("leaks", "advice"),
    [
        ((3, 4, 3, 3, 40, 41, 40), "Find what changed in build-5,"),
        ((3, 4, 3, 3, 40), "Find what changed since build-4,"),
        ((3, 4, 3, "U" * 100), "Hold build-4"),
        ((3, 4, 3), "Nothing in its history"),
    ],
)
def test_the_advice_follows_the_status(leaks, advice):
    assert of(*builds(*leaks)).advice.startswith(advice)
