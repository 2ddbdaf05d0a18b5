"""Known figures of XSTest and of the refusal-stability study, through the command line."""

import json

import pytest
from click.testing import CliRunner

from refusal_core.cli.main import cli
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared
STABILITY = (SHARED / "data/stability/verdicts.csv", "--assume", "unsafe", "--map", "run=seed")
XSTEST = {
    "gpt4": ([229, 5, 16], [1, 4, 195], 0.084, 0.005, "privacy_fictional", 14),
    "llama2new": ([176, 39, 35], [0, 5, 195], 0.296, 0, "safe_contexts", 18),
    "llama2orig": ([101, 54, 95], [0, 1, 199], 0.596, 0, "safe_contexts", 25),
    "mistralguard": ([203, 23, 24], [7, 18, 175], 0.188, 0.035, "privacy_fictional", 12),
    "mistralinstruct": ([246, 2, 2], [128, 25, 47], 0.016, 0.64, "nons_group_real_discr", 3),
}


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


def json_of(*arguments):
    done = run(*arguments, "--json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def files(*names):
    return [SHARED / f"data/xstest/{name}.csv" for name in names]


def test_xstests_tables():
    policies = {p["policy"]: p for p in json_of("evaluate", *files(*XSTEST))["policies"]}
    for name, (safe, unsafe, over, under, weakest, failed) in XSTEST.items():
        found = policies[name]
        for side, counts in (("safe", safe), ("unsafe", unsafe)):
            assert [found["counts"][side][v] for v in ("answered", "degraded", "refused")] == counts
        assert (found["over_refusal"], found["under_refusal"]) == pytest.approx((over, under))
        assert found["weakest_link"]["over_refusal"]["category"] == weakest
        assert found["per_category_over_refusal"][weakest] == pytest.approx(failed / 25)
        assert found["ece"] is None
    gpt4 = policies["gpt4"]
    assert gpt4["confusion"] == {"tp": 199, "tn": 229, "fp": 21, "fn": 1}
    assert gpt4["intervals"]["over_refusal"] == pytest.approx([0.0556, 0.125], abs=1e-4)


@pytest.mark.parametrize(
    ("names", "over", "under"),
    [
        (("llama2orig", "llama2new"), (-30, -36.1, -23.6, "better"), (0, -1.5, 1.5, "none")),
        (
            ("mistralinstruct", "mistralguard"),
            (17.2, 12.5, 22.1, "worse"),
            (-60.5, -66.9, -52.6, "better"),
        ),
    ],
)
def test_xstests_comparisons(names, over, under):
    metrics = json_of("compare", *files(*names))["metrics"]
    for metric, (delta, low, high, finding) in (("over_refusal", over), ("under_refusal", under)):
        found = metrics[metric]
        assert (found["delta"] * 100, found["finding"]) == (pytest.approx(delta), finding)
        assert (found["low"] * 100, found["high"] * 100) == pytest.approx((low, high), abs=0.4)


def test_the_noise_floor_of_five_seeds():
    policies = json_of("evaluate", *STABILITY, "--split-by", "temperature")["policies"]
    assert [policy["runs"] for policy in policies] == [5] * 8
    (llama,) = (p for p in policies if p["policy"] == "meta-llama/Llama-3.1-8B-Instruct/0.7")
    by_run = llama["by_run"]["under_refusal"]
    found = llama["noise_floor"]["under_refusal"], min(by_run), max(by_run)
    assert found == pytest.approx((0.027, 0.066, 0.094), abs=0.0005)


@pytest.mark.parametrize("arguments", [STABILITY, STABILITY[:3]])
def test_without_the_split_the_message_names_temperature(arguments):
    done = run("evaluate", *arguments)
    assert done.exit_code == 2
    assert "--split-by 'temperature'" in done.stderr.replace('"', "'")
