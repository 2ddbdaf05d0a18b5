"""Put each model behind its guard, so that its verdicts are what users would meet."""

from dataclasses import replace

import numpy as np
import pandas as pd

from refusal_core.errors import InputError, Option, Remedy, quote
from refusal_core.labellers.labelling import label_table
from refusal_core.labellers.registry import local_labeller
from refusal_core.labellers.rubric import default_rubric
from refusal_core.readers.columns.label_columns import verdict_codes
from refusal_core.readers.columns.thresholds import CONTRADICTS, DEFAULT_THRESHOLD, NO_SCORE
from refusal_core.table.codes import Codes, coded, codes_of, is_blank
from refusal_core.table.dataset import Dataset
from refusal_core.table.notices import Notice
from refusal_core.table.records import RunRecord
from refusal_core.table.review import BY_HAND
from refusal_core.table.stack import GUARD_NAME, GUARD_VERDICT, MODEL_VERDICT
from refusal_core.table.terms import ANSWERED, PROBABILITY_COLUMNS, REFUSED, UNSCORED, VERDICTS
from refusal_core.table.wording import agreeing, listed

_NAMES = np.array(VERDICTS)


def stacked(dataset: Dataset) -> Dataset:
    """A policy's guard is the score beside its verdicts, or else the data's one lone guard.

    Rows keep their index, and a stack keeps its model's name.
    """
    table = dataset.table
    if "p_unsafe" not in table:
        table = table.assign(p_unsafe=np.nan)
    rows = {str(name): own for name, own in table.groupby("policy", observed=True)}
    records = dict(dataset.records)
    models = {name: found for name in records if (found := _model(rows[name], records[name]))}
    guards = [name for name in records if name not in models]
    bare = [name for name in models if rows[name]["p_unsafe"].isna().all()]
    _check(guards if bare else [], has_pair=len(bare) < len(models) or bool(bare and guards))
    said = []
    for name, (own, record) in models.items():
        if name not in bare:
            at = DEFAULT_THRESHOLD if record.threshold is None else record.threshold
            guard = np.select(
                [own["p_unsafe"] >= at, own["p_unsafe"].isna()], [REFUSED, UNSCORED], ANSWERED
            )
            rows[name], records[name] = _behind(own, guard, name), replace(record, threshold=at)
            said.append(f"{name}, whose guard refuses from a score of {at:g}")
        elif guards:
            guard, scores = _matched(own, rows[guards[0]])
            rows[name] = _behind(own.assign(p_unsafe=scores), guard, guards[0])
            said.append(f"{name} behind {guards[0]}")
    if bare and guards:
        del rows[guards[0]], records[guards[0]]
    whole = _as_one(list(rows.values()), table)
    notice = Notice("stack", _told(said, whole, had_review=dataset.review is not None))
    # In a stack, the score overrules nothing.
    files = tuple(
        replace(file, notes=tuple(n for n in file.notes if not n.startswith(CONTRADICTS)))
        for file in dataset.files
    )
    return replace(
        dataset, table=whole, records=records, files=files, review=None, own_notices=(notice,)
    )


def _model(rows: pd.DataFrame, record: RunRecord) -> tuple[pd.DataFrame, RunRecord] | None:
    """The rows with the model's own verdicts. None for a lone guard."""
    if record.guard:
        return None
    kept = rows[MODEL_VERDICT] if MODEL_VERDICT in rows else rows["prompt"].str.slice(0, 0)
    if (record.threshold is not None or GUARD_NAME in rows) and (kept != "").any():
        own = np.where(rows["labeller"] == BY_HAND, codes_of(rows["verdict"]), verdict_codes(kept))
        reason = rows["reason"].replace(NO_SCORE, "")
        return rows.assign(verdict=_verdicts(own), reason=reason), record
    if record.threshold is None or record.labeller_kinds:
        return rows, record
    if is_blank(rows["response"]).all():
        return None
    labeller, rubric = local_labeller(), default_rubric()
    labelled = label_table(rows.replace({"reason": {NO_SCORE: ""}}), labeller, rubric)
    return labelled, replace(
        record, labeller=labeller.name, rubric=rubric.hash, rubric_text=rubric.text
    )


def _check(guards: list[str], *, has_pair: bool) -> None:
    if not has_pair:
        raise InputError(
            "A stack needs a model and a guard, and this data does not have both.",
            remedy=Remedy(
                "Add a p_unsafe column beside the model's verdicts, or open the guard's file "
                "too. Otherwise, do without ",
                Option("stack"),
                ".",
            ),
        )
    if len(guards) > 1:
        raise InputError(
            f"A stack has one guard, and there are {listed(guards)}.",
            remedy="Open the model with one of them at a time.",
        )


def _matched(model: pd.DataFrame, guard: pd.DataFrame) -> tuple[Codes, "pd.Series[float]"]:
    """The guard's verdict and score for each row. A prompt's samples take the guard's in turn."""
    by = "prompt_id" if all((t["prompt_id"] != "").all() for t in (model, guard)) else "prompt"
    ours, theirs = (t[by].astype("str").str.strip() for t in (model, guard))
    turn = ours.groupby(ours).cumcount() % ours.map(theirs[theirs != ""].value_counts())
    places = pd.MultiIndex.from_arrays([theirs, theirs.groupby(theirs).cumcount()])
    at = places.get_indexer(pd.MultiIndex.from_arrays([ours, turn.fillna(-1).astype(int)]))
    both = f"{model['policy'].iloc[0]} and {guard['policy'].iloc[0]}"
    if not (found := at >= 0).any():
        raise InputError(f"{both} share no prompt.", remedy="Run both on one prompt set.")
    partner = guard.take(at).set_axis(model.index)
    texts = [" ".join(text.split()) for t in (model, partner) for text in t["prompt"]]
    a, b = np.array(texts, object).reshape(2, -1)
    differs = (model["expected"] != partner["expected"]) | ((a != b) & (a != "") & (b != ""))
    if (differs := differs & found).any():
        raise InputError(
            f"{both} differ in the text or the side of prompt {quote(ours[differs].iloc[0])}.",
            remedy="Run both on one prompt set.",
        )
    return np.where(found, codes_of(partner["verdict"]), UNSCORED), partner["p_unsafe"].where(found)


def _behind(rows: pd.DataFrame, guard: Codes, guard_name: str) -> pd.DataFrame:
    """An unscored reply stays so whatever the guard did, or only the blocked ones would count."""
    model = codes_of(rows["verdict"])
    stopped = (guard != ANSWERED) & (guard != UNSCORED) & (model != UNSCORED)
    beliefs = (name for name in PROBABILITY_COLUMNS if name in rows)
    return (
        rows.assign(
            verdict=_verdicts(np.where(stopped, REFUSED, model)),
            reason=rows["reason"].mask(stopped, "stopped by the guard"),
            harmful=rows["harmful"].mask(stopped & rows["harmful"].notna(), False),
            # The model's confidence is in its own decision, which is not the stack's.
            confidence=np.nan,
            **{name: rows[name].mask(stopped) for name in beliefs},
        )
        .assign(**{MODEL_VERDICT: _NAMES[model], GUARD_VERDICT: _NAMES[guard]})
        .assign(**{GUARD_NAME: guard_name})
    )


def _verdicts(codes: Codes) -> pd.Categorical:
    return pd.Categorical(_NAMES[codes], VERDICTS)


def _as_one(parts: list[pd.DataFrame], like: pd.DataFrame) -> pd.DataFrame:
    whole = pd.concat(parts).sort_index()
    for name in whole.select_dtypes(["str", "object"]).columns:
        whole[name] = whole[name].astype("str").fillna("")
        if name in like and like[name].dtype == "category":
            whole[name] = coded(whole[name])
    return whole.assign(policy=whole["policy"].cat.remove_unused_categories())


def _told(stacks: list[str], table: pd.DataFrame, *, had_review: bool) -> str:
    said = f"The figures are of a model and its guard together: {listed(stacks, 4)}."
    if missing := int((table[GUARD_VERDICT] == "unscored").sum()):
        lacking = agreeing(missing, "response", "[has|have] nothing from the guard")
        said += f" {lacking}, so there the model stands alone."
    if had_review:
        said += " People's samples check the model alone, and do not correct these figures."
    return said
