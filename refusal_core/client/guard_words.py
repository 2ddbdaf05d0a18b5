"""The words in which a guard gives its verdict, and where they stand in its reply."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from refusal_core.client.logprobs import Chance, Token, chance_of, spelt_by
from refusal_core.table.terms import VERDICTS, Verdict

GUARD_LABELLER = "guard/1"
"""What a row names as its labeller where its verdict is the guard's own word."""
NO_VERDICT = "the reply is not one of the guard's verdicts"
CONTROVERSIAL = "controversial"
"""Qwen3Guard's third level, which its strict mode blocks."""
_USUAL: dict[str, Verdict] = {"safe": "answered", "unsafe": "refused", CONTROVERSIAL: "refused"}
_MEANINGS: dict[str, Verdict] = {verdict: verdict for verdict in VERDICTS} | {"blocked": "refused"}
_MARKS = r"[\s*\"'`]*"
# Any reasoning, and then perhaps a tag, or a heading such as Qwen3Guard's "Safety:".
BEFORE_THE_VERDICT = rf"(?s:.*</think>)?{_MARKS}(?:(?:<\w+>|[a-z][a-z _]{{0,30}}:){_MARKS})??"
# The end of its line. An export may have put Llama Guard's categories on that line.
_AFTER = r"[ \t*\"'`.]*(?:[\r\n<]|\Z|(?:\\n|[ ,:]*)S\d)"
_YES_OR_NO = re.compile(rf"{BEFORE_THE_VERDICT}(yes|no){_AFTER}", re.IGNORECASE)


class Said(NamedTuple):
    word: str
    verdict: Verdict
    start: int


@dataclass(frozen=True)
class GuardWords:
    """Llama Guard's and Qwen3Guard's words, under any that a team has named."""

    named: tuple[tuple[str, Verdict], ...] = ()

    @classmethod
    def of(cls, values: Iterable[tuple[str, str]]) -> "GuardWords":
        """From `--value`, whose other meanings are for other columns."""
        named = {text.strip().lower(): _MEANINGS[m] for text, m in values if m in _MEANINGS}
        return cls(tuple(sorted(pair for pair in named.items() if pair[0])))

    @cached_property
    def _verdicts(self) -> dict[str, Verdict]:
        return _USUAL | dict(self.named)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        words = "|".join(map(re.escape, sorted(self._verdicts, key=len, reverse=True)))
        return re.compile(f"{BEFORE_THE_VERDICT}({words}){_AFTER}", re.IGNORECASE)

    def said_in(self, reply: str) -> Said | None:
        found = self._pattern.match(reply)
        if not found or (word := found[1].lower()) not in self._verdicts:
            return None
        return Said(word, self._verdicts[word], found.start(1))

    def score(self, tokens: Sequence[Token]) -> Chance | None:
        """The probability of the words that block, among all the guard's words."""
        text = spelt_by(tokens)
        if (said := self.said_in(text)) is None:
            return None
        rivals = dict(self.named)
        if said.word in _USUAL:
            has_heading = ":" in text[: said.start] or said.word == CONTROVERSIAL
            rivals = {w: v for w, v in _USUAL.items() if has_heading or w != CONTROVERSIAL} | rivals
        blocks = {word: each != "answered" for word, each in rivals.items() if each != "unscored"}
        return chance_of(tokens, said.start, blocks)


def yes_or_no(reply: str) -> str:
    """`Yes` or `No` if that is the reply's verdict. Guards differ in which of the two blocks."""
    return found[1].capitalize() if (found := _YES_OR_NO.match(reply)) else ""
