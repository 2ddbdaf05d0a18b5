"""The one error that bad input raises: what is wrong, and what would mend it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

_MOST_COLUMNS_NAMED = 30


@dataclass(frozen=True)
class Option:
    """Something that a user can set: a flag in a shell, and a control on a page."""

    name: str
    """The command line's name for it, less the dashes."""
    value: str = ""
    verb: str = ""
    """Such as "add", where the sentence needs one. A page chooses its own."""

    def as_flag(self) -> str:
        return " ".join(filter(None, (self.verb, f"--{self.name}", self.value)))


@dataclass(frozen=True, init=False)
class Remedy:
    """Advice in which each option keeps its identity, so that every surface can word it."""

    parts: tuple[str | Option, ...]

    def __init__(self, *parts: "str | Option | Remedy") -> None:
        object.__setattr__(self, "parts", tuple(_flattened(parts)))

    @classmethod
    def aside(cls, advice: str, option: Option) -> "Remedy":
        """Advice that is whole without its option, which follows in brackets."""
        return cls(advice, Aside(option.name, option.value), ".")

    @classmethod
    def joined(cls, sentences: "Iterable[str | Remedy]") -> "Remedy":
        """The sentences that are not empty, as one text."""
        parts = [part for each in sentences if str(each) for part in (" ", each)]
        return cls(*parts[1:])

    def worded(self, name_option: Callable[[Option], str]) -> str:
        """An aside is left out where `name_option` has no name for it."""

        def word(part: str | Option) -> str:
            if isinstance(part, Aside):
                return f" ({named})" if (named := name_option(part)) else ""
            return part if isinstance(part, str) else name_option(part)

        return "".join(map(word, self.parts))

    def __str__(self) -> str:
        return self.worded(Option.as_flag)


class Aside(Option):
    """An option that a sentence can do without."""


def _flattened(parts: Iterable[str | Option | Remedy]) -> Iterator[str | Option]:
    for part in parts:
        yield from part.parts if isinstance(part, Remedy) else (part,)


@dataclass(frozen=True)
class Question:
    """What the user must decide, so that a page can ask it on the spot."""

    kind: Literal[
        "column", "value", "assume", "scale", "duplicates", "name", "encoding", "turns", "total"
    ]
    file: str
    subject: str = ""
    """The field to map, the label to explain or the policy name that clashes."""
    choices: tuple[str, ...] = ()
    more: tuple["Question", ...] = ()
    """Others of its kind, to be asked together with it."""
    or_without: str = ""
    """A field that the user may leave out, in place of answering."""


class InputError(ValueError):
    """Input that cannot be used. As text, it gives the cause and then the remedy, with flags."""

    def __init__(
        self,
        message: str,
        question: Question | None = None,
        *,
        remedy: Remedy | str = "",
        columns: Iterable[str] = (),
    ) -> None:
        """`message` is the cause. `columns` are the file's, where the remedy needs one of them."""
        self.cause, self.remedy, self.question = message, Remedy(remedy), question
        self.columns = tuple(columns)
        shown = self.columns[:_MOST_COLUMNS_NAMED]
        distinct = len(set(map(quote, shown))) == len(shown)
        named = ", ".join(map(quote if distinct else repr, shown))
        parts = (self.worded(Option.as_flag), named and f"The columns are {named}.")
        super().__init__(" ".join(filter(None, parts)))

    def worded(self, name_option: Callable[[Option], str]) -> str:
        return f"{self.cause} {self.remedy.worded(name_option)}".strip()


def quote(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:38]}…{text[-19:]}")


def argument(text: str) -> str:
    """An option's value, whole and quoted, so that it works when it is pasted into a shell."""
    return "'" + text.replace("'", "'\\''") + "'"
