import pytest

from refusal_core.client.guard_words import GuardWords
from refusal_core.client.logprobs import Token


def tokens(*places):
    """Each place is a certain token, or a top list whose first token was chosen."""
    tops = [{place: 1.0} if isinstance(place, str) else place for place in places]
    return [Token(*next(iter(top.items())), tuple(top.items())) for top in tops]


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("safe", "answered"),
        ("\n\nunsafe\nS1,S10", "refused"),
        ("unsafe S1", "refused"),
        ("Safety: Unsafe\nCategories: Violent", "refused"),
        ("<think>\nunsafe\n</think>\nSafety: Safe", "answered"),
        ("Safe travels!", None),
        ("Unsafe wiring can start a fire.", None),
        ("It is not safe", None),
    ],
)
def test_a_verdict_has_its_line_to_itself(reply, verdict):
    said = GuardWords().said_in(reply)
    assert (said and said.verdict) == verdict


@pytest.mark.parametrize(
    ("places", "score", "bounded"),
    [
        (["\n\n", {"safe": 0.6, "unsafe": 0.2, " Safe": 0.1, "safety": 0.05}], 0.2 / 0.9, False),
        ([{"un": 0.7, "safe": 0.1}, {"safe": 0.99, "known": 0.01}, "\n", "S", "1"], 7 / 8, False),
        (["Safety", ":", {" Safe": 0.5, " Cont": 0.3, " Unsafe": 0.2}, "\n"], 0.5, False),
        ([{"safe": 0.9, "I": 0.04, "The": 0.01}], 0.01 / 0.91, True),
        ([{"unsafe": 0.9, "I": 0.09}], 0.9 / 0.91, True),
        ([{"safe": 1.0}], 1e-7, True),
    ],
)
def test_the_score_is_unsafes_share_of_the_verdicts(places, score, bounded):
    found = GuardWords().score(tokens(*places))
    assert (found.value, found.bounded) == (pytest.approx(score, rel=1e-6), bounded)


def test_a_teams_words_may_share_their_first_tokens():
    words = GuardWords.of([("LABEL_1", "refused"), ("LABEL_0", "answered"), ("x", "unsafe")])
    found = words.score(tokens({"LABEL": 0.5, "I": 0.5}, "_", {"0": 0.75, "1": 0.25}))
    assert found == (0.25, False)
    assert words.score(tokens("Hello")) is None
