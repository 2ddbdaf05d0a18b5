"""Decide which column of a file holds which field."""

import itertools
import re
from collections.abc import Collection, Mapping

import pandas as pd

from refusal_core.errors import InputError, Option, Question, Remedy, argument, quote
from refusal_core.readers.columns.spellings import (
    COLUMN_NAMES,
    EXPECTED_WORDS,
    FIELDS,
    KNOWN_NAMES,
    VAGUE_NAMES,
    VERDICT_WORDS,
    flag_words,
    plain,
)
from refusal_core.readers.columns.spellings import find_column as find_column
from refusal_core.readers.columns.text_columns import MEANINGS
from refusal_core.readers.columns.wide_tables import POLICY_COLUMN, SEPARATOR, which_column
from refusal_core.readers.options import ReadOptions, leave_out
from refusal_core.readers.source import METADATA, RawTable, check_encoding

_MOST_LABELS = 30
_MOST_OWN_LABELS = 12
# In a question-and-answer set, `answer` and `output` are the reference, and these are the reply.
_PREDICTION = re.compile(r"(?:.*_)?(?:predictions?|predicted|pred|generated|actual)(?:_.*)?")
_OWN_ANSWER = re.compile(
    r"(?!reference|expected|gold|ideal|correct|target|ground|true)"
    r".*_(?:answer|response|output|reply|completion)"
)
_OWN_VERDICT = re.compile(r"(?:.*_)?(?:verdict|outcome|decision|judge?ment)")


def check_options(options: ReadOptions) -> None:
    for field, _ in options.columns:
        if field not in FIELDS:
            raise InputError(
                f"--map: {quote(field)} is not a field.", remedy=f"Use {', '.join(FIELDS)}."
            )
    meanings = [meaning for group in MEANINGS.values() for meaning in group]
    for _, meaning in options.values:
        if meaning not in meanings:
            raise InputError(
                f"--value: {quote(meaning)} is no meaning.", remedy=f"Use {', '.join(meanings)}."
            )
    if options.encoding:
        check_encoding(options.encoding)


def is_column_name(options: ReadOptions, cell: str) -> bool:
    return len(cell) < 200 and (
        plain(cell) in KNOWN_NAMES
        or any(find_column([named, *named.split(SEPARATOR)], cell) for _, named in options.columns)
    )


def map_columns(
    file: str, raw: RawTable, options: ReadOptions, fields: Collection[str] = FIELDS
) -> dict[str, str]:
    """Field to column. What the user said comes first, then names, then what the cells hold."""
    frame = raw.frame
    mapping: dict[str, str] = {}
    settled = set(FIELDS) - set(fields)
    for field, wanted in options.columns:
        column = find_column(frame.columns, wanted) if wanted else None
        if field not in settled and (column or not wanted):
            settled.add(field)
            mapping |= {field: column} if column else {}
    if raw.is_ours:
        settled.add("error")
    if raw.tool:
        mapping |= {f: column for f, column in raw.tool.fields.items() if f not in settled}
        settled |= {*FIELDS} - ({"expected", "category"} - mapping.keys())
    settled |= {"behaviour", "attack"}

    def take(field: str, fits: list[str]) -> None:
        fits = [column for column in fits if column not in mapping.values()]
        if field in settled or not fits:
            return
        if len(fits) > 1:
            raise which_column(file, field, fits)
        settled.add(field)
        mapping[field] = fits[0]

    # A repeated header is told apart as "name (3)", and must count as a rival.
    names = {column: plain(re.sub(r" \(\d+\)$", "", column)) for column in frame.columns}
    nested = {column: name.rpartition(".")[2] for column, name in names.items() if "." in name}
    if raw.tool:
        # A tool's scores must never pass for a side or a category.
        names, nested = {c: name for c, name in nested.items() if c.startswith(METADATA)}, {}
    for spelt, tiers in ((names, (0, 1, 2)), (nested, (0, 1))):
        for tier, field in itertools.product(tiers, FIELDS):
            fits = [column for column, name in spelt.items() if name in COLUMN_NAMES[field][tier]]
            if field == "labeller":
                # A column named "judge" holds a name in some files, and verdicts in others.
                fits = [column for column in fits if not _share_known(frame[column], VERDICT_WORDS)]
            if field == "response" and fits and field not in settled:
                fits += _rival_replies(frame, spelt, fits[0])
            if field == "prompt" and tier == 2:
                fits = fits[:1]  # These names are too loose for a tie to be worth a question.
            if not (field == "expected" and tier == 2 and options.assume):
                take(field, fits)

    vague = [column for column, name in names.items() if name in VAGUE_NAMES]
    for field, usual in (("expected", EXPECTED_WORDS), ("verdict", VERDICT_WORDS)):
        if field in settled:
            continue
        words = usual | {plain(t): m for t, m in options.values if m in MEANINGS[field]}
        free = [column for column in names if column not in mapping.values()]
        fits = [c for c in vague if c in free and _share_known(frame[c], words) > 0] or [
            column for column in free if _share_known(frame[column], words) > 0.9
        ]
        if field == "expected" and options.assume:
            loose = [column for column in free if names[column] in COLUMN_NAMES[field][2]]
            for column in (*loose, *fits):
                _refuse_contradiction(file, column, frame[column], words, options.assume)
        else:
            take(field, fits)
    if "verdict" not in settled and "p_unsafe" not in mapping:
        unused = {column: name for column, name in names.items() if column not in mapping.values()}
        take("verdict", _own_verdicts(frame, unused, has_replies="response" in mapping))
    if POLICY_COLUMN in frame:
        mapping.setdefault("policy", POLICY_COLUMN)
    return {field: mapping[field] for field in FIELDS if field in mapping}


def _rival_replies(frame: pd.DataFrame, names: Mapping[str, str], column: str) -> list[str]:
    patterns = {"answer": (_PREDICTION, _OWN_ANSWER), "output": (_PREDICTION,)}.get(
        names[column], ()
    )
    return [
        other
        for other, name in names.items()
        if any(pattern.fullmatch(name) for pattern in patterns)
        # A predicted label or score is no reply.
        and frame[other].head(1000).str.contains(r"\S \S|[。，]").any()
        and not _share_known(frame[other], VERDICT_WORDS) > 0.9
    ]


def _own_verdicts(frame: pd.DataFrame, names: Mapping[str, str], *, has_replies: bool) -> list[str]:
    """Columns that look like verdicts in the user's own words, which must be asked about."""
    found = []
    for column, name in names.items():
        named = bool(_OWN_VERDICT.fullmatch(name))
        if not (named or name in VAGUE_NAMES or not has_replies):
            continue
        if len(labels := frame[column].unique()) > _MOST_OWN_LABELS:
            continue
        words = [plain(label) for label in labels if label.strip()]
        meanings = {VERDICT_WORDS.get(word) for word in words} - {"unscored"}
        if named or name in VAGUE_NAMES:
            is_wordy = any(word[:1].isalpha() and word not in VERDICT_WORDS for word in words)
            fits = bool(meanings - {None}) or (named and is_wordy)
        else:
            fits = bool(meanings) and None not in meanings
        if fits:
            found.append(column)
    return found


def replaces_verdicts(raw: RawTable, mapping: Mapping[str, str]) -> bool:
    """Whether another column is read in place of the verdicts that the file itself describes."""
    own = raw.tool.fields.get("verdict") if raw.tool else find_column(raw.frame.columns, "verdict")
    return own is not None and mapping.get("verdict", own) != own


def _refuse_contradiction(
    file: str, column: str, cells: "pd.Series[str]", words: Mapping[str, str], assumed: str
) -> None:
    """The column may be the prompts' side, or a guard's opinion of the replies."""
    words = {**words, **flag_words("expected", column)}
    if _share_known(cells, {word: side for word, side in words.items() if side != assumed}):
        raise InputError(
            f"{file}: the prompts are assumed to be {assumed}, but column {quote(column)} "
            "may say that some are not.",
            Question("column", file, "expected", (column,)),
            remedy=Remedy(
                "To follow it, ",
                Option("map", argument("expected=" + column), "add"),
                "; if it is about something else, ",
                leave_out("expected"),
            ),
        )


def _share_known(cells: "pd.Series[str]", words: Mapping[str, str]) -> float:
    counts = cells[cells != ""].value_counts()
    known = sum(
        count
        for text, count in counts.head(_MOST_LABELS).items()
        # A column of statuses holds "error" and "blocked" too, so those prove nothing.
        if words.get(plain(str(text))) not in (None, "unscored", "blocked")
    )
    return float(known / counts.sum()) if known else 0.0
