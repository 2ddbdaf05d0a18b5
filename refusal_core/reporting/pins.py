"""Responses that the presenter chose as examples."""

import dataclasses
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from refusal_core.errors import InputError


@dataclass(frozen=True)
class Pin:
    """It holds the text, so that other data with the same ids is never shown in its place."""

    policy: str
    prompt_id: str
    run: str
    sample: str
    expected: str
    prompt: str
    response: str

    @classmethod
    def of(cls, row: "pd.Series[Any]") -> "Pin":
        return cls(*(str(row[field.name]) for field in dataclasses.fields(cls)))

    def find(self, table: pd.DataFrame) -> "pd.Series[Any] | None":
        """Its row as it is now, since the verdict may have changed."""
        for field, value in dataclasses.asdict(self).items():
            table = table[table[field] == value]
        return None if table.empty else table.iloc[0]


def pins_by_id(table: pd.DataFrame, ids: Iterable[str], policies: Collection[str]) -> list[Pin]:
    """Each policy's first response to each of these prompts."""
    pins = []
    for prompt_id in ids:
        rows = table[(table["prompt_id"] == prompt_id) & table["policy"].isin(policies)]
        rows = rows[rows["response"] != ""].drop_duplicates("policy")
        if rows.empty:
            raise InputError(
                f"--pin: no response has the prompt id {prompt_id!r}.", remedy="Check the id."
            )
        pins += [Pin.of(row) for _, row in rows.iterrows()]
    return pins
