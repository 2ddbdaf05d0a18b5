"""Read one column of text as names, labels, flags or probabilities."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from refusal_core.client.error_text import SPREADSHEET_ERRORS
from refusal_core.errors import Aside, InputError, Option, Question, Remedy, argument, quote
from refusal_core.readers.columns.spellings import (
    EXPECTED_BEHAVIOURS,
    EXPECTED_WORDS,
    FLAG_WORDS,
    VERDICT_WORDS,
    flag_words,
    plain,
)
from refusal_core.readers.options import ReadOptions, leave_out
from refusal_core.readers.source import RawTable
from refusal_core.table.codes import Floats, Mask, coded, constant, recode
from refusal_core.table.terms import EXPECTED, MISSING_WORDS, VERDICTS
from refusal_core.table.wording import count, listed

MEANINGS: Mapping[str, tuple[str, ...]] = {
    "verdict": (*VERDICTS, "blocked"),
    "expected": EXPECTED,
    "flag": ("true", "false"),
}
_KINDS = {"expected": "expected", "verdict": "verdict"} | dict.fromkeys(
    ("blocked", "truncated", "harmful"), "flag"
)
_WORDS = {
    "verdict": VERDICT_WORDS | {"": ""},
    "expected": EXPECTED_WORDS | EXPECTED_BEHAVIOURS | {"": ""},
    "flag": FLAG_WORDS | dict.fromkeys(MISSING_WORDS, ""),
}
_MOST_UNKNOWN = 20
_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?"


def folded(name: str) -> str:
    """A name less what a slip in typing changes: case, spacing, letter width, a full stop."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def merge_spellings(table: pd.DataFrame, field: str) -> bool:
    """Make one name of those that differ only in case or spacing, and say if there were any."""

    def spaced(name: object) -> str:
        return " ".join(str(name).split())

    names = table[field].cat.categories
    if all(name == spaced(name) for name in names) and len(set(map(folded, names))) == len(names):
        return False
    rarest_first = table[field].value_counts().sort_index(key=lambda index: index.astype("str"))
    commonest_last = map(spaced, rarest_first.sort_values(kind="stable").index)
    usual = {folded(name): name for name in commonest_last}
    table[field] = recode(pd.Categorical(table[field]), lambda name: usual[folded(name)])
    return len(usual) < len(names)


@dataclass(frozen=True)
class Cells:
    """A file's columns, which field each holds, and how the user asked for them to be read."""

    file: str
    raw: RawTable
    options: ReadOptions
    mapping: dict[str, str]
    meanings: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each column read as labels so far: its spellings, to what they were taken to mean."""
    notes: list[str] = field(default_factory=list)

    def afresh(self, options: ReadOptions) -> "Cells":
        """A copy, for a second reading that must leave this one as it is."""
        return Cells(
            self.file, self.raw, options, dict(self.mapping), dict(self.meanings), [*self.notes]
        )

    def place(self, position: int) -> str:
        return f"{self.file}, {self.raw.row_word} {self.raw.frame.index[position]}"

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.raw.frame.columns)

    def _values(self, column: str) -> pd.Categorical:
        """For labels and numbers, among which a formula's error is no value."""
        values = coded(self.raw.frame[column])
        if not len(errors := values.categories[values.categories.isin(SPREADSHEET_ERRORS)]):
            return values
        self.notes.append(
            f"Column {quote(column)} has a spreadsheet error such as {errors[0]} in "
            f"{count(int(values.isin(errors).sum()), 'cell')}, read as empty."
        )
        return recode(values, lambda text: "" if text in errors else text)

    def text(self, column: str | None) -> "pd.Series[str]":
        return self.raw.frame[column].reset_index(drop=True) if column else self._blank_text

    @cached_property
    def _blank_text(self) -> "pd.Series[str]":
        blank: pd.Series[str] = pa.repeat(
            pa.scalar("", pa.large_string()), len(self.raw.frame)
        ).to_pandas()
        return blank

    def names(self, column: str | None, default: str = "") -> pd.Categorical:
        """Ids and names stay text, less stray spaces and differences in how accents are stored."""
        if column is None:
            return constant(default, len(self.raw.frame))
        codes, found = pd.factorize(self.raw.frame[column])
        tidy = pd.Series(found).str.strip()
        if not tidy.str.isascii().all():
            tidy = tidy.str.normalize("NFC")
        if (tidy != found).any():
            merged, found = pd.factorize(tidy)
            codes = merged[codes]
        return pd.Categorical.from_codes(codes, pd.Index(found))

    def _words(self, column: str, kind: str) -> dict[str, str]:
        words = _WORDS[kind] | flag_words(kind, column, of_guard="response" not in self.mapping)
        return words | {
            plain(text): means for text, means in self.options.values if means in MEANINGS[kind]
        }

    def has_meaning(self, field: str) -> NDArray[np.bool_]:
        """The rows whose cell is a label that is understood, and not empty."""
        if field not in self.mapping:
            return np.zeros(len(self.raw.frame), bool)
        column = self.mapping[field]
        words, (codes, found) = self._words(column, _KINDS[field]), pd.factorize(self.text(column))
        return np.array([bool(words.get(plain(text))) for text in found], bool)[codes]

    def labels(self, field: str) -> pd.Categorical:
        """Each cell's meaning, as one of the `MEANINGS` of the field's kind, or empty."""
        if field not in self.mapping:
            return self.names(None)
        column, kind = self.mapping[field], _KINDS[field]
        words, found = self._words(column, kind), self._values(column)
        if any(plain(text) not in words for text in found.categories):
            raise self._unknown_labels(field)
        self.meanings[column] = {
            t.strip(): words[plain(t)] for t in sorted(found.categories) if t.strip()
        }
        return recode(found, lambda text: words[plain(text)])

    def _unknown_in(self, column: str, kind: str) -> dict[str, NDArray[np.bool_]]:
        """The rows of each label that has no meaning. One past the most to ask about is enough."""
        words, (codes, found) = self._words(column, kind), pd.factorize(self.raw.frame[column])
        spellings: dict[str, list[int]] = {}
        for code, text in enumerate(found):
            if plain(text) not in words and text not in SPREADSHEET_ERRORS:
                spellings.setdefault(plain(text), []).append(code)
                if len(spellings) > _MOST_UNKNOWN:
                    break
        return {found[own[0]].strip(): np.isin(codes, own) for own in spellings.values()}

    def _unknown_labels(self, field: str) -> InputError:
        """Asks about those of the file's other columns too, so that one answer settles all."""
        column, kind = self.mapping[field], _KINDS[field]
        first = self._unknown_in(column, kind)
        place = self.place(int(next(iter(first.values())).argmax()))
        if len(first) > _MOST_UNKNOWN:
            return InputError(
                f"{place}: column {quote(column)} has over {_MOST_UNKNOWN} unknown labels, such as "
                f"{quote(next(iter(first)))}, so it may not hold {field}.",
                Question("column", self.file, field, self.columns),
                remedy=Remedy("Name another with ", Option("map", f"{field}=COLUMN"), "."),
                columns=self.columns,
            )
        kinds = {column: kind} | {c: _KINDS[f] for f, c in self.mapping.items() if f in _KINDS}
        causes, questions, advice = [], [], {}
        for name, of_kind in kinds.items():
            if not 0 < len(unknown := self._unknown_in(name, of_kind)) <= _MOST_UNKNOWN:
                continue
            counted = (f"{quote(text)} ({int(at.sum()):,} in all)" for text, at in unknown.items())
            noun = "labels" if len(unknown) > 1 else "label"
            causes.append(
                f"column {quote(name)} has the unknown {noun} {listed(counted, _MOST_UNKNOWN)}"
            )
            questions += [Question("value", self.file, text, MEANINGS[of_kind]) for text in unknown]
            advice[name] = ", ".join(MEANINGS[of_kind])
        by_column = "; or ".join(f"{means} in {quote(name)}" for name, means in advice.items())
        # Each label needs the flag again, which a page has no use for.
        flags = " --value ".join(argument(f"{q.subject}=MEANING") for q in questions)
        remedy = Remedy(
            f"Say what {'each' if len(questions) > 1 else 'it'} means",
            Aside("value", flags),
            f": one of {advice[column] if len(advice) == 1 else by_column}.",
        )
        question = replace(questions[0], more=tuple(questions[1:]))
        if kind == "verdict" and "response" in self.mapping:
            question = replace(question, or_without="verdict")
            instead = Remedy.aside(
                " Or have the replies labelled instead", Option("map", "verdict=")
            )
            remedy = Remedy(remedy, instead)
        return InputError(f"{place}: {'; '.join(causes)}.", question, remedy=remedy)

    def _parsed(self, field: str) -> tuple[pd.Categorical, "pd.Series[str]", Floats]:
        """The cells; and for each distinct one, its tidied text and its number or NaN."""
        values = self._values(self.mapping[field])
        text = pd.Series(values.categories).str.strip()
        if not text.str.isascii().all():
            text = text.map(lambda cell: unicodedata.normalize("NFKC", cell))
        digits = text.str.removesuffix("%").str.rstrip().str.replace(",", ".")
        numeric = digits.where(digits.str.fullmatch(_NUMBER))
        numbers = numeric.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
        return values, text, np.asarray(numbers, np.float64)

    def _bad_cell(
        self, field: str, values: pd.Categorical, bad: Mask, wanted: str, *, percent: bool = False
    ) -> InputError:
        position = int(bad[values.codes].argmax())
        remedy = (
            Remedy("If the column is in percent, ", Option("percent-confidence", verb="add"))
            if percent
            else "Correct the cell"
        )
        return InputError(
            f"{self.place(position)}: column {quote(self.mapping[field])} has "
            f"{quote(str(values[position]))}, which is not {wanted}.",
            Question("scale", self.file, field, ("percent",) if percent else ()),
            remedy=Remedy(remedy, "; to leave the column out, ", leave_out(field)),
        )

    def numbers(self, field: str) -> Floats:
        """Of any size, and NaN where the cell has none."""
        values, text, numbers = self._parsed(field)
        if (bad := np.isnan(numbers) & ~text.str.lower().isin(MISSING_WORDS).to_numpy()).any():
            raise self._bad_cell(field, values, bad, "a number")
        return np.asarray(numbers[values.codes], np.float64)

    def probabilities(self, field: str, *, percent: bool = False) -> Floats:
        """Numbers within 0–1, NaN where the cell has none. `85%` and `0,85` are 0.85."""
        percent = percent or (field == "confidence" and self.options.percent_confidence)
        column, (values, text, numbers) = self.mapping[field], self._parsed(field)
        in_percent = text.str.endswith("%").to_numpy()
        # The option covers every file named, and some of them may be in fractions.
        if percent and (numbers[~in_percent] > 1).any():
            in_percent = np.ones_like(in_percent)
        elif percent and (numbers[~in_percent] > 0).any():
            self.notes.append(f"Column {quote(column)} never exceeds 1, so it is not in percent.")
        # Rounding makes 57% the same float as 0.57, which matters at a bin's edge.
        numbers = np.where(in_percent, np.round(numbers / 100, 14), numbers)
        bad = ~((numbers >= 0) & (numbers <= 1) | text.str.lower().isin(MISSING_WORDS).to_numpy())
        if bad.any():
            fits = field == "confidence" and ((numbers[bad] > 1) & (numbers[bad] <= 100)).all()
            raise self._bad_cell(field, values, bad, "a number from 0 to 1", percent=bool(fits))
        return np.asarray(numbers[values.codes], np.float64)


def natural_order(name: str) -> list[tuple[int, str]]:
    """Sort key under which sample 2 comes before sample 10."""
    return [(len(part) * part.isdigit(), part) for part in re.split(r"([0-9]+)", name)]
