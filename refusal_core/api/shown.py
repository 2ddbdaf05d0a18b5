"""What every result that the library returns can do in a notebook."""

import dataclasses
import html
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from refusal_core.outputs.plain_text import shortened

if TYPE_CHECKING:
    from refusal_core.charts.theme import Chart

T = TypeVar("T")
_LONGEST_REPR, _MOST_ROWS = 300, 40


class Shown:
    """The statistics know nothing of words or charts, so the library adds them to each result."""

    @property
    def summary(self) -> str:
        """The result in words."""
        raise NotImplementedError

    def to_frame(self) -> pd.DataFrame:
        raise NotImplementedError

    def charts(self) -> "dict[str, Chart]":
        """Its Altair charts, by name."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {shortened(self.summary, _LONGEST_REPR)}>"

    def _repr_html_(self) -> str:
        said = " ".join([self.summary, *getattr(self, "notices", ())])
        table = self.to_frame().to_html(
            index=False, max_rows=_MOST_ROWS, float_format="{:.4g}".format, na_rep=""
        )
        # Jupyter would read what stands between two dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(said)}</p>{table}</div>'


def published(kind: type[T], result: Any, **changes: Any) -> T:
    """The same result as the library's subclass of its type."""
    fields = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    return kind(**fields | changes)
