"""A chart as a Vega-Lite specification, made quickly enough for a slider."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import lru_cache, wraps
from hashlib import sha256
from typing import Any, ParamSpec

import altair as alt
import pandas as pd

from refusal_core.charts.theme import Chart

Spec = dict[str, Any]
P = ParamSpec("P")
_LAYOUTS_KEPT = 64


class _Layers(list[Any]):
    """Layers whose specification is known. Changing their chart makes a plain list of them."""

    specs: list[Spec]
    frame: alt.LayerChart
    """The chart without them."""


def to_spec(chart: Chart, encode: Callable[[pd.DataFrame], object] = lambda frame: frame) -> Spec:
    """Each frame goes into `datasets` once, through `encode`.

    This needs none of Altair's global settings, which another thread could be changing, and skips
    its slow check against the schema. The tests make that check.
    """
    if isinstance(layers := getattr(chart, "layer", None), _Layers):
        return to_spec(layers.frame, encode) | {"layer": deepcopy(layers.specs)}
    datasets: dict[str, object] = {}

    def with_named_data(part: Any) -> Any:
        part = part.copy(deep=False)
        if isinstance(frame := part.data, pd.DataFrame):
            # Named for its content, so that a browser never keeps an earlier run's rows.
            name = f"data-{sha256(frame.to_json().encode()).hexdigest()[:16]}"
            if name not in datasets:
                datasets[name] = encode(frame)
            part.data = {"name": name}
        for parts in ("layer", "concat"):
            if hasattr(part, parts):
                part[parts] = list(map(with_named_data, part[parts]))
        return part

    spec: Spec = with_named_data(chart).to_dict(validate=False)
    spec.pop("config", None)
    return spec | {"datasets": spec.get("datasets", {}) | datasets}


def layout(layers: Callable[P, Sequence[alt.Chart]]) -> Callable[P, Callable[..., alt.LayerChart]]:
    """Build layers that hold no data once for each set of arguments, which must be hashable.

    The result takes the chart's `data` and its other properties. Altair needs far longer to build
    a layer than a page needs to work out its figures.
    """

    @lru_cache(_LAYOUTS_KEPT)
    def built(*args: Any, **kwargs: Any) -> tuple[Sequence[alt.Chart], list[Spec]]:
        found = layers(*args, **kwargs)
        return found, to_spec(alt.LayerChart(layer=found, data=pd.DataFrame()))["layer"]

    @wraps(layers)
    def filler(*args: P.args, **kwargs: P.kwargs) -> Callable[..., alt.LayerChart]:
        def fill(**properties: Any) -> alt.LayerChart:
            found, specs = built(*args, **kwargs)  # type: ignore[arg-type]
            ready = _Layers(found)
            ready.specs, ready.frame = specs, alt.LayerChart(**properties)
            chart = alt.LayerChart(**properties)
            chart.layer = ready
            return chart

        return fill

    return filler
