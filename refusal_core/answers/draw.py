"""The modules of `charts`, each loaded on first use, so that Altair loads only for a chart."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from refusal_core.charts import attacks as attacks
    from refusal_core.charts import calibration as calibration
    from refusal_core.charts import differences as differences
    from refusal_core.charts import guard as guard
    from refusal_core.charts import heatmap as heatmap
    from refusal_core.charts import history as history
    from refusal_core.charts import overview as overview
    from refusal_core.charts import phrases as phrases
    from refusal_core.charts import probability_axis as probability_axis
    from refusal_core.charts import ranking as ranking
    from refusal_core.charts import rates as rates
    from refusal_core.charts import stability as stability
    from refusal_core.charts import theme as theme
    from refusal_core.charts.theme import Chart as Chart
    from refusal_core.charts.theme import Colours as Colours
else:
    Chart = Colours = object  # Only annotations name these.

    def __getattr__(name):
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"refusal_core.charts.{name}")
