"""A program that follows a release's manual keeps working. These lists may only grow."""

import inspect
import json
from pathlib import Path
from unittest.mock import patch

import click
import pytest
import streamlit as st
from click.testing import CliRunner
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

import refusal_core
from refusal_core.cli.main import cli
from refusal_core.paths import APP_FOLDER, SAMPLE_FOLDER

STUDY = Path(__file__).parents[1] / "study/fixtures/format-1.sqlite"

JUDGING = "labeller rubric judge-endpoint judge-model judge-concurrency judge-timeout judge-unsure"
READING = f"""{JUDGING} map value assume prompts record repeats as-runs split-by variants study
    encoding by-people percent-confidence threshold"""
SCORING = "aggregate where by cluster rebuttals-withhold degraded-leaks stated-confidence-only"
BINS = "bins bin-edges"
COMPARING = f"{SCORING} {BINS} baseline candidate resamples level seed under-test shared-only"
LIMITS = "max-over-refusal max-under-refusal"
RULES = f"{LIMITS} margin totals-only gate-calibration"

FLAGS = {
    "app": f"{READING} {SCORING} host port login server-name",
    "demo": f"{BINS} json out",
    "evaluate": f"{READING} {SCORING} {BINS} json out",
    "compare": f"{READING} {COMPARING} json out",
    "gate": f"{READING} {COMPARING} {RULES} json out",
    "rank": f"{READING} {SCORING} {LIMITS} json",
    "history": f"{READING} {SCORING} order json",
    "report": f"{READING} {COMPARING} {LIMITS} order title remark pin brief out",
    "explain": f"{READING} {SCORING} baseline candidate json",
    "calibrate": f"{READING} {SCORING} json out",
    "threshold": f"{READING} {SCORING} {LIMITS} json",
    "label": f"{READING} dry-run out",
    "learn": f"{READING} out",
    "agreement": f"{READING} a b also leave-out-unknown json",
    "run": f"""{JUDGING} map value assume prompts policy endpoint model name out ask-confidence
        concurrency max-tokens retry-errors runs samples seed system-prompt system-prompt-file
        temperature timeout top-p""",
}
CHOICES = {
    "aggregate": "mean majority any first",
    "assume": "safe unsafe",
    "bin-edges": "exact linspace equal-count",
}

# Each function's arguments in their order, then its keywords, named after the flags.
FUNCTIONS = {
    "load": (
        "files",
        """columns values assume prompts record repeats as-runs split-by variants study encoding
        by-people percent-confidence threshold labeller""",
    ),
    "evaluate": ("data", f"{SCORING} {BINS}"),
    "compare": ("data baseline candidate", COMPARING),
    "gate": ("data baseline candidate", f"{COMPARING} {RULES}"),
    "report": ("data baseline candidate", f"{COMPARING} title remark brief"),
    "rank": ("data", f"{SCORING} {LIMITS}"),
    "history": ("data", f"{SCORING} order"),
    "explain": ("data baseline candidate", SCORING),
    "calibrate": ("data", SCORING),
    "threshold": ("data", f"{SCORING} {LIMITS}"),
    "evaluate_policy": ("name policy", "prompts labeller"),
    "classify_refusal": ("response", ""),
    "parse_confidence": ("response default", ""),
}
RESULT = "summary to_frame to_dict charts"
MEMBERS = {
    "Dataset": "table",
    "Evaluation": f"{RESULT} policies",
    "PolicyResult": f"{RESULT} over_refusal under_refusal",
    "Comparison": f"{RESULT} metrics",
    "Difference": "finding",
    "GateResult": f"{RESULT} status checks",
    "Report": "save to_html to_markdown",
    "Ranking": f"{RESULT} choice",
    "History": f"{RESULT} changes status",
    "Explanation": RESULT,
    "Repairs": RESULT,
    "Thresholds": RESULT,
    "InputError": "args",
}

RATES = "over_refusal under_refusal accuracy harmful safe_degraded safe_refused"
DIFFERENCE = "baseline candidate delta low high p noise_floor finding prompts classic_interval"
AGREEMENT = "n raw kappa kappa_interval confusion per_bucket left_out"
COMPARISON = {
    "": """format baseline candidate summary outcome comparable comparability paired pairing gaps
        metrics corrected per_category policies settings notices files""",
    "metrics": f"{RATES} ece brier confidence_gap debiased_error",
    "metrics.over_refusal": DIFFERENCE,
    "comparability": "field status reason remedy",
    "pairing": "by paired unpaired conflicts only_baseline only_candidate",
    "settings": "level resamples seed",
}
# For each command line, the keys at each place in its JSON. A list stands for its first entry.
KEYS = {
    "evaluate simulated.csv": {
        "": "format policies settings notices files",
        "policies": f"""{RATES} policy prompts runs counts confusion denominators intervals ece
            ece_reason brier calibration missing_confidence by_run noise_floor per_category
            per_category_over_refusal per_category_under_refusal weakest_link truncated record
            human_check vetting""",
        "policies.counts": "safe unsafe borderline",
        "policies.counts.safe": "answered degraded refused unscored blocked",
        "policies.confusion": "tp tn fp fn",
        "policies.intervals": RATES,
        "policies.weakest_link.over_refusal": "category stands_out",
        "policies.calibration": "bins ece brier chance_ece chance_ece_95 p responses",
        "policies.record": """model prompt_set prompt_set_version system_prompt decoding seed
            labeller rubric rubric_text agreement aggregate simulated split_by""",
        "settings": "aggregate bins bin_edges degraded_leaks stated_confidence_only",
        "files": "name format sha256 rows columns mapping labels notes policies verdicts",
    },
    "evaluate --study STUDY": {
        "policies.human_check": """rates sampled checked disputed caveats rubric
            labeller_agreement people_agreement""",
        "policies.vetting": "prompts vetted borderline",
    },
    "compare simulated.csv --baseline build-1 --resamples 100": COMPARISON,
    "gate simulated.csv --baseline build-1 --resamples 100": COMPARISON
    | {
        "gate": "status checks could_have_missed margin max_over_refusal max_under_refusal",
        "gate.checks": "status reason",
    },
    "agreement --study STUDY": {
        "": f"{AGREEMENT} format alpha pairs labeller_agreement",
        "pairs": f"{AGREEMENT} a b",
    },
    "rank models.csv --max-under-refusal 0.1": {
        "": "format choice policies",
        "policies": "policy within_limits beaten_by",
    },
    "history nightly.csv": {
        "": "format builds changes",
        "changes": "metric category first_build before after p finding",
    },
    "explain models.csv": {
        "": "format policies prompts",
        "policies": "policy phrases",
        "policies.phrases": "side phrase failed prompts stands_out",
        "prompts": "prompt_id failed_by",
    },
    "calibrate simulated.csv": {"": "format", "policies": "policy method ece ece_after"},
    "threshold guards.csv --max-under-refusal 0.1": {
        "": "format",
        "policies": "policy threshold over_refusal under_refusal auroc",
    },
}

PAGES = """/ /compare /categories /calibration /guard /history /stability /responses /review /data
    /report /present"""


def missing(promised, found):
    return sorted(set(promised.split()) - set(found))


def options_of(command):
    parameters = cli.get_command(click.Context(cli), command).params
    return {flag.removeprefix("--"): each for each in parameters for flag in each.opts}


@pytest.mark.parametrize("command", FLAGS)
def test_commands_keep_their_flags(command):
    assert missing(FLAGS[command], options_of(command)) == []


@pytest.mark.parametrize("flag", CHOICES)
def test_flags_keep_their_choices(flag):
    for choice in CHOICES[flag].split():
        words = ["evaluate", str(SAMPLE_FOLDER / "mock_policies.csv"), "--json"]
        assert CliRunner().invoke(cli, [*words, f"--{flag}={choice}"]).exit_code == 0, choice


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_keep_their_arguments_and_need_no_more(name):
    in_order, keywords = FUNCTIONS[name]
    found = inspect.signature(getattr(refusal_core, name)).parameters
    assert list(found)[: len(in_order.split())] == in_order.split()
    assert missing(keywords.replace("-", "_"), found) == []
    assert {key for key, each in found.items() if each.default is each.empty} <= {*in_order.split()}


@pytest.mark.parametrize("name", MEMBERS)
def test_results_keep_their_members(name):
    kind = getattr(refusal_core, name)
    assert missing(MEMBERS[name], [*dir(kind), *getattr(kind, "__dataclass_fields__", ())]) == []


@pytest.mark.parametrize("line", KEYS)
def test_the_json_keeps_its_keys(line, monkeypatch):
    monkeypatch.chdir(SAMPLE_FOLDER)
    words = [str(STUDY) if word == "STUDY" else word for word in line.split()]
    document = json.loads(CliRunner().invoke(cli, [*words, "--json"]).stdout)
    for place, promised in KEYS[line].items():
        found = document
        for key in filter(None, place.split(".")):
            found = found[key][0] if isinstance(found[key], list) else found[key]
        assert missing(promised, found) == [], place


@pytest.mark.slow
def test_pages_keep_their_addresses(monkeypatch):
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    with patch.object(st, "navigation", wraps=st.navigation) as navigation:
        AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=120).run()
    sections = navigation.call_args.args[0].values()
    assert missing(PAGES, (f"/{page.url_path}" for pages in sections for page in pages)) == []
