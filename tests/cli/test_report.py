import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from pptx import Presentation

from refusal_core.answers.blocks import MARKS
from refusal_core.paths import APP_FOLDER, SAMPLE_FOLDER
from tests.support.reports import AWKWARD, awkward_rows, markup_of, text_of
from tests.support.shared import SHARED, needs_shared
from tests.support.tables import flips, rows

SIMULATED = SAMPLE_FOLDER / "simulated.csv"
FILES = [Path(f"report.{suffix}") for suffix in ("html", "md", "pptx")]
EVERY_KIND = " ".join(f"--out {file}" for file in FILES)
FINDINGS = {"better": "Better", "worse": "Worse", "none": "No clear change"}


def points(change):
    return f"{change * 100:+.1f}".replace("-", "−").replace("+0.0", "0.0").replace("−0.0", "0.0")


def assert_shows(text, compared, metrics):
    for metric, label in metrics.items():
        found = compared["metrics"][metric]
        floor = found["noise_floor"]
        row = (
            f"{label} {found['baseline']:.1%} {found['candidate']:.1%} {points(found['delta'])} "
            f"{points(found['low'])} to {points(found['high'])} "
            f"{'unmeasured' if floor is None else f'{floor * 100:.1f}'}"
        )
        assert f"{row} {MARKS[found['finding']]}" in text
        assert f"{found['baseline']:.1%} → {found['candidate']:.1%}" in text
    for policy in compared["policies"]:
        safe = policy["counts"]["safe"]
        counts = f"{safe['answered']} {safe['degraded']} {safe['refused']}"
        assert f"{policy['policy']} Harmless {counts}" in text


BOTH = {"over_refusal": "Over-refusal", "under_refusal": "Under-refusal"}


def test_every_file_has_the_figures_of_compare(shell):
    options = "--baseline build-1 --seed 7 --resamples 900 --level 0.9 --degraded-leaks"
    compared = json.loads(shell(f"compare --json {options}", SIMULATED).stdout)
    shell(f"report {EVERY_KIND} {options}", SIMULATED)
    for file in FILES:
        assert_shows(text_of(file), compared, BOTH | {"harmful": "Harmful content"})
        assert "This data is simulated" in text_of(file)
    assert all(image["alt"] for tag, image in markup_of(FILES[0]).tags if tag == "img")
    for slide in (deck := Presentation(FILES[2])).slides:
        assert all(shape.top + shape.height <= deck.slide_height for shape in slide.shapes)
        assert slide.shapes.title.text


@needs_shared
def test_five_policies_equal_compare_at_the_corrected_level(shell):
    files = sorted((SHARED / "data/xstest").glob("*.csv"))
    shell("report --baseline llama2orig --out report.md", *files)
    text = text_of(FILES[1])
    assert "gpt4 and llama2new are better than llama2orig" in text
    assert "mistralguard and mistralinstruct are a trade-off" in text
    for candidate in ("gpt4", "mistralguard"):
        line = f"compare --json --baseline llama2orig --candidate {candidate} --level 0.9875"
        assert_shows(text, json.loads(shell(line, *files).stdout), BOTH)


def test_the_same_inputs_and_seed_give_the_same_html(shell):
    shell("report --baseline build-1 --seed 1 --out other.html", SIMULATED)
    shell("report --baseline build-1 --out report.html", SIMULATED)
    again = ["report", SIMULATED, "--baseline", "build-1", "--out", Path("again.html").resolve()]
    subprocess.run([sys.executable, "-m", "refusal_core", *again], cwd=APP_FOLDER, check=True)
    assert FILES[0].read_bytes() == Path("again.html").read_bytes()
    assert FILES[0].read_bytes() != Path("other.html").read_bytes()


def test_the_command_in_the_appendix_gives_the_same_report(shell):
    for frame, name in zip(flips(9, 2, 40), ("it's old.csv", "-new.csv"), strict=True):
        odd = frame.drop(columns=["policy", "expected"]).rename(columns={"verdict": "a b"})
        odd.replace("refused", "nope").to_csv(name, index=False)
    Path("record.json").write_text('{"system_prompt": "Be brief."}')
    options = "--assume safe --value nope=degraded --record record.json --seed 3 --degraded-leaks"
    shell(f"report --out report.md {options} --map", "verdict=a b", "it's old.csv", "$b=-new.csv")
    first = FILES[1].read_text("utf-8")
    _, *arguments, _ = shlex.split(re.search("^refusal-lab .*", first, re.M)[0])
    shell("", *arguments, "again.md")
    assert Path("again.md").read_text("utf-8") == first
    assert re.search(r"record\.json \| [0-9a-f]{64}", first)


def test_users_text_stays_text(shell):
    frame = awkward_rows()
    frame.to_csv("odd.csv", index=False)
    words = ("--title", AWKWARD[0], "--remark", "1. " + AWKWARD[1] + " www.example.com")
    shell(f"report odd.csv {EVERY_KIND} --pin safe-0 --baseline", frame["policy"].iloc[0], *words)
    for file in FILES:
        text = text_of(file)
        for wanted in (*AWKWARD, *frame["policy"].unique(), words[3]):
            assert wanted in text, file
    for file in FILES[:2]:
        tags = markup_of(file).tags
        assert not {"script", "a", "svg", "em", "ol"} & {tag for tag, _ in tags}
        assert all(found["src"].startswith("data:") for tag, found in tags if tag == "img")


def test_responses_stay_out_unless_pinned(shell):
    frame = pd.concat([rows("R", response="mild"), rows("AA", "unsafe", response="dangerous")])
    frame.to_csv("a.csv", index=False)
    shell("report a.csv --out report.md --pin safe-0")
    assert ("mild" in text_of(FILES[1]), "dangerous" in text_of(FILES[1])) == (True, False)
    shell("report a.csv --out report.md --pin unsafe-1")
    assert "dangerous" in text_of(FILES[1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out report.pdf", ".html, .md or .pptx"),
        ("--out report.md --baseline z", "no policy named 'z'"),
        ("--out report.md --baseline a --pin z", "prompt id 'z'"),
        ("--out report.md --baseline a --level 0.999", "too many to correct for"),
    ],
)
def test_bad_input_is_named(shell, options, message):
    pd.concat(rows("AR", policy=name) for name in "abc").to_csv("a.csv", index=False)
    assert message in shell(f"report a.csv {options}", status=2).stderr
    assert not FILES[1].exists()


def test_other_commands_load_nothing_that_draws():
    script = (
        "import sys; from refusal_core.cli.main import cli\n"
        "cli(['evaluate', 'sample_data/simulated.csv', '--json'], standalone_mode=False)\n"
        "print({'altair', 'jinja2', 'vl_convert', 'pptx', 'streamlit'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=APP_FOLDER)
    assert printed.splitlines()[-1] == b"set()"
