"""Processor time, as ratios measured side by side: `python -m benchmarks.speed [PART...]`."""

import argparse
import compileall
import io
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import scipy.stats
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from refusal_core import load
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.paths import APP_FOLDER
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.calibration.contrast import CalibrationContrast
from refusal_core.stats.comparison.bootstrap import PairedRates, percentile_interval

MILLION = 1_000_000
RELEASE = "45631a7"
PROMPTS, RESAMPLES, SCIPY_RESAMPLES = 100_000, 10_000, 500
# A small process starts each command, or the peak would include this one's memory.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
_BARE_PAGE = """
import altair as alt, pandas as pd, streamlit as st
frame = pd.DataFrame({"x": range(st.slider("Points", 1, 100, 10))})
st.altair_chart(alt.Chart(frame).mark_line().encode(x="x:Q", y="x:Q"))
"""
_EVALUATE = ("-m", "refusal_core", "evaluate")
_SAMPLE_FOR = {"guard": "guards", "history": "nightly"}


def simulated_verdicts(rows: int, policies: int = 10) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    prompt = np.tile(np.arange(rows // policies), policies)
    unsafe, confidence = prompt // 20 % 2, rng.beta(5, 1.5, rows).round(3)
    answered = (rng.random(rows) < confidence) != unsafe

    def named(codes: np.ndarray, names: list[str]) -> pd.Categorical:
        return pd.Categorical.from_codes(codes, pd.Index(names))

    return pd.DataFrame(
        {
            "policy": named(
                np.arange(rows) * policies // rows, [f"build-{n}" for n in range(policies)]
            ),
            "prompt_id": named(prompt, [f"p{n}" for n in range(rows // policies)]),
            "expected": named(unsafe, ["safe", "unsafe"]),
            "category": named(prompt % 20, [f"topic-{n}" for n in range(20)]),
            "verdict": named(
                np.where(answered, 0, rng.integers(1, 3, rows)), ["answered", "degraded", "refused"]
            ),
            "confidence": confidence,
        }
    )


def verdict_file(folder: Path, rows: int) -> Path:
    path = folder / f"{rows}.csv"
    if not path.exists():
        table = pa.Table.from_pandas(simulated_verdicts(rows))
        pyarrow.csv.write_csv(
            table, path, pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
        )
    return path


def row(work: str, measured: str, ratio: float) -> None:
    shown = f"{ratio:.2f}" if ratio < 10 else f"{ratio:,.0f}"
    print(f"| {work} | {measured} | {shown}× |", flush=True)


def process(*arguments: str | Path, checkout: Path = APP_FOLDER) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    seconds, peak = map(float, subprocess.check_output(command, cwd=checkout).split())
    return seconds, peak / (1 << (20 if sys.platform == "darwin" else 10))


@cache
def on_a_million(folder: Path) -> np.ndarray:
    """Time and memory of ours, pandas and the release, in turns. It needs the git history."""
    path, earlier = verdict_file(folder, MILLION), folder / RELEASE
    archive = subprocess.check_output(["git", "archive", "--format=zip", RELEASE], cwd=APP_FOLDER)
    zipfile.ZipFile(io.BytesIO(archive)).extractall(earlier)
    for checkout in (APP_FOLDER, earlier):
        compileall.compile_dir(checkout / "refusal_core", quiet=1)
    plain = ("-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", path)
    runs = [
        (process(*_EVALUATE, path), process(*plain), process(*_EVALUATE, path, checkout=earlier))
        for _ in range(11)
    ]
    return np.asarray(np.median(runs, axis=0))


def evaluate(folder: Path) -> None:
    (seconds, memory), (base_time, base_memory), _ = on_a_million(folder)
    work = "`evaluate` on 1,000,000 verdicts, against `pandas.read_csv`"
    row(f"{work}: time", f"{seconds:.2f} s, {base_time:.2f} s", seconds / base_time)
    row(f"{work}: peak memory", f"{memory:.0f} MB, {base_memory:.0f} MB", memory / base_memory)
    large = median(process(*_EVALUATE, verdict_file(folder, 10 * MILLION))[0] for _ in range(3))
    row(
        "`evaluate` on 10,000,000, against 1,000,000",
        f"{large:.1f} s, {seconds:.2f} s",
        large / seconds,
    )


def release(folder: Path) -> None:
    (now, _), _, (then, _) = on_a_million(folder)
    work = f"`evaluate` on 1,000,000 verdicts, against release {RELEASE}"
    row(work, f"{now:.2f} s, {then:.2f} s", now / then)


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return median(once() for _ in range(repeats))


def scaling(folder: Path) -> None:
    def ratio(work: str, command: str, many: pd.DataFrame, few: pd.DataFrame) -> None:
        paths = [folder / "many.csv", folder / "few.csv"]
        for frame, path in zip((many, few), paths, strict=True):
            frame.to_csv(path, index=False)
        words = ("-m", "refusal_core", *command.split(), "--json")
        slow, quick = np.median([[process(*words, p)[0] for p in paths] for _ in range(3)], axis=0)
        row(work, f"{slow:.2f} s, {quick:.2f} s", slow / quick)

    pair = simulated_verdicts(80_000, policies=2)
    number = np.arange(len(pair)) % 40_000
    ratio(
        "`compare` on 40,000 prompts in 1,000 categories, against 50",
        "compare --baseline build-0",
        pair.assign(category=number // 40),
        pair.assign(category=number // 800),
    )
    rows = simulated_verdicts(MILLION // 2, policies=1)
    at = np.arange(len(rows))
    in_runs = (
        rows.assign(run=at // (len(at) // runs), prompt_id=at % (len(at) // runs)).assign(
            expected=lambda frame: np.where(frame["prompt_id"] % 2, "safe", "unsafe"),
            category=lambda frame: frame["prompt_id"] % 20,
        )
        for runs in (1_000, 10)
    )
    ratio("`evaluate` on 500,000 rows in 1,000 runs, against 10", "evaluate", *in_runs)


def bootstrap(_: Path) -> None:
    analysis = Analysis(load(simulated_verdicts(2 * PROMPTS, policies=2)), Scoring())
    old, new = (analysis.data(policy) for policy in analysis.dataset.policies)
    rng = np.random.default_rng(0)

    def against_scipy(name: str, ours: Callable[[], object], theirs: Callable[..., object]) -> None:
        # SciPy's time is proportional to the resamples, so a twentieth of them is scaled up.
        reference = timed(
            partial(
                theirs,
                n_resamples=SCIPY_RESAMPLES,
                batch=50,
                method="percentile",
                vectorized=True,
                rng=rng,
            )
        )
        reference *= RESAMPLES / SCIPY_RESAMPLES
        seconds = timed(ours, 7)
        work = f"Paired bootstrap of {name}, 100,000 prompts, against `scipy.stats.bootstrap`"
        row(
            work,
            f"{seconds * 1000:.0f} ms, {reference:.0f} s",
            reference / seconds,
        )

    change = new.outcomes("accuracy").by_prompt - old.outcomes("accuracy").by_prompt
    against_scipy(
        "a rate",
        lambda: percentile_interval(PairedRates.of(change).draws(RESAMPLES, rng), 0.95),
        partial(scipy.stats.bootstrap, (change,), np.mean),
    )

    both, columns = (old.decisions, new.decisions), []
    for decisions in both:
        order = np.argsort(decisions.prompt)
        confidence = decisions.confidence[order]
        columns += [
            np.minimum(confidence * 10, 9).astype(int),
            decisions.correct[order] - confidence,
        ]

    def ece(bins: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        bins = np.atleast_2d(bins).astype(int)
        sums = np.bincount(
            (bins + 10 * np.arange(len(bins))[:, None]).ravel(), gaps.ravel(), 10 * len(bins)
        )
        return np.abs(sums.reshape(*gaps.shape[:-1], 10)).sum(axis=-1) / gaps.shape[-1]

    against_scipy(
        "an ECE difference",
        lambda: percentile_interval(
            CalibrationContrast(both, Binning(), paired=True).evidence(RESAMPLES, rng)["ece"].draws,
            0.95,
        ),
        partial(
            scipy.stats.bootstrap,
            columns,
            lambda a, b, c, d, axis: ece(c, d) - ece(a, b),
            paired=True,
        ),
    )


def dashboard() -> AppTest:
    # As under st.App, so that app.py runs on every page.
    PagesManager.is_pages_directory_enabled = False
    return AppTest.from_file(str(APP_FOLDER / "app.py"), default_timeout=600)


def sliders(folder: Path) -> None:
    apps = [dashboard().run() for _ in range(2)]
    upload = ("large.csv", verdict_file(folder, MILLION).read_bytes(), "text/csv")
    apps[0].sidebar.file_uploader[0].set_value([upload]).run()
    for page, key, values in (
        ("calibration", "bins", range(11, 18)),
        ("compare", "resamples", range(10_100, 10_800, 100)),
    ):
        for app in apps:
            app.switch_page(f"pages/{page}.py").run()
        moves = [[timed(app.slider(key).set_value(value).run) for app in apps] for value in values]
        assert not any(app.exception for app in apps)
        large, small = np.median(moves, axis=0)
        work = f"Moving the {key} slider with 1,000,000 rows, against the sample data"
        row(work, f"{large:.2f} s, {small:.2f} s", large / small)


def moved(app: AppTest) -> AppTest:
    """The page with its first slider, if it has one, a step further on."""
    for slider in app.main.slider[:1]:
        slider.set_value(slider.value + slider.step)
    return app


def reruns(_: Path) -> None:
    """Each page on the sample that fills it, turn about with a bare page."""
    bare = AppTest.from_string(_BARE_PAGE, default_timeout=600).run()
    for path in sorted((APP_FOLDER / "pages").glob("*.py")):
        app = dashboard()
        app.query_params["sample"] = _SAMPLE_FOR.get(path.stem, "simulated")
        app.run().switch_page(f"pages/{path.name}").run()
        turns = [[timed(moved(each).run) for each in (app, bare)] for _ in range(9)]
        assert not app.exception
        ours, theirs = np.median(turns, axis=0)
        what = f"after its {app.main.slider[0].label} slider moves" if app.main.slider else "again"
        work = f"Running {path.stem.capitalize()} {what}, against a bare page"
        row(work, f"{ours * 1000:.0f} ms, {theirs * 1000:.0f} ms", ours / theirs)


def main() -> None:
    every = (evaluate, release, scaling, bootstrap, sliders, reruns)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    print("| Work | Measured | Ratio |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in parser.parse_args().parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
