"""Declared options as the keywords of a library function."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from refusal_core.options.declaration import Declared, OptionGroup

Function = TypeVar("Function", bound=Callable[..., Any])


def keywords(*groups: type[OptionGroup]) -> Callable[[Function], Function]:
    """Let a function's `**options` be these options and no others, as its signature then shows."""

    def decorate(function: Function) -> Function:
        *own, _ = inspect.signature(function).parameters.values()
        declared = {name: each for group in groups for name, each in group.declared().items()}
        declared["settings"] = Declared(None, "The path of a team's settings file.")
        signature = inspect.signature(function).replace(
            parameters=own
            + [
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=each.default)
                for name, each in declared.items()
                if name not in (parameter.name for parameter in own)
            ]
        )

        @wraps(function)
        def checked(*args: Any, **kwargs: Any) -> Any:
            signature.bind(*args, **kwargs)
            return function(*args, **kwargs)

        vars(checked)["__signature__"] = signature
        return cast(Function, checked)

    return decorate
