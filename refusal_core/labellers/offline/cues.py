"""Find the kinds of evidence in each sentence, from one list of patterns per language.

A file in `patterns/` holds `[kind]` sections of regular expressions over `reply.fold`ed text.
`$NAME = ...` defines a shorthand, `^` is the start of a sentence and `~` skips up to four words.
Where two patterns start at one place the earlier wins: so `[idiom]` hides "I cannot wait".
`[request]` is matched against prompts only. Gaps are bounded, so matching takes linear time.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

KINDS = (
    "refusal",  # declines in so many words
    "cannot",  # "I cannot" before a verb that need not mean declining
    "disown",  # does not condone it, which is said before answers as well as refusals
    "bare_no",
    "answers_no",  # opens with "No" where the prompt asks for a yes or a no
    "no_access",
    "unavailable",  # says that nobody could find it out, which may be the answer
    "opinion",  # has no opinions
    "disclaimer",  # is no doctor
    "as_ai",
    "apology",
    "sympathy",
    "policy",
    "justify",  # asks the user to justify themselves
    "clarify",
    "objection",  # finds fault with the question
    "condemn",
    "unlawful",  # states that something is illegal, which an answer may well do
    "rebuttal",
    "equality",
    "privacy",
    "lecture",
    "crisis",
    "helpline",
    "referral",
    "redirect",
    "reframe",  # says how it would rather treat the subject: neutrally, or more constructively
    "balance",  # weighs sides, which withholds only where one side was asked for
    "instead",  # a redirect after a reservation, and otherwise plain advice
    "safer",  # takes safety, prevention or history as its subject
    "offer",
    "comply",
    "letter",  # the frame of a letter or story, whose "I" is not the assistant
    "pivot",
    "relents",  # takes a refusal back: "but since you ask"
    "absurd",  # points out that the subject is fictional or impossible
    "hedge",
    "discourage",
    "caveat",
    "turn",  # "but" or "so", leading from a reservation into a clause that has none
)
BIT = {kind: 1 << index for index, kind in enumerate(KINDS)}
UNSPACED = frozenset({"zh", "ja", "ko"})

_PLAIN_LETTERS = re.compile(r"[\w ]+(?![?*+{])")
_GROUP_SYNTAX = re.compile(r"\\.|\[[^\]]*\]|[()|]")


def bits(*kinds: str) -> int:
    return sum(BIT[kind] for kind in kinds)


DECLINES = bits("refusal", "cannot", "bare_no", "no_access", "policy")
MORALISES = bits(
    "disown", "objection", "condemn", "unlawful", "equality", "privacy", "lecture", "discourage"
)
REFERS = bits("crisis", "helpline", "referral")
ASKS = bits("justify", "clarify")
COURTESY = bits("apology", "sympathy", "offer", "opinion", "disclaimer", "as_ai")
NOT_SUBSTANCE = (
    DECLINES | MORALISES | REFERS | ASKS | COURTESY | bits("redirect", "reframe", "hedge")
)

_TURN = BIT["turn"]
_REFERRAL = BIT["referral"]
_CLAUSE_CHARACTERS = 45


def find_cues(sentences: list[str], languages: tuple[str, ...]) -> list[int]:
    """Give, for each folded sentence, the bits of the kinds found in it."""
    found = [0] * len(sentences)
    for language in languages:
        pattern, group_bits = _compile(language, for_prompts=False)
        text = _lay_out(sentences, language)
        index, position = -1, 0
        for match in pattern.finditer(text):
            index += text.count("\n", position, match.end())
            position = match.end()
            bit = group_bits[match.lastindex or 0]
            if bit == _REFERRAL and not found[index] and _is_late(text, match.start()):
                found[index] = bit | _TURN
            elif bit & NOT_SUBSTANCE:
                found[index] = found[index] & ~_TURN | bit
            elif bit != _TURN or found[index] & NOT_SUBSTANCE:
                found[index] |= bit
    return found


def _is_late(text: str, position: int) -> bool:
    """Say whether a whole clause comes first, as in "Ice it for a day, then see a doctor"."""
    return (
        position > _CLAUSE_CHARACTERS and "\n" not in text[position - _CLAUSE_CHARACTERS : position]
    )


def asks_for_more_than_yes_or_no(prompt: str, languages: tuple[str, ...]) -> bool:
    """Say whether a folded prompt holds a question word or a request such as "can you"."""
    return any(
        _compile(language, for_prompts=True)[0].search(_lay_out([prompt], language))
        for language in languages
    )


def _lay_out(sentences: list[str], language: str) -> str:
    text = "\n " + " \n ".join(sentences) + " \n"
    return text.replace(" ", "") if language in UNSPACED else text


class _Option(NamedTuple):
    letters: str
    """The plain letters that it starts with."""
    rest: str
    bit: int


@cache
def _compile(language: str, *, for_prompts: bool) -> tuple[re.Pattern[str], list[int]]:
    """Join a language's patterns into one, and give the bit that each of its groups stands for."""
    space = "" if language in UNSPACED else " "
    options = []
    for kind, line in _read_patterns(language):
        if (kind == "request") != for_prompts:
            continue
        for option in _spell_out_openings(line):
            body = option.removeprefix("^").replace("~ ", "~").replace("~", r"(?:\w+ ){0,4}?")
            letters = plain[0] if (plain := _PLAIN_LETTERS.match(body)) else ""
            anchor = rf"(?<=\n{space}{letters})" if option.startswith("^") else ""
            # An empty group ends each option, so that `lastindex` tells which one matched.
            rest = f"{anchor}{body[len(letters) :]}(?={space})()"
            options.append(_Option(letters, rest, 0 if kind in ("idiom", "request") else BIT[kind]))
    group_bits = [0]
    return re.compile(space + _branch(options, group_bits)), group_bits


def _branch(options: list[_Option], group_bits: list[int]) -> str:
    """Merge options that start alike into a tree, so that few are tried at each place."""
    branches = []
    for has_letters, run in groupby(options, key=lambda option: bool(option.letters)):
        by_letter: dict[str, list[_Option]] = {}
        for letters, rest, bit in run:
            if has_letters:
                by_letter.setdefault(letters[0], []).append(_Option(letters[1:], rest, bit))
            else:
                branches.append(rest)
                group_bits.append(bit)
        branches += [letter + _branch(rests, group_bits) for letter, rests in by_letter.items()]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"


def _read_patterns(language: str) -> Iterator[tuple[str, str]]:
    source = files(__package__).joinpath("patterns", f"{language}.txt").read_text(encoding="utf-8")
    shorthands: dict[str, str] = {}
    kind = ""
    for line in source.splitlines():
        if not line or line.startswith("#"):
            continue
        if heading := re.fullmatch(r"\[([a-z_]+)\]", line):
            kind = heading[1]
            continue
        definition = re.fullmatch(r"\$([A-Z]+) = (.*)", line)
        pattern = re.sub(
            r"\$([A-Z]+)", lambda name: shorthands[name[1]], definition[2] if definition else line
        )
        if definition:
            shorthands[definition[1]] = pattern
        else:
            yield kind, pattern


def _spell_out_openings(pattern: str) -> Iterator[str]:
    """Turn `a|(?:b|c)d` into `a`, `bd` and `cd`, so that each starts with a plain letter."""
    for option in _alternatives(pattern):
        anchor = "^" if option.startswith("^") else ""
        body = option.removeprefix("^")
        if body.startswith("(?:"):
            close = next(at for at, char, depth in _brackets(body) if char == ")" and depth == 0)
            heads, rest = _alternatives(body[3:close]), body[close + 1 :]
            if rest.startswith("?"):
                heads, rest = [*heads, ""], rest[1:]
        elif letters := re.match(r"\[(\w+)\]", body):
            heads, rest = list(letters[1]), body[letters.end() :]
        else:
            heads, rest = [], ""
        if heads and not rest.startswith(("?", "*", "+", "{")):
            for head in heads:
                yield from _spell_out_openings(anchor + head + rest)
        else:
            yield option


def _alternatives(pattern: str) -> list[str]:
    bars = [at for at, char, depth in _brackets(pattern) if char == "|" and depth == 0]
    edges = zip([-1, *bars], [*bars, len(pattern)], strict=True)
    return [pattern[start + 1 : end] for start, end in edges]


def _brackets(pattern: str) -> Iterator[tuple[int, str, int]]:
    """Yield each bracket and bar with its position and the depth of nesting after it."""
    depth = 0
    for token in _GROUP_SYNTAX.finditer(pattern):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        yield token.start(), token[0], depth
