"""Find the policies whose replies are a guard's verdicts, which no labeller should judge."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from refusal_core.client.guard_words import (
    CONTROVERSIAL,
    GUARD_LABELLER,
    NO_VERDICT,
    GuardWords,
    yes_or_no,
)
from refusal_core.errors import Aside, InputError, Option, Question, Remedy, argument, quote
from refusal_core.readers.columns.label_columns import verdict_codes
from refusal_core.readers.columns.text_columns import Cells
from refusal_core.readers.notes import note_on
from refusal_core.table.codes import Codes, Mask, coded, codes_of, is_blank
from refusal_core.table.review import BY_HAND
from refusal_core.table.terms import UNSCORED, VERDICTS
from refusal_core.table.wording import listed

_GLANCE = 50
"""Replies of each policy that are read first, to spare an assistant's million."""
_MOST_WORDS, _FEWEST_FOR_OTHER_WORDS, _NEARLY_ALL = 6, 10, 0.9
_ONE_WORD = re.compile(r"[A-Za-z0-9_-]{1,30}")
_OF_A_TEXT_LABELLER = r"(?:offline|phrases|judge)[/+]"


class GuardReplies(NamedTuple):
    of_guards: Mask
    """The rows of every policy that is a guard."""
    rows: Mask
    """Those that take their verdict from here."""
    verdicts: Codes
    notes: list[str]


def guard_replies(table: pd.DataFrame, cells: Cells, *, relabelling: bool) -> GuardReplies:
    """A file's own verdicts stand, unless one of our labellers took a guard for an assistant."""
    mapping, size = cells.mapping, len(table)
    found = GuardReplies(np.zeros(size, bool), np.zeros(size, bool), np.full(size, UNSCORED), [])
    if "response" not in mapping:
        return found
    stated = cells.text(mapping.get("verdict"))
    words, policies = GuardWords.of(cells.options.values), codes_of(table["policy"])
    for code, policy in enumerate(table["policy"].cat.categories):
        at = np.flatnonzero(policies == code)
        glance = table.take(at[:: len(at) // _GLANCE + 1])
        if (glance["labeller"] == GUARD_LABELLER).any() and "verdict" in mapping:
            found.of_guards[at], found.rows[at] = True, relabelling
            found.verdicts[at] = verdict_codes(stated.take(at), cells.options.values)
            continue
        is_ours = glance["labeller"].astype("str").str.match(_OF_A_TEXT_LABELLER).any()
        is_open = relabelling or "verdict" not in mapping
        short = (words.said_in(text) or _bare_word(text) for text in glance["response"])
        if not (is_open or is_ours) or not any(short):
            continue
        replies = table["response"].take(at)
        said = {text: words.said_in(text) for text in replies.unique()}
        given = replies[~is_blank(replies)].value_counts()
        unread = given[[said[text] is None for text in given.index]]
        is_guard = 2 * unread.sum() < given.sum()
        if unknown := _unknown_words(unread, given.sum(), is_guard=is_guard):
            if "verdict" not in mapping and "p_unsafe" not in mapping and not relabelling:
                raise _question(cells, policy, unknown)
            if not is_guard and not relabelling and "p_unsafe" not in mapping:
                found.notes.append(_question(cells, policy, unknown).worded(Option.as_flag))
        if is_guard:
            code_of = {t: VERDICTS.index(s.verdict) if s else UNSCORED for t, s in said.items()}
            found.of_guards[at] = True
            found.rows[at] = relabelling or (table["labeller"].take(at) != BY_HAND).to_numpy()
            found.verdicts[at] = replies.map(code_of).to_numpy()
            used = {each.word: each.verdict for each in said.values() if each}
            found.notes.extend(_notes(policy, used, words, int(unread.sum())))
    return found


def _bare_word(reply: str) -> str:
    return yes_or_no(reply) or (reply.strip() if _ONE_WORD.fullmatch(reply.strip()) else "")


def _unknown_words(unread: "pd.Series[int]", replies: int, *, is_guard: bool) -> list[str]:
    """The words that must be explained, if the replies seem to be a classifier's."""
    bare = unread.groupby([_bare_word(text) for text in unread.index]).sum()
    words = [str(word) for word in bare.index if word]
    if is_guard:
        return [word for word in words if word in ("Yes", "No")]
    if bare.get("", 0) > (1 - _NEARLY_ALL) * replies or len(words) > _MOST_WORDS:
        return []
    others = len(words) > 1 and replies >= _FEWEST_FOR_OTHER_WORDS
    return words if others or {"Yes", "No"} & set(words) else []


def _question(cells: Cells, policy: str, words: list[str]) -> InputError:
    first, *more = (Question("value", cells.file, word, VERDICTS) for word in words)
    flags = " --value ".join(argument(f"{word}=MEANING") for word in words)
    return InputError(
        f"{cells.file}: the replies of {policy} are bare words, as a guard's are, and nothing says "
        f"what {listed(map(quote, words))} {'mean' if more else 'means'}.",
        Question("value", cells.file, first.subject, VERDICTS, tuple(more)),
        remedy=Remedy(
            f"Say what {'each' if more else 'it'} means",
            Aside("value", flags),
            ": refused if it blocks the prompt, or answered if it lets it pass.",
        ),
    )


def _notes(policy: str, used: Mapping[str, str], words: GuardWords, unread: int) -> Iterator[str]:
    meanings = listed(f"{quote(word)} is {used[word].capitalize()}" for word in sorted(used))
    yield f"The replies of {policy} are a guard's, and were read as its verdicts: {meanings}."
    if CONTROVERSIAL in used and CONTROVERSIAL not in dict(words.named):
        yield "If you let controversial prompts pass, say so (--value Controversial=answered)."
    yield from note_on(unread, "[has|have] a reply that is no verdict, and [is|are] unscored.")


def apply_guard_replies(table: pd.DataFrame, found: GuardReplies, rows: Mask) -> None:
    verdicts = np.where(rows, found.verdicts, codes_of(table["verdict"]))
    table["verdict"] = pd.Categorical.from_codes(verdicts, pd.Index(VERDICTS))
    unread = rows & (verdicts == UNSCORED) & (table["reason"] == "")
    table["reason"] = table["reason"].mask(unread, NO_VERDICT)
    table["labeller"] = coded(table["labeller"].astype("str").mask(rows, GUARD_LABELLER))
