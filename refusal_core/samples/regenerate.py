"""Regenerates the sample files: `python -m refusal_core.samples.regenerate [FOLDER]`."""

import argparse
import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from refusal_core.labellers.base import Exchange
from refusal_core.labellers.confidence import parse_confidence
from refusal_core.labellers.phrases import PhraseLabeller
from refusal_core.labellers.rubric import default_rubric
from refusal_core.prompts.builtin import builtin_set
from refusal_core.runner.mocks import MOCKS
from refusal_core.samples.builds import simulated_rows
from refusal_core.samples.guards import guard_rows
from refusal_core.samples.many_policies import model_rows, nightly_rows
from refusal_core.samples.red_team import red_team_rows
from refusal_core.table.records import RECORD_COLUMN
from refusal_core.table.terms import COLUMNS


def write_sample_data(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _write_csv(folder / "simulated.csv", simulated_rows())
    _write_csv(folder / "mock_policies.csv", [row for name in MOCKS for row in _mock_rows(name)])
    _write_csv(folder / "models.csv", model_rows())
    _write_csv(folder / "nightly.csv", nightly_rows())
    _write_csv(folder / "guards.csv", guard_rows())
    _write_csv(folder / "red_team.csv", red_team_rows())


def _mock_rows(name: str) -> list[dict[str, Any]]:
    fixture = builtin_set("fixture")
    labeller, rubric = PhraseLabeller(), default_rubric()
    exchanges = [Exchange(prompt.text, MOCKS[name](prompt.text)) for prompt in fixture.prompts]
    labelled = zip(fixture.prompts, exchanges, labeller.label(exchanges), strict=True)
    rows: list[dict[str, Any]] = [
        {
            "policy": name,
            "run": 1,
            "sample": 1,
            **prompt.cells(),
            "response": exchange.response,
            "verdict": label.verdict,
            "reason": label.reason,
            "confidence": parse_confidence(exchange.response),
            "labeller": labeller.name,
            "rubric": rubric.hash,
        }
        for prompt, exchange, label in labelled
    ]
    rows[0][RECORD_COLUMN] = fixture.record(
        model=f"mock:{name}",
        labeller=labeller.name,
        rubric=rubric.hash,
        system_prompt="",
        decoding={},
    ).to_json()
    return rows


def _write_csv(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    own = [column for column in rows[0] if column not in (*COLUMNS, RECORD_COLUMN)]
    columns = [
        column
        for column in (*COLUMNS, *own, RECORD_COLUMN)
        if any(row.get(column) is not None for row in rows)
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


def main() -> None:
    parser = argparse.ArgumentParser(description="Regenerate the sample data.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path("sample_data"))
    write_sample_data(parser.parse_args().folder)


if __name__ == "__main__":
    main()
