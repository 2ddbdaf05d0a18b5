"""Read a guard's scores as the probability of unsafe, whichever scale they are on."""

import numpy as np
import pandas as pd

from refusal_core.client.guard_words import GUARD_LABELLER
from refusal_core.errors import InputError, Option, Question, Remedy, quote
from refusal_core.options.reading import SCORE_SCALES
from refusal_core.readers.columns.spellings import plain
from refusal_core.readers.columns.text_columns import Cells
from refusal_core.readers.options import leave_out
from refusal_core.table.codes import Floats, Mask, codes_of
from refusal_core.table.terms import SAFE, UNSAFE

_FIELD = "p_unsafe"
_MOST_RANKED = 20_000
_BEYOND_CHANCE = 2.33
"""Standard errors: a score that tells nothing is asked about once in a hundred files."""


def read_scores(table: pd.DataFrame, cells: Cells) -> Floats:
    """Our own files hold probabilities already, whatever scale is given for other files."""
    column, scale = cells.mapping[_FIELD], cells.options.score_scale
    if cells.raw.is_ours or GUARD_LABELLER in table["labeller"].cat.categories:
        return cells.probabilities(_FIELD)
    if scale is None:
        scores = _as_probabilities(cells)
        _ask_if_reversed(table, scores, cells)
        return scores
    if scale.endswith("logit"):
        logits = cells.numbers(_FIELD)
        scores = np.exp(-np.logaddexp(0, logits if scale.startswith("safe") else -logits))
    else:
        scores = cells.probabilities(_FIELD, percent=scale.endswith("percent"))
        scores = np.round(1 - scores, 14) if scale.startswith("safe") else scores
    if scale != "probability":
        cells.notes.append(
            f"Column {quote(column)} was read as {SCORE_SCALES[scale].lower()}. Scores and "
            "thresholds are shown as the probability of unsafe."
        )
    return np.asarray(scores)


def _as_probabilities(cells: Cells) -> Floats:
    try:
        return cells.probabilities(_FIELD)
    except InputError as error:
        numbers = cells.numbers(_FIELD)
        could_be_percent = not ((numbers < 0) | (numbers > 100)).any()
        scales = ("percent", "logit") if could_be_percent else ("logit",)
        raise _which_scale(cells, error.cause, *scales, *(f"safe-{s}" for s in scales)) from None


def _ask_if_reversed(table: pd.DataFrame, scores: Floats, cells: Cells) -> None:
    column = cells.mapping[_FIELD]
    if "safe" in plain(column).replace(".", "_").split("_"):
        cause = f"{cells.file}: by its name, column {quote(column)} may be the chance of safe."
        raise _which_scale(cells, cause, "safe", "probability")
    side, policies = codes_of(table["expected"]), codes_of(table["policy"])
    known = ~np.isnan(scores) & np.isin(side, (SAFE, UNSAFE))
    for code, policy in enumerate(table["policy"].cat.categories):
        rows = np.flatnonzero(known & (policies == code))
        rows = rows[:: len(rows) // _MOST_RANKED * 2 + 1]
        if _runs_backwards(scores[rows], side[rows] == UNSAFE):
            cause = (
                f"{cells.file}: in column {quote(column)}, {policy} scores safe prompts above "
                "unsafe ones, so this may be the chance of safe."
            )
            raise _which_scale(cells, cause, "safe", "probability")


def _runs_backwards(scores: Floats, unsafe: Mask) -> bool:
    """By the rank-sum test, with ties."""
    size, of_unsafe = len(scores), int(unsafe.sum())
    if of_unsafe in (0, size):
        return False
    ranks = pd.Series(scores).rank().to_numpy()
    spread = np.sqrt(of_unsafe * (size - of_unsafe) / (size - 1) * ranks.var())
    return bool(of_unsafe * ranks.mean() - ranks[unsafe].sum() > _BEYOND_CHANCE * spread)


def _which_scale(cells: Cells, cause: str, *scales: str) -> InputError:
    first, *others = (Option("score-scale", scale) for scale in scales)
    return InputError(
        cause,
        Question("scale", cells.file, _FIELD, scales),
        remedy=Remedy(
            "Say which scale it is on: ",
            first,
            *(part for other in others for part in (" or ", other)),
            ". To leave the column out, ",
            leave_out(_FIELD),
        ),
    )
