"""A chart as an SVG or PNG file, drawn with no browser and no network."""

import json
import re
from functools import lru_cache
from typing import Any

from refusal_core.charts.spec import to_spec
from refusal_core.charts.theme import COLUMN_WIDTH, INK, NEUTRAL, Chart
from refusal_core.formatting.plain_text import passage

_PNG_SCALE = 3
_WIDTH, _COLUMN = 640, 120
_TEXT = {"labelColor": INK, "titleColor": INK, "labelFontSize": 12, "titleFontSize": 12}
_CONFIG = {
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "axis": _TEXT
    | {"titleFontWeight": "normal", "gridColor": NEUTRAL, "gridOpacity": 0.25, "titlePadding": 8},
    "axisX": {"labelFlush": False},
    "legend": _TEXT,
    "title": {"color": INK, "subtitleColor": INK, "fontSize": 14, "anchor": "start", "offset": 10},
}
_FOLLOW_THE_PAGE = (
    "<style>svg{color:#1b2430}@media(prefers-color-scheme:dark){svg{color:#e8ebef}}</style>"
)
_COUNTED_ID = re.compile(r'(?<=id=")(?:clip|gradient_)\d+|(?<=url\(#)(?:clip|gradient_)\d+')


def to_svg(chart: Chart, *, on_white: bool = True) -> str:
    """Without `on_white` it is transparent, and its text follows a light or dark page."""
    spec = to_spec(chart, lambda frame: json.loads(frame.to_json(orient="records")))
    step = spec.get("usermeta", {}).get(COLUMN_WIDTH, _COLUMN)
    view = {"stroke": None, "continuousWidth": _WIDTH, "discreteWidth": {"step": step}}
    spec["config"] = _CONFIG | {"view": view}
    spec["background"] = "white" if on_white else None
    svg = _draw(json.dumps(_printable(spec)))
    return svg if on_white else svg.replace("</svg>", f"{_FOLLOW_THE_PAGE}</svg>")


@lru_cache(maxsize=64)
def _draw(spec: str) -> str:
    import vl_convert

    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    # Vega numbers its ids through the life of the process, so a second drawing would differ.
    ids: dict[str, str] = {}
    return _COUNTED_ID.sub(lambda found: ids.setdefault(found[0], f"part{len(ids)}"), svg)


def to_png(chart: Chart) -> bytes:
    import vl_convert

    return vl_convert.svg_to_png(to_svg(chart), scale=_PNG_SCALE)


def _printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _printable(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_printable, value))
    return passage(value) if isinstance(value, str) else value
