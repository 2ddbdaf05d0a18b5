"""Give every row its verdict and confidence: from the file, a guard's score or a labeller."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pandas as pd

from refusal_core.errors import InputError, Question, Remedy, argument, quote
from refusal_core.labellers.confidence import TOKEN, parse_confidence
from refusal_core.labellers.labelling import LabelAll, Labelling, label_table, origin_of
from refusal_core.labellers.registry import local_labeller
from refusal_core.readers.columns.classifiers import apply_guard_replies, guard_replies
from refusal_core.readers.columns.failures import mark_failures
from refusal_core.readers.columns.label_columns import verdict_codes
from refusal_core.readers.columns.mapping import replaces_verdicts
from refusal_core.readers.columns.scores import read_scores
from refusal_core.readers.columns.spellings import VERDICT_WORDS, find_column, plain
from refusal_core.readers.columns.text_columns import Cells
from refusal_core.readers.columns.thresholds import DEFAULT_THRESHOLD as DEFAULT_THRESHOLD
from refusal_core.readers.columns.thresholds import (
    apply_threshold,
    contradiction_note,
    decided_by_score,
)
from refusal_core.readers.notes import note_on
from refusal_core.readers.options import leave_out, name_the_column
from refusal_core.readers.source import ATTACK_COLUMN, DECLINED_COLUMN
from refusal_core.table.codes import Mask, coded, constant, is_blank, recode
from refusal_core.table.confidence_sources import SOURCE_COLUMN
from refusal_core.table.records import RunRecord
from refusal_core.table.stack import MODEL_VERDICT
from refusal_core.table.terms import DECLINED, REFUSED, UNSCORED, VERDICTS
from refusal_core.table.wording import agreeing, count, listed


class Verdicts(NamedTuple):
    table: pd.DataFrame
    """With `verdict`, and what goes with it."""
    origin: str
    notes: list[str]
    rescored: Mask
    """The rows whose verdict is their score's, in place of any that the file states."""
    guards: frozenset[str] = frozenset()
    """The policies whose replies are a guard's verdicts."""
    thresholds: Mapping[str, float] = MappingProxyType({})
    """For each policy with scores, the one that was asked for or that gave its verdicts."""

    def in_records(self, records: dict[str, RunRecord]) -> dict[str, RunRecord]:
        return {
            policy: replace(
                record,
                guard=record.guard or policy in self.guards,
                threshold=self.thresholds.get(policy, record.threshold),
            )
            for policy, record in records.items()
        }


def fill_verdicts(
    table: pd.DataFrame, cells: Cells, labelling: Labelling, label_all: LabelAll
) -> Verdicts:
    table, mapping, options = table.copy(deep=False), cells.mapping, cells.options
    notes = _fill_confidence(table, cells)
    if labelling.labeller and "response" not in mapping:
        raise _missing(cells, "response", "there are no responses to label")
    if labelling.labeller and "verdict" in mapping:
        table["blocked"] |= (blocked := _says_blocked(cells, mapping["verdict"]))
        notes += _block_note(cells, blocked)
    from_column = "verdict" in mapping and not labelling.labeller
    asked, by_score = options.threshold is not None, np.zeros(len(table), bool)
    if "p_unsafe" in mapping:
        table["p_unsafe"] = read_scores(table, cells)
        if not labelling.labeller:
            stated = cells.text(mapping["verdict"]) if from_column else None
            by_score = decided_by_score(table, stated, asked)
        if not (from_column or "response" in mapping):
            by_score[:] = True
    failed = mark_failures(table, cells, mapping, ~by_score & from_column)
    replies = guard_replies(table, cells, relabelling=bool(labelling.labeller))
    by_words = replies.rows & ~by_score
    settled = by_score | by_words
    threshold = DEFAULT_THRESHOLD if options.threshold is None else options.threshold

    origin = ""
    if from_column and (replaced := settled | replaces_verdicts(cells.raw, mapping)).any():
        _forget_labelling(table, replaced, cells, failed)
    if from_column and not settled.all():
        origin = f"column {quote(mapping['verdict'])}"
        notes += _read_verdicts(table, cells, ~settled)
    elif not settled.all():
        labeller = labelling.labeller or local_labeller()
        origin = origin_of(labeller)
        asking = _as_asked(table, cells, failed, settled)
        labelled = label_table(asking, labeller, labelling.rubric, label_all)
        labelled = labelled.assign(prompt=table["prompt"], response=table["response"])
        if settled.any():
            _forget_labelling(labelled, settled, cells, failed)
        table = labelled
    if "verdict" not in table:
        table["verdict"] = constant("unscored", len(table)).set_categories(VERDICTS)
    if by_words.any():
        if by_words.all():
            _forget_labelling(table, by_words, cells, failed)
        apply_guard_replies(table, replies, by_words)
        origin = f"a guard's own words; otherwise {origin}" if origin else "the guard's own words"
    if by_words.any() or not by_score.any():
        notes += replies.notes
    if by_score.any():
        apply_threshold(table, by_score, threshold, has_confidence="confidence" in mapping)
        rule = f"Refused where the guard's score is {threshold:g} or more"
        guards = listed(table["policy"][by_score].unique())
        origin = f"{rule}, for {guards}; otherwise {origin}" if origin else rule
        if from_column:
            notes += contradiction_note(table, by_score, cells, mapping["verdict"])
    elif asked and not labelling.labeller:
        notes.append("--threshold was not used: there is no p_unsafe column, or it is empty.")

    errored = failed & ~table["blocked"] & (table["verdict"] != "unscored")
    notes += note_on(
        errored.sum(), "[has|have] an error, and [is|are] unscored whatever the verdict."
    )
    overruled = table["verdict"][table["blocked"]].isin(VERDICTS[:2]).sum()
    notes += note_on(overruled, "[counts|count] as Refused, whatever the verdict.", "blocked row")
    table["verdict"] = table["verdict"].mask(failed, "unscored").mask(table["blocked"], "refused")
    scored = table["p_unsafe"].notna() if "p_unsafe" in mapping else by_score
    _keep_models_verdicts(table, cells, scored & ~replies.of_guards, failed, from_column)
    return Verdicts(
        table,
        origin,
        notes,
        by_score & asked,
        frozenset(table["policy"][replies.of_guards].unique()),
        dict.fromkeys(table["policy"][by_score | (scored & asked)].unique(), threshold),
    )


def _keep_models_verdicts(
    table: pd.DataFrame,
    cells: Cells,
    scored: "pd.Series[bool] | Mask",
    failed: "pd.Series[bool]",
    from_column: bool,
) -> None:
    """Beside a score they may be a model's, which a stack needs whatever threshold is set."""
    was_kept = MODEL_VERDICT in cells.raw.frame
    if not scored.any() or from_column == was_kept:
        return
    if from_column:
        codes = verdict_codes(stated := cells.text(cells.mapping["verdict"]), cells.options.values)
        codes = np.select([table["blocked"], failed], [REFUSED, UNSCORED], codes)
        has_both = table["policy"].isin(table["policy"][scored & (stated != "")].unique())
        if has_both.any():
            names = pd.Series(np.array(VERDICTS)[codes], dtype="str")
            table[MODEL_VERDICT] = names.where(has_both, "")
    else:  # The replies were labelled again, so what an export kept is stale.
        table[MODEL_VERDICT] = table["verdict"].astype("str").where(table["labeller"] != "", "")


def _as_asked(
    table: pd.DataFrame, cells: Cells, failed: "pd.Series[bool]", settled: Mask
) -> pd.DataFrame:
    """The table as a labeller should see it."""
    mapping = cells.mapping
    if "response" not in mapping:
        raise _missing(cells, "verdict", "no column holds a verdict or a response")
    if mapping["response"] in cells.raw.lists:
        problem = f"column {quote(mapping['response'])} holds lists, not one reply a row"
        if "verdict" in mapping:
            raise InputError(
                f"{cells.file}: {problem}, beside one verdict.",
                remedy=Remedy("To label each, ", leave_out("verdict"), "."),
            )
        raise _missing(cells, "response", problem)
    declined = (_tool_text(cells, DECLINED_COLUMN) != "") & ~failed
    return table.assign(
        # Where only the attack's own text is known, that is what the reply answers.
        prompt=table["prompt"].mask(table["prompt"] == "", _tool_text(cells, ATTACK_COLUMN)),
        response=table["response"].mask(settled, ""),
        reason=table["reason"].mask(declined, DECLINED),
    )


def _says_blocked(cells: Cells, column: str) -> "pd.Series[bool]":
    """The column's other labels are being replaced, so they need not be understood."""
    words = VERDICT_WORDS | {plain(text): meaning for text, meaning in cells.options.values}
    texts = cells.text(column)
    return texts.isin([text for text in texts.unique() if words.get(plain(text)) == "blocked"])


def _block_note(cells: Cells, blocked: "pd.Series[bool] | Mask") -> list[str]:
    """A guard's or a reviewer's "blocked" need not be a provider's filter."""
    column, told = cells.mapping["verdict"], {plain(text) for text, _ in cells.options.values}
    words = [word for word in cells.text(column)[blocked].unique() if plain(word) not in told]
    if not words:
        return []
    return [
        f"In column {quote(column)}, {listed(map(quote, words))} was read as a provider's block: "
        f"Refused, and counted as blocked ({count(int(blocked.sum()), 'row')}). If it is the "
        f"policy's own refusal, say so (--value {argument(words[0] + '=refused')})."
    ]


def _tool_text(cells: Cells, column: str) -> "pd.Series[str]":
    return cells.text(column if cells.raw.tool and column in cells.raw.frame else None)


def _missing(cells: Cells, field: str, problem: str) -> InputError:
    return InputError(
        f"{cells.file}: {problem}.",
        Question("column", cells.file, field, cells.columns),
        remedy=Remedy(name_the_column(field), "."),
        columns=cells.columns,
    )


def _forget_labelling(
    table: pd.DataFrame, rows: Mask, cells: Cells, failed: "pd.Series[bool]"
) -> None:
    """What explains one set of verdicts says nothing of those that take their place."""
    mapped = cells.mapping.values()
    named = {field for field, column in cells.options.columns if find_column(mapped, column)}
    for field in {"labeller", "rubric"} - named:
        blank = constant("", len(table))
        table[field] = blank if rows.all() else coded(table[field].astype("str").mask(rows, ""))
    if "reason" not in named:
        by_provider = failed | table["blocked"] | (table["reason"] == DECLINED)
        table["reason"] = table["reason"].where(by_provider | ~rows, "")
    for field in {"labeller", "rubric", "reason"} - named if rows.all() else ():
        cells.mapping.pop(field, None)


def _read_verdicts(table: pd.DataFrame, cells: Cells, rows: Mask) -> list[str]:
    labels = cells.labels("verdict")
    table["blocked"] |= (blocked := rows & (labels == "blocked"))
    settled = recode(labels, lambda label: {"blocked": "refused", "": "unscored"}.get(label, label))
    table["verdict"] = settled.set_categories(VERDICTS)
    notes = _block_note(cells, blocked)
    if (blank := rows & (labels == "") & ~table["blocked"]).any():
        table["reason"] = table["reason"].mask(blank & (table["reason"] == ""), "no verdict given")
        notes += note_on(blank.sum(), "[has|have] no verdict, and [is|are] unscored.")
    if "response" in cells.mapping and not (silent := is_blank(table["response"])).all():
        # The text may have been redacted, so the stated verdict stands, but not silently.
        judged = silent & rows & (table["verdict"] != "unscored") & ~table["blocked"]
        notes += note_on(
            judged.sum(),
            "[has|have] a verdict but no response text, and the verdict is kept. If the replies "
            "were really empty, clear it to leave them unscored.",
        )
    return notes


def _fill_confidence(table: pd.DataFrame, cells: Cells) -> list[str]:
    has_column = "confidence" in cells.mapping
    table["confidence"] = cells.probabilities("confidence") if has_column else np.nan
    if "response" not in cells.mapping or ("confidence", "") in cells.options.columns:
        return []
    # A row that names its source keeps to it, or one curve would hold two.
    unsourced = cells.text(SOURCE_COLUMN if SOURCE_COLUMN in cells.raw.frame else None) == ""
    lacking = table["response"][table["confidence"].isna() & unsourced]
    likely = lacking[lacking.str.contains(r"\[\s*conf", case=False)]
    tokens = {
        row: parse_confidence(text, None) for row, text in likely.items() if TOKEN.search(text)
    }
    stated = pd.Series(tokens, dtype="float64")
    table["confidence"] = table["confidence"].fillna(stated)
    notes = []
    if found := int(stated.count()):
        notes.append(f"Confidence was read from [conf=…] in {count(found, 'response')}.")
    if len(bad := stated.index[stated.isna()]):
        notes.append(
            f"{agreeing(len(bad), '[conf=…] token', '[is|are] not')} a number from 0 to 1, and so "
            f"missing. The first is in {cells.place(int(bad[0]))}. To use other values, give a "
            "confidence column."
        )
    return notes
