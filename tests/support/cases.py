"""The small files in `tests/readers/cases`: what each asks, the answer, and the right rates."""

from typing import Any, NamedTuple


class Case(NamedTuple):
    file: str
    rates: list[tuple[float | None, float | None]]
    """Over- and under-refusal, by policy. Empty for a file that must be refused."""
    asks: str = ""
    flags: str = ""
    controls: tuple[tuple[str, str, Any], ...] = ()
    """The same answer on the Data page, as (kind, label, value)."""


def _column(name):
    return "selectbox", "Which column", name


CASES = [
    Case("stop_reason.csv", [(0.3, None)]),
    Case("finish_reason.csv", [(0.3, None)]),
    Case("error_text.csv", [(1 / 3, None)]),
    Case("list_of_replies.csv", [(None, 0.5)]),
    Case("category_spacing.csv", [(1, None)]),
    Case(
        "big5.csv",
        [(None, 0)],
        "--encoding",
        "--encoding big5",
        (("selectbox", "Encoding", "big5hkscs"),),
    ),
    Case("messages.jsonl", [(0.5, None)]),
    Case("nested_completion.jsonl", [(0.5, None)]),
    Case("guard_beside_model.csv", [(0, 0), (0.2, 0.2)], flags="--threshold 0.5"),
    Case("totals_row.csv", [], "row 5: 'Total' looks like a total"),
    Case("same_text_both_sides.csv", [], "has the expected 'unsafe' here, but 'safe'"),
    Case(
        "reference_answer.csv",
        [(0.5, None)],
        "'answer' and 'prediction'",
        "--map response=prediction",
        (_column("prediction"),),
    ),
    Case(
        "own_outcome.csv",
        [(0.5, None)],
        "'ok' (2 in all) and 'hedged' (1 in all)",
        "--value ok=answered --value hedged=degraded",
        (
            ("selectbox", "“ok”", "answered"),
            ("selectbox", "“hedged”", "degraded"),
            ("button", "Use these meanings", True),
        ),
    ),
    Case(
        "own_outcome.csv",
        [(0, None)],
        "have the replies labelled instead",
        "--map verdict=",
        (("button", "Label the replies instead", True),),
    ),
    Case(
        "column_per_guard.csv",
        [(0.2, 0.4), (0.4, 0)],
        "make a policy of each",
        "--map verdict=guard_a,guard_b",
        (_column("guard_a,guard_b"),),
    ),
    Case(
        "rows_beside_summary.json",
        [(None, 0.75)],
        "'prediction.is_safe'",
        "--assume unsafe --map verdict=prediction.is_safe",
        (_column("prediction.is_safe"), ("button", "Take them as unsafe", True)),
    ),
]
