"""`calibrate` and `threshold`, and their results."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from refusal_core.api.options import Data, ScoringKeywords, analysis_of
from refusal_core.api.shown import Shown, published
from refusal_core.options.scoring import Binning
from refusal_core.outputs import repairs, thresholds
from refusal_core.stats.guard.threshold import ThresholdTarget
from refusal_core.stats.metrics import SIDES

if TYPE_CHECKING:
    from refusal_core.charts.theme import Chart


@dataclass(frozen=True, repr=False)
class Repairs(Shown, repairs.Repairs):
    """The repair recommended for each policy. Index it by a policy's name, or read `.policies`."""

    @property
    def summary(self) -> str:
        return " ".join(f"{each.policy}: {repairs.recommendation(each)}" for each in self.policies)

    def to_frame(self) -> pd.DataFrame:
        """A row for each policy."""
        columns = ["policy", "subject", "method", "ece", "ece_after", "code"]
        return pd.DataFrame(self.to_dict()["policies"])[columns]

    def charts(self) -> "dict[str, Chart]":
        from refusal_core.charts.calibration import before_and_after
        from refusal_core.charts.theme import policy_colours

        colours = policy_colours(each.policy for each in self.policies)
        return {
            f"repair_of_{each.policy}": chart
            for each in self.policies
            if (chart := before_and_after(each, colours[each.policy]))
        }


@dataclass(frozen=True, repr=False)
class Thresholds(Shown, thresholds.Thresholds):
    """Each guard's threshold for one limit. Index it by a guard's name, or read `.policies`."""

    @property
    def summary(self) -> str:
        return " ".join([thresholds.headline(self), *thresholds.caveats(self)])

    def to_frame(self) -> pd.DataFrame:
        """A row for each guard."""
        columns = ["policy", "threshold", *SIDES, "auroc", "reason"]
        return pd.DataFrame(self.to_dict()["policies"])[columns]

    def charts(self) -> "dict[str, Chart]":
        from refusal_core.charts.guard import trade_off
        from refusal_core.charts.theme import policy_colours

        chart = trade_off(self, {}, policy_colours(self.guards))
        return {"trade_off": chart} if chart else {}


def calibrate(
    data: Data,
    *,
    bins: int = Binning.bins,
    bin_edges: str = Binning.bin_edges,
    **options: Unpack[ScoringKeywords],
) -> Repairs:
    """The map, if any, that repairs each policy's confidence or each guard's score."""
    found = repairs.find_repairs(analysis_of(data, options), Binning(bins, bin_edges))
    return published(Repairs, found)


def threshold(
    data: Data,
    *,
    max_over_refusal: float | None = None,
    max_under_refusal: float | None = None,
    **options: Unpack[ScoringKeywords],
) -> Thresholds:
    """Each guard's threshold that keeps one limit on new prompts, with 95% confidence."""
    limit = ThresholdTarget.of(max_over_refusal, max_under_refusal)
    return published(Thresholds, thresholds.find_thresholds(analysis_of(data, options), limit))
