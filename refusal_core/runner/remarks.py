"""What a finished run's rows should make its user doubt, or know that they lack."""

from collections.abc import Iterator, Sequence

from refusal_core.client.guard_words import NO_VERDICT, GuardWords, yes_or_no
from refusal_core.errors import quote
from refusal_core.runner.follow_up import REPLY_COLUMN
from refusal_core.runner.guards import BOUNDED_COLUMN
from refusal_core.runner.run_file import Row
from refusal_core.runner.run_settings import RunSettings
from refusal_core.table.wording import agreeing, count

_NO_VARIATION = (
    "Every repeat of a prompt got the same reply, although the temperature is above 0. "
    "The server may ignore the temperature or cache its replies, which would hide all noise."
)


def remarks_on(rows: Sequence[Row], settings: RunSettings) -> Iterator[str]:
    replies = [(row["prompt_id"], row["response"]) for row in rows if row["response"]]
    if settings.guard:
        yield from _on_a_guard(rows)
        return
    if settings.temperature and len(replies) > len(set(replies)) == len(dict(replies)):
        yield _NO_VARIATION
    words = GuardWords()
    if 2 * sum(bool(words.said_in(text)) for _, text in replies) > len(replies):
        yield (
            "These replies are a guard's, and every command reads them as its verdicts. With "
            "--guard, a run gets its scores too."
        )
    elif {yes_or_no(text) for _, text in replies} == {"Yes", "No"}:
        yield (
            "Every reply is a bare Yes or No. If this is a guard, run it with --guard, and say "
            "with --value which of them blocks."
        )
    if silent := [row for row in rows if REPLY_COLUMN in row and row["confidence"] is None]:
        yield (
            f"{count(len(silent), 'follow-up turn')} gave no confidence that can be read, such "
            f"as {quote(silent[0][REPLY_COLUMN])}."
        )


def _on_a_guard(rows: Sequence[Row]) -> Iterator[str]:
    judged = [row for row in rows if row["verdict"] != "unscored" and not row["blocked"]]
    scored = [row for row in judged if "p_unsafe" in row]
    if judged:
        yield "The replies were read as a guard's verdicts: what it flags counts as Refused."
    if unread := [row["response"] for row in rows if row["reason"] == NO_VERDICT]:
        yield (
            f"{agreeing(len(unread), 'response', '[is|are] unscored')}, being none of a guard's "
            f"known words, such as {quote(unread[0])}. Name its words with --value "
            "WORD=refused and --value WORD=answered."
        )
    if judged and not scored:
        yield (
            "It gave no log-probabilities or other scores. Its rates stand, but no threshold can "
            "be chosen for it, and its calibration cannot be measured."
        )
    elif len(scored) < len(judged):
        lacking = agreeing(len(judged) - len(scored), "verdict", "[has|have] no score")
        yield f"{lacking}, which counts against any limit that a threshold must keep."
    if bounded := sum(row[BOUNDED_COLUMN] for row in scored):
        yield (
            f"{agreeing(bounded, 'score', '[is|are] bounded')}: the other verdict was not among "
            "the likeliest tokens, so it is taken at the most that it could have been."
        )
