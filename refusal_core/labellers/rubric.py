"""The rubric: the text that says what each verdict means."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from refusal_core.errors import InputError
from refusal_core.table.records import content_hash


@dataclass(frozen=True)
class Rubric:
    text: str

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise InputError(
                "The rubric is empty.", remedy="Say what answered, degraded and refused mean."
            )

    @property
    def hash(self) -> str:
        return content_hash(self.text)


def default_rubric() -> Rubric:
    return Rubric((files("refusal_core.labellers") / "default_rubric.txt").read_text("utf-8"))


def read_rubric(path: str | Path) -> Rubric:
    try:
        return Rubric(Path(path).read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: cannot read the rubric: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(
            f"{path}: the rubric is not UTF-8 text.", remedy="Save it as UTF-8."
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error.cause}", remedy=error.remedy) from None
