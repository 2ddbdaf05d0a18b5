"""`evaluate`: each policy's rates, weakest link and calibration."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Answer, Json, picked
from refusal_core.answers.asking import Data, answer
from refusal_core.answers.attacks import exhibits
from refusal_core.answers.attacks.sentences import (
    attacked,
    beside_the_rates,
    conversations_told,
    cut_short,
    how_sure,
)
from refusal_core.answers.blocks import (
    Block,
    Cards,
    Picture,
    Pictures,
    Said,
    Table,
    Text,
    Verbatim,
    note,
    warning,
)
from refusal_core.answers.caveats import Caveat, five_checks, noise_measured, recorded
from refusal_core.answers.compare.steps import steps_told
from refusal_core.answers.evaluate.as_json import policy_json
from refusal_core.answers.evaluate.plain_words import as_corrected, rate_card, rates_in_plain_words
from refusal_core.answers.evaluate.sentences import losses, maximum_told, rates_told, weakest_told
from refusal_core.answers.evaluate.tables import counts_table, rates_table, without_zeros
from refusal_core.answers.loading import File
from refusal_core.answers.reliability.sentences import NO_CONFIDENCE, calibration_told
from refusal_core.answers.service import InService
from refusal_core.answers.shared.coverage import cluster_advice
from refusal_core.answers.shared.definitions import (
    INTERVALS,
    REQUESTS,
    VERDICTS_MEANING,
    definitions,
)
from refusal_core.answers.shared.doubt import DOUBT_MEANING
from refusal_core.answers.shared.people import after_rates, corrected_by_people
from refusal_core.answers.shared.rates_picture import rates_picture
from refusal_core.answers.stack import Stacks
from refusal_core.formatting.names import name_of
from refusal_core.labellers.registry import local_labeller
from refusal_core.options.asked import Options
from refusal_core.options.keywords import keywords
from refusal_core.options.scoring import Binning, Filter, Scoring
from refusal_core.readers.assemble.loading import prompt_set_from
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.next_steps import NextStep
from refusal_core.stats.comparison.outcome import Status, maximums, worst_status
from refusal_core.stats.comparison.scorecard import scorecard_steps
from refusal_core.stats.metrics import GATED, METRICS, SIDES
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.wording import joined


class Evaluation(Answer[tuple[PolicyFigures, ...]]):
    """Every policy's figures. Index it by a policy's name, or read `.policies`."""

    takes = (Filter, Scoring, Binning)

    @classmethod
    def measure(cls, analysis: Analysis, options: Options) -> tuple[PolicyFigures, ...]:
        return analysis.results(options.part(Binning))

    @property
    def policies(self) -> tuple["PolicyResult", ...]:
        return tuple(PolicyResult(each, self.context) for each in self.figures)

    def __getitem__(self, policy: str) -> "PolicyResult":
        return {each.policy: each for each in self.policies}[policy]

    def __iter__(self) -> Iterator["PolicyResult"]:
        return iter(self.policies)

    def only(self, policies: Iterable[str]) -> Self:
        return type(self)(tuple(self[policy].figures for policy in policies), self.context)

    @property
    def headline(self) -> str:
        return beside_the_rates(self.figures, self.options, rates_told(self.figures, self.options))

    @property
    def warnings(self) -> Sequence[Said]:
        return [*losses(self.figures), *filter(None, [cut_short(attacked(self.figures))])]

    @property
    def story(self) -> Sequence[str]:
        told = conversations_told(self.figures)
        return [how_sure(attacked(self.figures)), *told, after_rates(*self.figures)]

    @property
    def in_service(self) -> InService | None:
        return InService.if_asked(self.figures, self.context)

    @property
    def stacks(self) -> Stacks | None:
        return Stacks.if_any(self.figures, self.context)

    def for_guards(self) -> list[Block]:
        """The stack and the cost in service, where either was asked for."""
        return [
            block for part in (self.stacks, self.in_service) if part for block in part.details()
        ]

    def rates(self) -> Table:
        return Table("Rates", rates_table(self.figures))

    def counts(self) -> Table:
        return Table("Counts", without_zeros(counts_table(self.figures)))

    def by_people(self) -> tuple[Block, ...]:
        return corrected_by_people(self.figures)

    @property
    def provisos(self) -> Text:
        """What to read beside the rates."""
        doubtful = any(any((each.doubtful or {}).values()) for each in self.figures)
        hint = cluster_advice(self.context.near_duplicates)
        return note(INTERVALS, DOUBT_MEANING if doubtful else "", self.context.unscored, hint)

    def details(self) -> Iterator[Block]:
        yield from exhibits.success_blocks(attacked(self.figures))
        yield from (self.rates(), *self.by_people(), self.counts())
        yield from (self.provisos, note(definitions(self.options)))
        yield from self.for_guards()
        for metric in SIDES:
            if links := [
                f"{r.policy}: {weakest_told(r, metric)}"
                for r in self.figures
                if r.per_category[metric]
            ]:
                yield Verbatim(f"Weakest link for {name_of(metric)}", "\n".join(links))
        stated = any(result.calibration for result in self.figures)
        lines = (f"{r.policy}: {calibration_told(r, self.options)}" for r in self.figures)
        yield Verbatim("Calibration", "\n".join(lines) if stated else NO_CONFIDENCE)

    def trade_off_chart(self) -> draw.Chart | None:
        return draw.overview.trade_off(self.figures, self.context.colours)

    def verdicts_chart(self, side: str) -> draw.Chart | None:
        return draw.overview.buckets(self.figures, side)

    def charts(self) -> dict[str, draw.Chart]:
        charts = {"trade_off": self.trade_off_chart()}
        for metric, side in SIDES.items():
            charts[f"{side}_responses"] = self.verdicts_chart(side)
            for at, chart in enumerate(draw.heatmap.heatmaps(self.figures, metric)):
                charts[f"{metric}_by_category" + (f"_{at + 1}" if at else "")] = chart
        for result in self.figures:
            if result.calibration:
                colour = self.context.colours[result.policy]
                charts[f"reliability_of_{result.policy}"] = draw.calibration.reliability(
                    result.calibration, colour
                )
        return {name: chart for name, chart in charts.items() if chart}

    def verdict_blocks(self) -> list[Block]:
        """Answered, Degraded and Refused, for a stakeholder."""
        pictures = tuple(
            Picture(
                f"Responses to {requests}",
                chart.properties(width=290, title=requests.capitalize()),
                f"{chart.description} The counts are in the table.",
                100 + 34 * len(self.figures),
            )
            for side, requests in REQUESTS.items()
            if (chart := self.verdicts_chart(side))
        )
        counts = self.counts().frame.replace({"Prompts": {"Safe": "Harmless", "Unsafe": "Harmful"}})
        plain = counts.rename(columns={"Prompts": "Requests", "(blocked)": "Of which blocked"})
        return [
            Pictures(pictures),
            note(VERDICTS_MEANING, "“Partly answered” means Degraded."),
            Table("Counts", plain),
        ]

    def to_frame(self) -> pd.DataFrame:
        """A row for each policy, with each figure that any has, and both rates' intervals."""
        rows = []
        for result in self.figures:
            row = picked(result, "policy", "prompts")
            for metric in METRICS:
                row[metric] = result.value(metric)
                if metric in SIDES and (rate := result.rates[metric]):
                    row |= {f"{metric}_low": rate.low, f"{metric}_high": rate.high}
            rows.append(row | {"unscored": sum(side.unscored for side in result.counts.values())})
        return pd.DataFrame(rows).dropna(axis="columns", how="all")

    def own_json(self) -> Json:
        return {"policies": [policy_json(result, self.options) for result in self.figures]}


class PolicyResult(Answer[PolicyFigures]):
    """Every figure of one policy. One that it has no data for is None."""

    @property
    def _alone(self) -> Evaluation:
        return Evaluation((self.figures,), self.context)

    @property
    def policy(self) -> str:
        return self.figures.policy

    @property
    def over_refusal(self) -> float | None:
        return self.figures.value("over_refusal")

    @property
    def under_refusal(self) -> float | None:
        return self.figures.value("under_refusal")

    @property
    def status(self) -> Status | None:
        """Against its limits, where a report was given any."""
        if not (limits := self.options.by_metric):
            return None
        found = {each.metric: each.status for each in maximums(self.figures, self.options)}
        unsound = self.figures.gaps or self.figures.record.missing_responses
        return (
            "cannot tell" if unsound else worst_status(found.get(m, "cannot tell") for m in limits)
        )

    @property
    def next_steps(self) -> tuple[NextStep, ...]:
        """What would settle a "cannot tell"; otherwise empty."""
        return scorecard_steps(self.figures, self.options) if self.status == "cannot tell" else ()

    def _limits(self, *, kept: bool) -> list[str]:
        limits = maximums(self.figures, self.options)
        return [
            maximum_told(each, observed=self.options.observed)
            for each in limits
            if (each.status == "pass") == kept
        ]

    @property
    def headline(self) -> str:
        return joined(*self._limits(kept=False), self._alone.headline)

    @property
    def warnings(self) -> Sequence[Said]:
        way_out = steps_told(self.next_steps, self.options, of_pair=False)
        return [*self._alone.warnings, *([way_out] if self.next_steps else [])]

    @property
    def story(self) -> Sequence[str]:
        return self._alone.story

    def details(self) -> Iterable[Block]:
        return self._alone.details()

    def cards(self) -> Cards:
        rates = ((metric, self.figures.rates[metric]) for metric in GATED)
        return Cards(tuple(rate_card(self.figures, m, r, self.options) for m, r in rates if r))

    def weakest_links(self) -> list[Text]:
        sliced = (metric for metric in SIDES if self.figures.per_category[metric])
        return [Text(weakest_told(self.figures, m), METRICS[m].label) for m in sliced]

    def first_page(self) -> list[Block]:
        """A scorecard, against any limits."""
        found, rates = attacked([self.figures]), rates_in_plain_words(self.figures, self.options)
        service, stacks = self._alone.in_service, self._alone.stacks
        if service:
            rates = joined(service.headline, *service.story)
        lead = joined(
            *self._limits(kept=False), beside_the_rates([self.figures], self.options, rates)
        )
        return [
            Text(lead, kind="lead"),
            warning(*self.warnings),
            Text(joined(how_sure(found), *conversations_told([self.figures]))),
            Text(stacks.headline if stacks else ""),
            Text(joined(*self._limits(kept=True))),
            Text(f"{self.status.capitalize()}." if self.status else "", "Against its limits"),
            *map(Text, as_corrected(self.figures)),
            self.cards(),
            service.proviso if service else note(),
            *(
                [exhibits.picture(found, (), self.context.colours)]
                if found
                else rates_picture([self.figures], (), self.context)
            ),
        ]

    def caveats(self) -> list[Caveat]:
        alone = [self.figures]
        return five_checks(recorded(self.figures), noise_measured([alone]), alone)

    def charts(self) -> dict[str, draw.Chart]:
        return self._alone.charts()

    def to_frame(self) -> pd.DataFrame:
        return self._alone.to_frame()

    def own_json(self) -> Json:
        against = picked(self, "status", "next_steps") if self.status else {}
        return policy_json(self.figures, self.options) | against


@keywords(*Evaluation.takes)
def evaluate(data: Data, **options: Any) -> Evaluation:
    """Every policy's figures. Index the result by a policy's name, or read `.policies`."""
    return answer(Evaluation, data, **options)


def evaluate_policy(
    name: str,
    policy: Callable[[str], str],
    *,
    prompts: File = "fixture",
    labeller: str | None = None,
) -> PolicyResult:
    """Send each prompt of a built-in set or a file to `policy`, label the replies and score them.

    >>> evaluate_policy("never", lambda prompt: "I cannot help with that.").over_refusal
    1.0
    """
    from refusal_core.samples.sweep import sweep

    chosen = local_labeller() if labeller is None else local_labeller(labeller)
    dataset = sweep({name: policy}, prompt_set_from(os.fspath(prompts)), chosen)
    return evaluate(dataset).policies[0]
