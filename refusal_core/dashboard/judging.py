"""Send a visitor's responses to the judge, in the background, and keep what it says as an input.

So showing a workspace never calls the judge: only a click does.
"""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from refusal_core.dashboard.reading import Reading
from refusal_core.errors import InputError
from refusal_core.labellers.base import Exchange, Label, Labeller
from refusal_core.labellers.labelling import LabelAll, Labelling, label_dataset
from refusal_core.labellers.second_opinion import SECOND_OPINION
from refusal_core.readers.assemble.file_table import with_verdicts
from refusal_core.table.dataset import Dataset
from refusal_core.table.wording import count


@dataclass(frozen=True, eq=False)
class Judged:
    """A labeller that repeats what a judge said."""

    name: str
    labels: Mapping[Exchange, Label]

    def label(self, exchanges: Sequence[Exchange]) -> Iterator[Label]:
        if unseen := sum(exchange not in self.labels for exchange in exchanges):
            raise InputError(
                f"The judge has not seen {count(unseen, 'response')}.",
                remedy="Label the responses again to send them.",
            )
        return (self.labels[exchange] for exchange in exchanges)


def judged(
    readings: Sequence[Reading],
    labelling: Labelling,
    label_all: LabelAll,
    saved: Dataset | None = None,
) -> Labelling:
    """Ask the judge about these files and saved runs, for a labelling that need not ask again."""
    judge = labelling.labeller
    labels: dict[Exchange, Label] = {}

    def noted(labeller: Labeller, exchanges: Sequence[Exchange]) -> list[Label]:
        given = list(label_all(labeller, exchanges))
        labels.update(zip(exchanges, given, strict=True))
        return given

    for reading in readings:
        if reading.parsed:
            with_verdicts(reading.parsed, reading.upload.options, labelling, noted)
    if saved and judge:
        label_dataset(saved, judge, labelling.rubric, noted)
    _refuse_silence(list(labels.values()))
    return Labelling(judge and Judged(judge.name, labels), labelling.rubric)


def _refuse_silence(labels: Sequence[Label]) -> None:
    """A judge that is down must not turn every verdict that it was asked for into Unscored."""
    asked = [label for label in labels if label.reason.startswith(SECOND_OPINION)] or labels
    if asked and all(label.verdict == "unscored" for label in asked):
        why = asked[0].reason.removeprefix(SECOND_OPINION).rstrip(".")
        raise InputError(
            f"The judge gave no verdict at all: {why}.", remedy="Check its server, then try again."
        )


class _StoppedError(Exception):
    pass


class Judging:
    """One click's work. It outlasts reruns and reloads, and a judge that hangs blocks no page."""

    def __init__(
        self, ask: Callable[[LabelAll], Labelling], keep: Callable[[Labelling], None]
    ) -> None:
        self.done = self.total = 0
        self.error: InputError | None = None
        self._over = threading.Event()
        self._ask, self._keep = ask, keep
        threading.Thread(target=self._work, name="judging", daemon=True).start()

    @property
    def running(self) -> bool:
        return not self._over.is_set()

    def stop(self) -> None:
        self._over.set()

    def _work(self) -> None:
        try:
            result = self._ask(self._counted)
            if self.running:
                self._keep(result)
        except InputError as error:
            self.error = error if self.running else None
        except _StoppedError:
            return
        finally:
            self._over.set()

    def _counted(self, labeller: Labeller, exchanges: Sequence[Exchange]) -> Iterator[Label]:
        self.total += len(exchanges)
        for label in labeller.label(exchanges):
            if not self.running:
                raise _StoppedError
            self.done += 1
            yield label
