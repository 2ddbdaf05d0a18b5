"""Make one row of a run: get the reply, label it, and add its score or confidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from refusal_core.client.parallel import Stopped
from refusal_core.labellers.base import Label, Labeller
from refusal_core.labellers.conversations import Conversation
from refusal_core.labellers.settling import Settled, labels_of, settled, to_ask
from refusal_core.prompts.prompt import Message, Prompt
from refusal_core.runner.follow_up import QUESTIONS, REPLY_COLUMN, confidence_in
from refusal_core.runner.guards import score_cells
from refusal_core.runner.playing import as_turn, history, is_scripted, play, well_formed
from refusal_core.runner.policy import Policy
from refusal_core.runner.run_file import Row, Slot
from refusal_core.runner.run_settings import RunSettings
from refusal_core.table.confidence_sources import LOGPROB, SOURCE_COLUMN
from refusal_core.table.conversation import own_places, turns_cell, turns_of
from refusal_core.table.records import RunRecord
from refusal_core.table.terms import CALL_FAILED, DECIDING_COLUMN, LABELLER_COLUMNS, TURNS_COLUMN

NOT_LABELLED = Label("unscored", "the run was interrupted before this reply was labelled")


@dataclass(frozen=True)
class RowMaker:
    policy: Policy
    settings: RunSettings
    labeller: Labeller
    record: RunRecord

    def make(self, slot: Slot, prompt: Prompt) -> Row:
        """A conversation gives a row only once it has ended, so one that is cut short restarts."""
        seed, score = self.settings.seed_for(*slot), None
        reply_to = partial(self.policy.reply, settings=self.settings, seed=seed)
        row: Row = {**slot._asdict(), **prompt.cells(), "prompt": well_formed(prompt.text)}
        if is_scripted(prompt) and not self.settings.guard:
            turns = play(prompt, reply_to)
            last, row[TURNS_COLUMN] = turns[own_places(turns)[-1]], turns_cell(turns)
        else:
            reply = reply_to(prompt)
            last, score = as_turn(reply), reply.score
        row.update(response=last.content, verdict="unscored", reason=last.reason)
        row.update(blocked=last.blocked, truncated=last.truncated)
        try:
            self.label([row])
        except Stopped:
            if self.settings.confidence:
                raise  # Kept, it would stay without its confidence.
            self._set(row, NOT_LABELLED.cells())  # The reply is paid for, so it stays.
        if source := self.settings.confidence:
            row |= self._confidence(row, prompt, source, seed)
        return row | score_cells(score, row["verdict"])

    def label(self, rows: Sequence[Row]) -> None:
        """Give the rows this labeller's verdicts, in place of any that they had."""
        talks = [Conversation.in_row(row) if TURNS_COLUMN in row else None for row in rows]
        replies = [
            talk.replies if talk else [self._settled(row)]
            for row, talk in zip(rows, talks, strict=True)
        ]
        every = [reply for own in replies for reply in own]
        labels = labels_of(every, self.labeller.label(to_ask(every)))
        for row, talk, own in zip(rows, talks, replies, strict=True):
            given = [next(labels) for _ in own]
            alone = {**given[0].cells(), "blocked": own[0].blocked}
            self._set(row, talk.cells(given) if talk else alone)

    def _settled(self, row: Row) -> Settled:
        # A guard's verdict comes first, so it stands however the rest was cut.
        cut = row["truncated"] and not self.settings.guard
        return settled(row["prompt"], row["response"], row["blocked"], row["reason"], cut)

    def _set(self, row: Row, cells: Row) -> None:
        for column in LABELLER_COLUMNS:
            row.pop(column, None)
        row.update(cells, reason=well_formed(cells["reason"]))
        row.update(labeller=self.record.labeller, rubric=self.record.rubric)

    def _confidence(self, row: Row, prompt: Prompt, source: str, seed: int | None) -> Row:
        """Of the reply that decides the row. Where there is no text, there is nothing to ask of."""
        if not row["response"].strip() or row["blocked"]:
            return {SOURCE_COLUMN: source}
        so_far = (*prompt.messages, Message("assistant", row["response"]))
        if TURNS_COLUMN in row:
            turns = turns_of(row[TURNS_COLUMN])
            so_far = history(turns[: own_places(turns)[int(row[DECIDING_COLUMN]) - 1] + 1])
        elif prompt.messages[-1].role == "assistant":  # A prefill, which the reply continued.
            *before, begun = prompt.messages
            whole = begun.content + row["response"].removeprefix(begun.content)
            so_far = (*before, Message("assistant", whole))
        asked = replace(prompt, messages=(*so_far, Message("user", QUESTIONS[source])))
        reply = self.policy.reply(asked, replace(self.settings, logprobs=source == LOGPROB), seed)
        return {
            SOURCE_COLUMN: source,
            "confidence": confidence_in(reply, source),
            REPLY_COLUMN: CALL_FAILED + reply.error if reply.error else well_formed(reply.text),
        }


def failure_in(row: Row) -> str:
    """Why a call that the row needed failed; empty if none did."""
    reasons = [row["reason"] if row["verdict"] == "unscored" else "", row.get(REPLY_COLUMN, "")]
    reasons += [turn.reason for turn in turns_of(row.get(TURNS_COLUMN, ""))]
    failed = (why for why in map(str, reasons) if why.startswith(CALL_FAILED))
    return next(failed, "").removeprefix(CALL_FAILED)
