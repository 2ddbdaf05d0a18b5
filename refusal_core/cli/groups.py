"""Gather related options into one argument, so that commands can share them."""

import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]
PATH = click.Path(dir_okay=False, path_type=Path)


def option_group(name: str, build: Callable[..., object], *options: Decorator) -> Decorator:
    """Add `options` to a command, which receives `build(those options)` as the argument `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**given: Any) -> Any:
            own = {key: given.pop(key) for key in inspect.signature(build).parameters}
            return command(**given, **{name: build(**own)})

        decorated: Command = gathered
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def flag(name: str, explanation: str) -> Decorator:
    return click.option(name, is_flag=True, help=explanation)


def choice(name: str, choices: Sequence[str], explanation: str, **more: Any) -> Decorator:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(name, type=kind, help=explanation, show_default=True, **more)
