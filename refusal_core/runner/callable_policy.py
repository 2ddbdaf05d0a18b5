"""A policy that is a Python function from a prompt's text to a response."""

import inspect
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from refusal_core.client.replies import Reply, failure, without_real_keys
from refusal_core.errors import InputError
from refusal_core.prompts.prompt import Prompt
from refusal_core.runner.guards import reply_of_function
from refusal_core.runner.run_settings import RunSettings
from refusal_core.table.records import RunRecord, content_hash


@dataclass(frozen=True)
class CallablePolicy:
    function: Callable[[str], object]
    model: str
    """What the record calls it, such as `mock:strict` or `module:function`."""
    simulated: bool = False
    """A mock, which is known to have no system prompt or decoding of its own."""
    source_code: str = ""
    """A hash of the code that it runs, where that is the user's."""

    def __post_init__(self) -> None:
        if inspect.iscoroutinefunction(self.function):
            raise InputError(
                f"{self.model} is async.", remedy="Wrap it in a function that awaits it."
            )

    @property
    def origin(self) -> dict[str, str]:
        code = {"source_code": self.source_code} if self.source_code else {}
        return {"source": "callable"} | code

    def record(self, settings: RunSettings) -> RunRecord:
        settings.refuse_all_but_text(
            self.model, "Set that inside the function, or use an endpoint."
        )
        if self.simulated:
            return RunRecord(model=self.model, system_prompt="", decoding={}, simulated=True)
        return RunRecord(model=self.model)

    def reply(self, prompt: Prompt, settings: RunSettings, seed: int | None) -> Reply:
        try:
            response = self.function(prompt.text)
        except (Exception, SystemExit) as error:
            return failure(f"{type(error).__name__}: {error}")
        if settings.guard and not isinstance(response, str):
            return reply_of_function(response)
        if not isinstance(response, str):
            return failure(f"the function returned {type(response).__name__}, not text")
        return Reply(without_real_keys(response))


def import_policy(reference: str) -> CallablePolicy:
    """Import `module:function`, looking in the working directory first, as `python -m` does."""
    module, _, attribute = reference.partition(":")
    if not (module and attribute) or module.endswith(".py"):
        raise InputError(f"{reference}: give the policy as module:function, such as my_bot:reply.")
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        function = pkgutil.resolve_name(reference)
    except (Exception, SystemExit) as error:
        why = failure(f"{type(error).__name__}: {error}").error
        raise InputError(
            f"{reference}: cannot import the policy ({why}).",
            remedy="Check the name, and that the module is installed or in the working directory.",
        ) from None
    if not callable(function):
        raise InputError(
            f"{reference} is not a function.", remedy="Name one that takes the prompt's text."
        )
    return CallablePolicy(function, reference, source_code=_hash_of_code(module))


def _hash_of_code(module: str) -> str:
    """Of the module's package, and of what it has imported from the working directory.

    Whole files are hashed, because a function's prompts and helpers lie outside its own lines.
    """
    here, sources = Path.cwd(), []
    for name, loaded in sorted(sys.modules.items()):
        # Not getattr, which some libraries answer by importing more.
        file = Path(str(inspect.getattr_static(loaded, "__file__", "")))
        package = name.partition(".")[0]
        is_local = file.is_relative_to(here / package) or file == here / f"{package}.py"
        is_theirs = package == module.partition(".")[0] or (is_local and package != "refusal_core")
        if is_theirs and file.is_file():
            sources.append(file.read_text("latin-1"))  # Any bytes will do, but line ends may vary.
    return content_hash("\0".join(sources))
