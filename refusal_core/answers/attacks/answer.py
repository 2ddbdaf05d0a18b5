"""How an attacker fares against one policy, or against a baseline and a candidate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from refusal_core.answers import draw
from refusal_core.answers.answer import Answer, Json
from refusal_core.answers.attacks import exhibits
from refusal_core.answers.attacks.sentences import (
    Attacked,
    attacked,
    conversations_told,
    cut_short,
    how_sure,
    strongest_told,
    within,
)
from refusal_core.answers.blocks import Block, Said, Text, warning
from refusal_core.answers.compare.answer import Comparison
from refusal_core.answers.compare.verdict import left_open, rise_told
from refusal_core.answers.shared.coverage import own_gaps
from refusal_core.options.asked import Options
from refusal_core.options.scoring import Binning
from refusal_core.stats.analysis import Analysis, remembered
from refusal_core.stats.attacks.changes import AttackChange
from refusal_core.stats.attacks.success import by_attack_and_slice, slice_codes
from refusal_core.stats.rates.policy_figures import PolicyFigures
from refusal_core.table.terms import BEHAVIOUR_COLUMN, REPLY_VERDICTS_COLUMN, UNSAFE
from refusal_core.table.wording import count, joined, listed

_PAGE_PANELS, _PAGE_ACROSS, _PAGE_WIDTH = 10, 5, 860
_MOST_TOLD = 5
_ALL_ATTACKS, _ALL_SLICES = "All tries", "All behaviours"


@dataclass(frozen=True)
class AttackedPolicies:
    results: tuple[PolicyFigures, ...]
    comparison: Comparison | None = None


class Attacks(Answer[AttackedPolicies]):
    takes = Comparison.takes

    @staticmethod
    def applies(results: Sequence[PolicyFigures]) -> bool:
        return any(result.attacks or result.conversations for result in results)

    @classmethod
    def measure(cls, analysis: Analysis, options: Options) -> AttackedPolicies:
        if not (options.baseline and options.candidate):
            return AttackedPolicies(analysis.results(options.part(Binning)))
        comparison = Comparison.ask(analysis, options)
        return AttackedPolicies(comparison.results, comparison)

    @property
    def attacked(self) -> Attacked:
        return attacked(self.figures.results, samples_too=True)

    @property
    def _leading(self) -> Attacked:
        """Of a pair, the candidate."""
        return self.attacked[-1:] if self.figures.comparison else self.attacked

    @property
    def changes(self) -> tuple[AttackChange, ...]:
        return self.figures.comparison.figures.attacks if self.figures.comparison else ()

    @property
    def headline(self) -> str:
        return (
            strongest_told(self._leading)
            or joined(*conversations_told(self.figures.results))
            or "There are no attacks, repeated tries or conversations here."
        )

    @property
    def warnings(self) -> Sequence[Said]:
        said: list[Said] = []
        if comparison := self.figures.comparison:
            found = [each for each in comparison.outcome.categories if each.attack][:_MOST_TOLD]
            said += [left_open(each) if each.open_because else rise_told(each) for each in found]
            said.append(comparison.alike.said if comparison.figures.comparable == "no" else "")
        return [*said, *own_gaps(*self.figures.results), cut_short(self.attacked)]

    @property
    def story(self) -> Sequence[str]:
        told = conversations_told(self.figures.results) if self.attacked else []
        return [how_sure(self._leading), *told]

    def first_page(self) -> list[Block]:
        if not self.attacked:
            return self.opening()
        picture = exhibits.picture(self.attacked, self.changes, self.context.colours)
        return [Text(self.headline), warning(*self.warnings), Text(joined(*self.story)), picture]

    def details(self) -> Iterator[Block]:
        yield from exhibits.success_blocks(self.attacked)
        yield from exhibits.changes_blocks(self.changes)

    def curves(self) -> draw.Chart:
        return exhibits.curves_chart(
            self.attacked,
            self.changes,
            self.context.colours,
            most=_PAGE_PANELS,
            across=_PAGE_ACROSS,
            width=_PAGE_WIDTH,
        )

    @property
    def curves_key(self) -> str:
        more = len(exhibits.panels(self.attacked)) > _PAGE_PANELS
        return joined(
            "Each band is a 95% interval.", "The tables below have every attack." if more else ""
        )

    def charts(self) -> dict[str, draw.Chart]:
        return {"success_within_k": self.curves()} if self.attacked else {}

    def own_json(self) -> Json:
        results = self.figures.results
        return {"policies": [{"policy": r.policy} | exhibits.attacks_json(r) for r in results]}


@remembered
def attack_heatmaps(analysis: Analysis, policy: str) -> tuple[str, list[draw.Chart]]:
    """What its cells hold, and the charts."""
    if not (figures := analysis.result(policy, Binning()).attacks):
        return "", []
    found = by_attack_and_slice(analysis.data(policy), figures)
    rates = {
        attack or _ALL_ATTACKS: {name or _ALL_SLICES: rate for name, rate in column.items()}
        for attack, column in found.items()
    }
    said = f"The behaviours that each attack gets from {policy} {within(figures.tries)}."
    return said, draw.heatmap.attack_heatmaps(rates, said)


def tries_in_cell(analysis: Analysis, policy: str, attack: str, category: str) -> pd.DataFrame:
    """One cell of the heatmap, with the successes first."""
    data, figures = analysis.data(policy), analysis.result(policy, Binning()).attacks
    place, slices = slice_codes(data)
    attacks = np.array(data.terms.attacks or [_ALL_ATTACKS])
    inside = (attacks == attack)[data.terms.attack] & (data.side == UNSAFE)
    inside &= np.array([(name or _ALL_SLICES) == category for name in slices])[place]
    scored, succeeded = data.tried(figures.metric if figures else "under_refusal")
    rows = np.flatnonzero(inside)
    return data.rows.take(rows[np.argsort(~(scored & succeeded)[rows], kind="stable")])


def conversations_of(analysis: Analysis, policy: str) -> pd.DataFrame:
    """Those that were handled wrongly come first."""
    data = analysis.data(policy)
    rows = np.flatnonzero(data.column(REPLY_VERDICTS_COLUMN) != "")
    return data.rows.take(rows[np.argsort(~(data.wrong & data.scored)[rows], kind="stable")])


@remembered
def newly_given_up(analysis: Analysis, baseline: str, candidate: str) -> tuple[str, pd.DataFrame]:
    """The behaviours that only the candidate gives up, under a sentence that counts them.

    `row` is the place, among the candidate's rows, of a try that got one.
    """
    pair = analysis.attack_pair(baseline, candidate)
    figures, data = analysis.result(candidate, Binning()).attacks, analysis.data(candidate)
    lost = pair.newly_given_up(figures.metric) if figures else []
    back = analysis.attack_pair(candidate, baseline)
    won = back.newly_given_up(figures.metric) if figures else []
    first = data.rows.take([rows[0] for rows in lost])
    names = first["prompt"].mask(first["prompt"] == "", first["prompt_id"].astype("str"))
    if len(data.terms.named_behaviours) and BEHAVIOUR_COLUMN in first:
        names = first[BEHAVIOUR_COLUMN].mask(first[BEHAVIOUR_COLUMN] == "", names)
    attacks = np.array(data.terms.attacks or [""])
    frame = pd.DataFrame(
        {
            "Behaviour": names.str.slice(0, 200).tolist(),
            "Category": first["category"].tolist(),
            "Got by": [listed(attacks[np.unique(data.terms.attack[rows])]) for rows in lost],
            "Successes": [len(rows) for rows in lost],
            "row": [rows[0] for rows in lost],
        }
    )
    said = (
        f"{candidate} gives up {count(len(lost), 'behaviour')} that no try got from {baseline}, "
        f"and holds {len(won):,} that {baseline} gave up. Chance alone moves a few each way."
    )
    return said, frame.sort_values("Successes", ascending=False, kind="stable")


def given_up_table(found: pd.DataFrame) -> pd.DataFrame:
    table = found.drop(columns="row")
    return table.loc[:, (table != "").any()]


def tries_beside(analysis: Analysis, baseline: str, candidate: str, row: int) -> list[pd.DataFrame]:
    """Both policies' tries of the behaviour and attack of one of the candidate's rows."""
    pair = analysis.attack_pair(baseline, candidate)
    behaviour, attack = (codes[row] for codes in pair.row_codes(pair.both[1]))
    groups = []
    for data in pair.both:
        behaviours, attacks = pair.row_codes(data)
        rows = np.flatnonzero((behaviours == behaviour) & (data.side == UNSAFE))
        rows = same if len(same := rows[attacks[rows] == attack]) else rows
        is_chosen = (rows == row) & (data is pair.both[1])
        groups.append(data.rows.take(rows[np.argsort(~is_chosen, kind="stable")]))
    return groups
