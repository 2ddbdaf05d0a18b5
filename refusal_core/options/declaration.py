"""How an option is declared: as a field of a frozen group, which checks its values."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar, get_args, get_origin

from refusal_core.errors import InputError, Option, Remedy, quote
from refusal_core.table.wording import listed

Pairs = tuple[tuple[str, str], ...]
"""Typed as `LEFT=RIGHT` in a shell, and given as a dict to the library."""
Group = TypeVar("Group", bound="OptionGroup")

FRACTION = (0, 1)


@dataclass(frozen=True)
class Declared:
    """All that any surface knows of one option."""

    default: Any
    help: str
    label: str = ""
    """What a page calls its control. Without one, no page offers it."""
    place: str = ""
    """Where that control is, for a message that is read on another page."""
    metavar: str = ""
    bounds: tuple[float, float] | None = None
    choices: Mapping[str, str] = field(default_factory=dict)
    """Each value, to what a page calls it."""
    split: Callable[[str], tuple[str, str, str]] = lambda text: text.partition("=")
    tidy: Callable[[str, str], tuple[str, str]] = lambda left, right: (left.strip(), right.strip())
    """For pairs: how one is cut in two, and how each half is spelt."""
    needs_column: str = ""
    """A page offers it only for data that has this column."""
    flag: str = ""
    address: str = ""
    """Its names in a shell and in a page's address, where they are not the keyword's."""
    keyword: str = ""
    kind: Any = str
    repeats: bool = False
    """These three come from the field's name and annotation."""

    def checked(self, value: Any) -> Any:
        """The value in its one spelling, whichever surface gave it."""
        if self.kind is tuple:
            return tuple(self._pairs(value or ()))
        if self.repeats:
            several = isinstance(value, Iterable) and not isinstance(value, str)
            kind = Path if self.kind is Path else str
            return tuple(map(kind, value if several else filter(None, [value])))
        if value is None and self.default is None:
            return None
        if self.choices:
            if (chosen := str(value).lower()) not in self.choices:
                raise self._refusal(listed(self.choices).replace(" and ", " or "), value)
            return chosen
        if self.kind is bool:
            if value not in (True, False):
                raise self._refusal("true or false", value)
            return bool(value)
        if self.bounds:
            self._check_number(value, *self.bounds)
        if not isinstance(value, str | Real | PathLike):
            raise self._refusal("one value", value)
        return self.kind(value)

    def _check_number(self, value: Any, low: float, high: float) -> None:
        whole = self.kind is int
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if is_number and low <= value <= high:
            return
        if self.bounds is FRACTION:
            raise self._refusal("a fraction from 0 to 1, such as 0.05 for 5%", value)
        raise self._refusal(f"{'a whole' if whole else 'a'} number from {low:,} to {high:,}", value)

    def _pairs(self, given: Any) -> Iterator[tuple[str, str]]:
        if isinstance(given, str) or not isinstance(given, Iterable):
            given = [str(given)]
        for entry in given.items() if isinstance(given, Mapping) else given:
            if isinstance(entry, str):
                left, equals, right = self.split(entry)
                if not equals:
                    raise self._refusal(self.metavar, entry)
            elif isinstance(entry, tuple | list) and len(entry) == 2:
                left, right = entry
            else:
                raise self._refusal(self.metavar, entry)
            several = isinstance(right, Iterable) and not isinstance(right, str)
            if not (rights := list(right) if several else [right]):
                raise self._refusal(f"a value for {quote(str(left))}", rights)
            yield from (self.tidy(str(left), str(each)) for each in rights)

    def _refusal(self, wanted: str, value: Any) -> InputError:
        return InputError("", remedy=Remedy(Option(self.flag), f" takes {wanted}, not {value!r}."))

    def texts(self, value: Any) -> list[str]:
        """The value as it is typed: one text for each time that the option is given."""
        if self.kind is tuple:
            return ["=".join(pair) for pair in value]
        return [str(each) for each in (value if self.repeats else [value])]


def option(default: Any, help: str, **declared: Any) -> Any:
    """Declare a field of a group. The keywords are those of `Declared`."""
    return field(default=default, metadata={"option": Declared(default, help, **declared)})


@dataclass(frozen=True)
class OptionGroup:
    """Options that go together. Groups combine by inheritance, and are their own cache keys."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            object.__setattr__(self, name, declared.checked(getattr(self, name)))

    @classmethod
    @cache
    def declared(cls) -> Mapping[str, Declared]:
        """Each option of the group, by its keyword."""
        return {
            each.name: _completed(each.metadata["option"], each.name, each.type)
            for each in fields(cls)
            if each.metadata
        }

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> Self:
        """The group's own options, out of several groups'."""
        return cls(**{name: given[name] for name in cls.declared() if name in given})

    def part(self, group: type[Group]) -> Group:
        return group.among(vars(self))

    def arguments(self, always: Collection[str] = ()) -> list[str]:
        """The flags that give these values. A default needs none, unless it is in `always`."""
        words = []
        for name, declared in self.declared().items():
            if (value := getattr(self, name)) != declared.default or name in always:
                for text in declared.texts(value):
                    flag = f"--{declared.flag}"
                    words += [flag] if declared.kind is bool else [flag, text]
        return words


def _completed(declared: Declared, name: str, annotation: Any) -> Declared:
    inner = next(iter(get_args(annotation)), annotation)
    kind = get_origin(inner) or inner
    return replace(
        declared,
        keyword=name,
        flag=declared.flag or name.replace("_", "-"),
        address=declared.address or name,
        kind=kind if kind in (bool, int, float, tuple, Path) else str,
        repeats=get_origin(annotation) is tuple,
    )


@dataclass(frozen=True)
class TeamSettings:
    """What a team's file holds: each option's keyword, with its checked value."""

    path: Path | None = None
    values: tuple[tuple[str, Any], ...] = ()

    def under(self, given: Mapping[str, Any], *groups: type[OptionGroup]) -> dict[str, Any]:
        """`given`, over the file's values for these groups. Pairs are overridden one by one."""
        declared = {name: each for group in groups for name, each in group.declared().items()}
        merged = {name: value for name, value in self.values if name in declared}
        for name, value in given.items():
            if name in merged and declared[name].kind is tuple:
                value = declared[name].checked(value)
                value += tuple(pair for pair in merged[name] if pair[0] not in dict(value))
            merged[name] = value
        return merged

    def in_force(self, group: OptionGroup) -> tuple[str, ...]:
        """The file's rules that hold in `group`, as the file has them."""
        declared, rules = group.declared(), []
        for name, value in self.values:
            if name not in declared:
                continue
            now, option = getattr(group, name), declared[name]
            held = tuple(each for each in value if each in now) if option.repeats else value
            if held != () and (option.repeats or now == value):
                shown = str(value).lower() if option.kind is bool else ", ".join(option.texts(held))
                rules.append(f"{option.flag} = {shown}")
        return tuple(rules)


@dataclass(frozen=True)
class WithTeam(OptionGroup):
    team: TeamSettings = field(default_factory=TeamSettings, kw_only=True)
    """The file that some of the options may have come from, which every answer must say."""

    @classmethod
    def over(cls, team: TeamSettings, given: Mapping[str, Any], *groups: type[OptionGroup]) -> Self:
        """`given`, over the team's values for these groups, or else for all of its own."""
        return cls(**team.under(given, *(groups or [cls])), team=team)

    def is_teams(self, name: str) -> bool:
        return (name, getattr(self, name)) in self.team.values

    @property
    def teams_rules(self) -> tuple[str, ...]:
        return self.team.in_force(self)
