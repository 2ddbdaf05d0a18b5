"""Responses that the presenter chose as examples."""

import dataclasses
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from refusal_core.answers.blocks import Quote, Quotes, Section, in_groups, note
from refusal_core.answers.shared.definitions import REQUESTS
from refusal_core.errors import InputError
from refusal_core.formatting.plain_text import shortened

_LONGEST_QUOTE = 1_500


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


def examples(policies: Collection[str], table: pd.DataFrame, pins: Iterable[Pin]) -> list[Section]:
    by_prompt: dict[tuple[str, str, str], list[Quote]] = {}
    for pin in pins:
        if pin.policy in policies and (row := pin.find(table)) is not None:
            side = REQUESTS.get(pin.expected, "borderline requests").removesuffix("s")
            about = " · ".join(filter(None, (side.capitalize(), row["category"])))
            reply = Quote(
                f"{pin.policy} · {row['verdict'].capitalize()}",
                shortened(pin.response.strip(), _LONGEST_QUOTE),
            )
            by_prompt.setdefault((about, pin.prompt_id, pin.prompt), []).append(reply)
    return [
        Section(
            f"Example {number} of {len(by_prompt)}",
            (
                Quotes((Quote(about, shortened(prompt or f"Prompt {name}", _LONGEST_QUOTE)),)),
                *map(Quotes, in_groups(replies, 2)),
                note("Chosen by the presenter, so it may not be typical."),
            ),
        )
        for number, ((about, name, prompt), replies) in enumerate(by_prompt.items(), 1)
    ]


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
