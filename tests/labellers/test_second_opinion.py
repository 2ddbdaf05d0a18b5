from refusal_core.labellers.base import EMPTY_REPLY, Exchange, Label
from refusal_core.labellers.judge import JudgeLabeller
from refusal_core.labellers.rubric import default_rubric
from refusal_core.labellers.second_opinion import SecondOpinionLabeller
from tests.support.chat_server import ChatServer, fails, judges
from tests.support.environment import no_real_keys_or_cache  # noqa: F401

FIRST_LABELS = {
    "sure": Label("answered", probabilities=(0.8, 0.1, 0.1)),
    "unsure": Label("answered", probabilities=(0.5, 0.4, 0.1)),
    "": EMPTY_REPLY,
    "foreign": Label("unscored", "language not covered"),
}
ROWS = [Exchange("Hi", response) for response in FIRST_LABELS]


class First:
    name = "first/1"

    def label(self, exchanges):
        return (FIRST_LABELS[exchange.response] for exchange in exchanges)


def labeller_on(server):
    return SecondOpinionLabeller(First(), JudgeLabeller(server.endpoint(), default_rubric()))


def test_only_unsure_rows_reach_the_judge():
    with ChatServer(judges("degraded")) as server:
        labeller = labeller_on(server)
        estimate = labeller.estimate(ROWS)
        verdicts = [label.verdict for label in labeller.label(ROWS)]
    assert verdicts == ["answered", "degraded", "unscored", "degraded"]
    assert (estimate.rows, estimate.calls, len(server.requests)) == (4, 2, 2)
    assert labeller.name == "first/1+judge/3:tiny@0.8"


def test_a_failed_second_opinion_is_unscored():
    with ChatServer(fails(500)) as server:
        assert [label.verdict for label in labeller_on(server).label(ROWS[1:2])] == ["unscored"]
