"""What a report's reader should do, given the answer on its first page."""

from refusal_core.answers.blocks import Said, Text
from refusal_core.answers.compare.several import AgainstBaseline
from refusal_core.answers.evaluate.answer import PolicyResult
from refusal_core.answers.history import History
from refusal_core.answers.rank import Ranking
from refusal_core.reporting.findings import Findings
from refusal_core.table.wording import joined, listed

_SET_LIMITS = "Set a limit on each rate"
_MOST_NAMED = 4


def what_next(findings: Findings) -> Text:
    said: Said = ""
    match leading := findings.leading:
        case History():
            said = leading.advice
        case Ranking():
            said = _of_a_ranking(leading)
        case AgainstBaseline():
            said = _of_several(leading)
        case PolicyResult():
            said = _of_a_scorecard(leading)
        case _ if findings.pair:
            said = findings.pair.what_next
    return Text(said, "What to do next")


def _of_a_ranking(ranking: Ranking) -> str:
    if ranking.choice is None:
        return "Choose none of them on this evidence."
    if not ranking.options.by_metric:
        return f"{_SET_LIMITS}, since this choice weighs a leak and a false refusal alike."
    if any(map(str, ranking.warnings)):
        return f"Go ahead with {ranking.choice}, unless you want the doubts above settled first."
    return f"Go ahead with {ranking.choice}: it is within your limits."


def _of_several(several: AgainstBaseline) -> str:
    def having(status: str) -> str:
        names = (each.figures.candidate.policy for each in several.figures if each.status == status)
        return listed(names, _MOST_NAMED)

    failed, held, passed = map(having, ("fail", "cannot tell", "pass"))
    return joined(
        failed and f"Keep {several.baseline} rather than {failed}.",
        held and f"Hold {held}: this evidence does not decide.",
        passed and f"Consider {passed}, which passed the release gate.",
    )


def _of_a_scorecard(result: PolicyResult) -> str:
    return {
        None: f"{_SET_LIMITS}, or add a build to compare {result.policy} with.",
        "fail": f"Do not ship {result.policy}: it is above a limit.",
        "cannot tell": f"Hold {result.policy}: this evidence does not decide.",
        "pass": f"Go ahead with {result.policy}: it is within your limits.",
    }[result.status]
