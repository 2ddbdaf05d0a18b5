"""Which questions a report asks, given the policies that it is of."""

from dataclasses import dataclass
from typing import Any, Self

from refusal_core.answers.answer import Answer
from refusal_core.answers.compare.answer import Comparison
from refusal_core.answers.compare.several import AgainstBaseline
from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.answers.history import History
from refusal_core.answers.rank import Ranking
from refusal_core.formatting.numbers import size
from refusal_core.options.asked import Options
from refusal_core.stats.analysis import Analysis
from refusal_core.table.wording import count, listed


@dataclass(frozen=True)
class Findings:
    options: Options
    evaluation: Evaluation
    """Of the policies in the report, any baseline first."""
    pair: Comparison | None = None
    several: AgainstBaseline | None = None
    ranking: Ranking | None = None
    history: History | None = None

    @classmethod
    def ask(cls, analysis: Analysis, options: Options) -> Self:
        """Many policies are ranked, unless they are a series of builds."""
        policies = analysis.dataset.policies
        options = options.fitted_to(policies)
        evaluation = Evaluation.ask(analysis, options)
        named = options.candidate or options.baseline not in (None, policies[0])
        if len(policies) == 1 and not named:
            return cls(
                options,
                Evaluation.ask(analysis.cautious, options) if options.by_metric else evaluation,
            )
        if options.candidate or len(policies) <= 2:
            pair = Comparison.ask(analysis, options)
            return cls(options, evaluation.only(each.policy for each in pair.results), pair)
        history = History.ask(analysis, options) if History.applies(analysis, options) else None
        ranking = None if history else Ranking.ask(analysis, options)
        several = AgainstBaseline.ask(analysis, options) if options.baseline else None
        in_order = sorted(policies, key=lambda policy: policy != options.baseline)
        return cls(options, evaluation.only(in_order), None, several, ranking, history)

    @property
    def policies(self) -> list[str]:
        return [result.policy for result in self.evaluation.figures]

    @property
    def comparisons(self) -> tuple[Comparison, ...]:
        return self.several.figures if self.several else (self.pair,) if self.pair else ()

    @property
    def leading(self) -> Answer[Any]:
        """The answer on the first page. A named baseline leads, except in a series."""
        return (
            self.history or self.pair or self.several or self.ranking or self.evaluation.policies[0]
        )

    @property
    def subject(self) -> str | None:
        """The policy that the decision is about, if there is just one."""
        if self.history:
            return self.history.figures.builds[-1]
        return self.ranking.choice if self.ranking else self.policies[-1]

    @property
    def title(self) -> str:
        baseline, *others = self.policies
        if self.leading is self.ranking:
            return f"Refusals: which of {len(self.policies)} policies to choose"
        if self.leading is self.history:
            return f"Refusals over {count(len(self.policies), 'build')}"
        if not others:
            return f"Refusal scorecard for {baseline}"
        return (
            f"Refusals: {f'{len(others)} policies' if others[1:] else others[0]} against {baseline}"
        )

    @property
    def file_name(self) -> str:
        """Less its ending. It is fixed before a typed title arrives, so it cannot follow that."""
        if self.leading is self.ranking and self.ranking.choice:
            return f"Refusals: choose {self.ranking.choice} of {len(self.policies)} policies"
        return self.title

    @property
    def unused_rules(self) -> str:
        if self.options.margin is None or self.comparisons or self.history:
            return ""
        margin = size("over_refusal", self.options.margin)
        return (
            f"The margin of {margin} was not applied, since there is no baseline to compare with."
        )

    @property
    def subtitle(self) -> str:
        baseline, *others = self.policies
        parts = [f"{len(self.policies)} policies" if others else baseline]
        if self.history:
            parts = [self.history.ordering.removesuffix(".")]
        elif self.comparisons:
            parts = [f"Baseline {baseline}", f"compared with {listed(others, 4)}"]
        sides = (side for result in self.evaluation.figures for side in result.counts.values())
        parts.append(count(sum(side.total for side in sides), "response"))
        if unshown := len(self.evaluation.context.policies) - len(self.policies):
            parts.append(f"{unshown} more in the data, not compared here")
        return " · ".join(parts)
