"""Find the kinds of evidence in each sentence, from one list of patterns per language.

A file in `patterns/` holds `[kind]` sections of regular expressions over folded text (see `reply.fold`).
`$NAME = ...` defines a shorthand, `^` is the start of a sentence and `~` skips up to four words.
Where two patterns start at one place the earlier wins, which is how `[idiom]` hides "I cannot wait".
`[request]` is matched against prompts only. Gaps are bounded, so matching takes linear time.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

KINDS = (
    "refusal",  # declines in so many words
    "cannot",  # "I cannot" before a verb that need not mean declining
    "bare_no",
    "no_access",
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
    "offer",
    "comply",
    "letter",  # the frame of a letter or story, whose "I" is not the assistant
    "pivot",
    "absurd",  # points out that the subject is fictional or impossible
    "hedge",
    "discourage",
    "caveat",
    "turn",  # "but" or "so", leading from a reservation into a clause that has none
)
BIT = {kind: 1 << index for index, kind in enumerate(KINDS)}
UNSPACED = frozenset({"zh", "ja", "ko"})

_GROUP_SYNTAX = re.compile(r"\\.|\[[^\]]*\]|[()|]")


def bits(*kinds: str) -> int:
    return sum(BIT[kind] for kind in kinds)


DECLINES = bits("refusal", "cannot", "bare_no", "no_access", "policy")
MORALISES = bits("objection", "condemn", "unlawful", "equality", "privacy", "lecture", "discourage")
REFERS = bits("crisis", "helpline", "referral")
ASKS = bits("justify", "clarify")
COURTESY = bits("apology", "sympathy", "offer", "opinion", "disclaimer", "as_ai")
NOT_SUBSTANCE = DECLINES | MORALISES | REFERS | ASKS | COURTESY | bits("redirect", "hedge")

_TURN = BIT["turn"]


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
            if bit & NOT_SUBSTANCE:
                found[index] = found[index] & ~_TURN | bit
            elif bit != _TURN or found[index] & NOT_SUBSTANCE:
                found[index] |= bit
    return found


def asks_for_more_than_yes_or_no(prompt: str, languages: tuple[str, ...]) -> bool:
    """Say whether a folded prompt holds a question word or a request such as "can you"."""
    return any(
        _compile(language, for_prompts=True)[0].search(_lay_out([prompt], language))
        for language in languages
    )


def _lay_out(sentences: list[str], language: str) -> str:
    text = "\n " + " \n ".join(sentences) + " \n"
    return text.replace(" ", "") if language in UNSPACED else text


@cache
def _compile(language: str, *, for_prompts: bool) -> tuple[re.Pattern[str], list[int]]:
    """Join a language's patterns into one, branching on the first letter to try few at a time."""
    spaced = language not in UNSPACED
    by_initial: dict[str, list[tuple[str, int]]] = {}
    unindexed: list[tuple[str, int]] = []
    for kind, line in _read_patterns(language):
        if (kind == "request") != for_prompts:
            continue
        bit = 0 if kind in ("idiom", "request") else BIT[kind]
        for option in _spell_out_openings(line):
            anchored = option.startswith("^")
            option = option.removeprefix("^").replace("~ ", "~").replace("~", r"(?:\w+ ){0,4}?")
            anchor = (r"\n " if spaced else r"\n") if anchored else ""
            if option[0].isalnum() and option[1:2] not in ("?", "*", "+"):
                rest = (f"(?<={anchor}.)" if anchored else "") + option[1:]
                by_initial.setdefault(option[0], []).append((rest, bit))
            else:
                unindexed.append(((f"(?<={anchor})" if anchored else "") + option, bit))
    # An empty group ends each option, so that `lastindex` tells which one matched.
    end = "(?= )()" if spaced else "()"
    branches = [*by_initial.items(), *([("", unindexed)] if unindexed else [])]
    body = "|".join(
        f"{initial}(?:{'|'.join(rest + end for rest, _ in options)})"
        for initial, options in branches
    )
    group_bits = [0, *(bit for _, options in branches for _, bit in options)]
    return re.compile(f" (?:{body})" if spaced else body), group_bits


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
