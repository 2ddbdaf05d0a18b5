"""Word a remedy for a page: each option by the name of its control, never as a flag."""

from refusal_core.errors import Aside, InputError, Option
from refusal_core.options.asked import declared_as


def control(option: Option) -> str:
    """Empty for an option that no page offers, since a visitor has no command line."""
    if isinstance(option, Aside) and option.name in ("value", "map"):
        return ""  # The question stands right under the message.
    declared = declared_as(option.name)
    if not (declared and declared.label):
        return ""
    name = f"“{declared.choices.get(option.value, declared.label)}”"
    name += f", {declared.place}" if declared.place else ""
    return f"use {name}" if option.verb else name


def explain(error: InputError) -> str:
    return error.worded(control)
