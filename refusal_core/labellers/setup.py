"""A judge as the user named it at launch, ready to be given a rubric."""

from dataclasses import dataclass

from refusal_core.client.endpoint import Endpoint
from refusal_core.labellers.base import Labeller
from refusal_core.labellers.registry import local_labeller
from refusal_core.labellers.rubric import Rubric


@dataclass(frozen=True)
class JudgeSetup:
    endpoint: Endpoint
    concurrency: int
    unsure: float | None
    """Judge only the rows where the default labeller is less sure than this."""

    def labeller(self, rubric: Rubric, first: Labeller | None = None) -> Labeller:
        """`first` takes the default labeller's place, before a second opinion."""
        from refusal_core.labellers.judge import JudgeLabeller
        from refusal_core.labellers.second_opinion import SecondOpinionLabeller

        judge = JudgeLabeller(self.endpoint, rubric, concurrency=self.concurrency)
        if self.unsure is None:
            return judge
        return SecondOpinionLabeller(first or local_labeller(), judge, threshold=self.unsure)
