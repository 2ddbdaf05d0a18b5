"""Gather related options into one argument, so that commands can share them."""

import functools
import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import click

from refusal_core.options.declaration import FRACTION, Declared, OptionGroup, TeamSettings, WithTeam
from refusal_core.options.team import FILE_NAME, find_settings

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]
_TEAM = "refusal_lab.team"
PATH = click.Path(dir_okay=False, path_type=Path)


def option_group(
    name: str, build: Callable[..., object], *options: Decorator, own: Collection[str] = ()
) -> Decorator:
    """Add `options` to a command, which receives `build(those options)` as the argument `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**given: Any) -> Any:
            taken = {key: given.pop(key) for key in own or inspect.signature(build).parameters}
            return command(**given, **{name: build(**taken)})

        decorated: Command = gathered
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def flag(name: str, explanation: str) -> Decorator:
    return click.option(name, is_flag=True, help=explanation)


def flags(name: str, build: type[OptionGroup], *groups: type[OptionGroup]) -> Decorator:
    """A flag for each option of `groups`, or else of `build`. The command gets one `build`."""
    declared = {key: each for group in groups or [build] for key, each in group.declared().items()}

    def built(**values: Any) -> OptionGroup:
        context = click.get_current_context()
        if not issubclass(build, WithTeam):
            return build(**values)
        default = click.core.ParameterSource.DEFAULT
        typed = {
            key: v for key, v in values.items() if context.get_parameter_source(key) is not default
        }
        return build.over(context.meta.get(_TEAM, TeamSettings()), typed, *groups)

    return option_group(name, built, *map(_flag_of, declared.values()), own=declared)


def _find_settings(context: click.Context, _: click.Parameter, ignored: bool) -> None:
    context.meta[_TEAM] = TeamSettings() if ignored else find_settings()


NO_SETTINGS = click.option(
    "--no-settings",
    is_flag=True,
    expose_value=False,
    callback=_find_settings,
    help=f"Ignore {FILE_NAME}, or its table in pyproject.toml.",
)


def _flag_of(declared: Declared) -> Decorator:
    """Click only converts. The declaration checks, in the same words on every surface."""
    explanation = declared.help
    if declared.bounds is FRACTION:
        explanation += " A fraction, such as 0.05."
    elif declared.bounds:
        explanation += " From {:,} to {:,}.".format(*declared.bounds)
    return click.option(
        f"--{declared.flag}",
        declared.keyword,
        type={Path: PATH, tuple: str}.get(declared.kind, declared.kind),
        is_flag=declared.kind is bool,
        multiple=declared.repeats,
        default=declared.default,
        show_default=bool(declared.default),
        metavar="|".join(declared.choices) or declared.metavar or None,
        help=explanation,
    )
