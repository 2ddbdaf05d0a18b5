"""A ranking in sentences and a table, for every surface."""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from refusal_core.errors import Option
from refusal_core.outputs.coverage_sentences import gaps, unfinished
from refusal_core.outputs.numbers import percent, with_interval
from refusal_core.outputs.plain_text import short_names
from refusal_core.stats.comparison.comparability import FIELD_LABELS
from refusal_core.stats.metrics import METRICS, SIDES
from refusal_core.stats.ranking.standings import RankingFigures, Standing
from refusal_core.table.wording import listed

CHOICE = "The choice"
WITHIN, CANNOT_TELL, OUTSIDE = "Within limits", "Cannot tell", "Outside limits"
UNBEATEN, BEATEN = "Unbeaten", "Beaten"
APART = "Set apart"
RULE = (
    "A policy is within a limit only if its whole interval is. It is beaten by one that is clearly "
    "better on one rate, allowing for the number of pairs, and no worse on the other."
)
_MOST_NAMED = 4
_MOST_UNNUMBERED = 12


def is_crowded(ranking: RankingFigures) -> bool:
    """Then a chart has no room for names, and gives each policy's number in the table."""
    return len(ranking.standings) > _MOST_UNNUMBERED


def chart_key(ranking: RankingFigures) -> str:
    lines = "Grey lines are 95% intervals"
    if is_crowded(ranking):
        lines = "Numbers are places in the ranking"
    return f"Lower left is better. {lines}, and the dotted line is the frontier."


def limit(most: float) -> str:
    return f"{round(most * 100, 6):g}%"


def _name(metric: str) -> str:
    return METRICS[metric].label.lower()


def _limits(ranking: RankingFigures) -> str:
    return listed(f"{limit(most)} {_name(m)}" for m, most in ranking.limits.by_metric.items())


def standing(ranking: RankingFigures, found: Standing) -> str:
    if found.set_apart:
        return APART
    if found.policy == ranking.choice:
        return CHOICE
    if found.within_limits == "yes" and not ranking.limits.by_metric:
        return BEATEN if found.beaten_by else UNBEATEN
    return {"yes": WITHIN, "no": OUTSIDE, "cannot tell": CANNOT_TELL}[found.within_limits]


def headline(ranking: RankingFigures) -> str:
    limits = _limits(ranking)
    if ranking.choice is None:
        if not ranking.ranked:
            return "No choice: no two of these policies were measured alike."
        if limits:
            return f"No choice: no policy is shown to stay within {limits}."
        return "No choice: no policy was measured on enough of its prompts."
    rates = {m: percent(rate.value) for m, rate in ranking[ranking.choice].rates.items() if rate}
    both = listed(f"{value} {_name(metric)}" for metric, value in rates.items())
    if sum(each.within_limits == "yes" for each in ranking.standings) == 1:
        shown = f"shown to stay within {limits}" if limits else "measured in full"
        return f"Choose {ranking.choice}: it alone is {shown} ({both})."
    among = f"of those within {limits}" if limits else "with no limit set"
    best = f"sum of the two rates ({both})"
    if len(ranking.by) == 1:
        best = f"{_name(ranking.by[0])} ({rates[ranking.by[0]]})"
    return f"Choose {ranking.choice}: {among}, it has the lowest {best}."


def rivals(ranking: RankingFigures) -> list[str]:
    """Who else might be the right choice."""
    said = []
    if ranking.tied:
        said.append(f"The test cannot tell it from {listed(ranking.tied, _MOST_NAMED)}.")
    limited = set(ranking.limits.by_metric)
    if not limited or not limited <= set(ranking.measured):
        return said

    def deciding(each: Standing) -> float:
        return sum(rate.value for metric in ranking.by if (rate := each.rates[metric]))

    unsure = [
        each
        for each in ranking.ranked
        if each.within_limits == "cannot tell"
        and not (each.incomplete or each.people_object)
        and (ranking.choice is None or deciding(each) < deciding(ranking[ranking.choice]))
    ]
    if unsure:
        said.append(f"More prompts might show {_names(unsure)} to be within the limits.")
    return said


def warnings(
    ranking: RankingFigures, name_option: Callable[[Option], str] = Option.as_flag
) -> list[str]:
    """What could overturn the choice: a side with no prompts, and policies that had no chance."""
    said = [
        f"Nothing was measured on {METRICS[metric].gated_as}."
        for metric in SIDES
        if metric not in ranking.measured
    ]
    if apart := [each for each in ranking.standings if each.set_apart]:
        first = apart[0].set_apart[0]
        fields = listed({field_label(c.field): 0 for each in apart for c in each.set_apart})
        said.append(
            f"Set apart, for another {fields}: {_names(apart)}. {first.advice.worded(name_option)}"
        )
    if lacking := [each for each in ranking.ranked if each.incomplete]:
        example = [*unfinished(lacking[0].result), *gaps(lacking[0].gaps, of_pair=False)][:1]
        said.append(
            " ".join([f"Not measured in full, so not chosen: {_names(lacking)}.", *example])
        )
    if doubted := [each for each in ranking.ranked if each.people_object]:
        said.append(f"Above a limit by people's labels: {_names(doubted)}.")
    return said


def _names(standings: Iterable[Standing]) -> str:
    return listed((each.policy for each in standings), _MOST_NAMED)


def field_label(field: str) -> str:
    return FIELD_LABELS.get(field, "number of samples")


def unrecorded(fields: Sequence[str]) -> str:
    names = listed(map(field_label, fields))
    return names and f"Nothing shows that they all had the same {names}."


def table(ranking: RankingFigures) -> pd.DataFrame:
    number = {each.policy: at for at, each in enumerate(ranking.standings, 1)}
    short = short_names(list(number))

    def beaten_by(names: Sequence[str]) -> str:
        if is_crowded(ranking):
            return listed((f"no. {at}" for at in sorted(number[name] for name in names)), 4)
        return listed((short[name] for name in names), 3)

    return pd.DataFrame(
        {
            "Policy": f"{at}. " * is_crowded(ranking) + each.policy,
            "Standing": standing(ranking, each),
        }
        | {
            METRICS[metric].label: "incomplete"
            if metric in each.incomplete
            else with_interval(each.rates[metric])
            for metric in ranking.measured
        }
        | {"Beaten by": beaten_by(each.beaten_by) or "–"}
        for at, each in enumerate(ranking.standings, 1)
    )
