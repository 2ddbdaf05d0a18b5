import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from refusal_core.cli.main import cli
from refusal_core.dashboard.fixes import Fix
from refusal_core.dashboard.reproduction import VERDICT_FILE, reproduction
from refusal_core.options.asked import Options
from refusal_core.options.scoring import Scoring
from refusal_core.readers.source import Source
from refusal_core.render.as_markdown import to_markdown
from refusal_core.reporting.appendix import command
from refusal_core.reporting.findings import Findings
from refusal_core.reporting.summary import Framing, summarise
from refusal_core.stats.analysis import Analysis
from refusal_core.table.export import to_csv, with_records
from refusal_core.table.records import RunRecord
from tests.support.tables import flips
from tests.support.visitors import do, upload_ids, visit_with


def untouched(visitor):
    pass


def renamed_and_described(visitor):
    open_data = do(visitor, "rename", visitor.open_data().ids("b"), "=new build")
    do(visitor, "describe", open_data.ids("a"), RunRecord(labeller="people", system_prompt=""))


def one_file_relabelled(visitor):
    do(visitor, "answer", upload_ids(visitor)[1:], values=(("refused", "degraded"),))


def one_label_corrected(visitor):
    do(visitor, "fix", Fix(visitor.open_data().response_id(0), "degraded"))


def split_by_a_setting(visitor):
    do(visitor, "remove", upload_ids(visitor)[1])
    do(visitor, "answer", upload_ids(visitor), split_by="temperature")


def saved_in_a_study(visitor):
    visitor.save()


@pytest.mark.parametrize(
    "change",
    [
        untouched,
        saved_in_a_study,
        renamed_and_described,
        one_file_relabelled,
        one_label_corrected,
        split_by_a_setting,
    ],
)
def test_the_dashboards_command_gives_its_figures(change, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    safe, unsafe = flips(12, 3, 50, confidence=0.8), flips(1, 4, 30, "unsafe", confidence=0.6)
    visitor = visit_with()
    for name, *parts in zip(("a.csv", "-b.csv"), safe, unsafe, strict=True):
        frame = pd.concat(parts, ignore_index=True)
        frame.assign(temperature=frame.index % 2).to_csv(name, index=False)
        visitor.add([Source.from_path(Path(name))])
    change(visitor)
    analysis = Analysis(visitor.open_data().dataset, Scoring("any", degraded_leaks=True))
    data = analysis.dataset
    candidate, baseline = data.policies
    options = Options(
        baseline=baseline,
        candidate=candidate,
        **vars(analysis.scoring),
        bins=4,
        resamples=700,
        level=0.9,
        seed=5,
        shared_only=True,
    )
    options, origin = reproduction(visitor.open_data(), data, options)
    assert (VERDICT_FILE in origin.arguments) == (change not in (untouched, saved_in_a_study))

    Path(VERDICT_FILE).write_bytes(to_csv(with_records(data.table, data.records)))
    result = CliRunner().invoke(cli, [*shlex.split(command(options, origin))[1:-1], "again.md"])
    assert result.exit_code == 0, result.output
    shown = to_markdown(summarise(analysis, Findings.ask(analysis, options), Framing(), origin))
    again = Path("again.md").read_text("utf-8")
    assert again.split("### Making")[0] == shown.split("### Making")[0]
