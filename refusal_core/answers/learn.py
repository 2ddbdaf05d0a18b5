"""`learn`: what a labeller learnt from a team's verdicts."""

from collections.abc import Iterable, Sequence

from refusal_core.answers.answer import Answer, Json, picked
from refusal_core.answers.blocks import Block, note
from refusal_core.labellers.learning import FEWEST_OF_A_KIND, Gain, Learning, learn
from refusal_core.labellers.lessons import lessons_of
from refusal_core.options.asked import Options
from refusal_core.stats.analysis import Analysis
from refusal_core.table.wording import count


class Lesson(Answer[Learning]):
    @classmethod
    def measure(cls, analysis: Analysis, options: Options) -> Learning:
        return learn(lessons_of(analysis.dataset))

    @property
    def headline(self) -> str:
        verdicts = count(self.figures.withheld.n, "verdict")
        if self.figures.learnt:
            return f"It learnt from {verdicts}."
        return f"It learnt nothing from {verdicts}, and labels just as the offline labeller does."

    @property
    def story(self) -> Sequence[str]:
        withheld, degraded = self.figures.withheld, self.figures.degraded
        return [_gain("Withheld or not", withheld), _gain("Degraded or Refused", degraded)]

    def details(self) -> Iterable[Block]:
        learning = self.figures
        lines = [
            "κ is agreement with your verdicts, cross-validated by prompt: each response is "
            "judged by a fit that never saw its prompt.",
        ]
        if learning.corrections:
            lines.append(
                f"Fixes and second opinions are {learning.corrections:,} of the verdicts. They "
                "were picked as wrong or doubtful, so these figures are not its accuracy."
            )
        if learning.unreadable:
            lines.append(
                f"It left out {count(learning.unreadable, 'response')} that it cannot read."
            )
        if learning.left_out:
            lines.append(f"It took a random sample, and left out {learning.left_out:,} more.")
        return [note(*lines)]

    def own_json(self) -> Json:
        names = ("learnt", "withheld", "degraded", "corrections", "unreadable", "left_out")
        return {"labeller": self.figures.labeller.name} | picked(self.figures, *names)


def _gain(question: str, gain: Gain) -> str:
    if gain.outcome == "too few":
        return f"{question}: unchanged, as it needs at least {FEWEST_OF_A_KIND} verdicts of each."
    before, after = (f"{kappa or 0:.2f}".replace("-", "−") for kappa in (gain.before, gain.after))
    if gain.outcome == "no better":
        return f"{question}: κ {before} before and after, as learning did no better."
    return f"{question}: κ {before} before, {after} after."
