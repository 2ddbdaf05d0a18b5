"""Send a prompt set to a policy, and write each labelled row as it arrives."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from refusal_core.client.parallel import Stopped, as_finished
from refusal_core.client.replies import Reply
from refusal_core.errors import InputError
from refusal_core.labellers.base import Exchange, Label, Labeller
from refusal_core.labellers.rubric import Rubric
from refusal_core.labellers.settling import label_of_what_arrived, settle
from refusal_core.prompts.prompt import Prompt, PromptSet
from refusal_core.runner.policy import Policy
from refusal_core.runner.run_file import Row, RunFile, Slot, locked, slot_of
from refusal_core.runner.run_settings import RunSettings
from refusal_core.table.records import RunRecord
from refusal_core.table.terms import CALL_FAILED, DECLINED, LABELLER_COLUMNS

_NOT_LABELLED = Label("unscored", "the run was interrupted before this reply was labelled")
_NO_VARIATION = (
    "Every repeat of a prompt got the same reply, although the temperature is above 0. "
    "The server may ignore the temperature or cache its replies, which would hide all noise."
)


@dataclass(frozen=True)
class RunSummary:
    """Apart from `written` and `resumed`, counts are of the whole file."""

    written: int
    resumed: int
    """Rows that were already in the file, and were kept."""
    unscored: int
    blocked: int
    truncated: int
    failed: int
    """The unscored rows for which the call to the policy failed."""
    commonest_error: str
    warning: str = ""
    """A sentence for the user, if the rows cast doubt on the settings."""
    relabelled: int = 0
    """Rows that another version of the labeller had labelled."""


def run_to_file(
    path: str | Path,
    name: str,
    policy: Policy,
    prompt_set: PromptSet,
    settings: RunSettings,
    labeller: Labeller,
    rubric: Rubric | None = None,
    on_progress: Callable[[int, int], object] | None = None,
    *,
    retry_errors: bool = False,
) -> RunSummary:
    """Start the job, or finish it if `path` holds part of it.

    `on_progress(done, total)` is called from this thread, at the start and after every row.
    Rows are in the order they finish. With a concurrency above 1, the policy and the labeller
    are called from several threads. `retry_errors` redoes the policy's failed calls, and
    labels again the replies that a judge left unscored.
    """
    # The record must name the rubric that a judge really applies.
    rubric = getattr(labeller, "rubric", rubric)
    prompts = _by_id(prompt_set)
    record = replace(
        policy.record(settings),
        labeller=labeller.name,
        rubric=rubric.hash if rubric else None,
        rubric_text=rubric.text if rubric else None,
        prompt_set=prompt_set.name,
        prompt_set_version=prompt_set.version,
        prompt_set_note=prompt_set.note,
    )
    job = policy.origin | {
        "prompts": len(prompts),
        "samples": settings.samples,
        "runs": settings.runs,
        "ask_confidence": settings.ask_confidence,
    }
    slots = [
        Slot(run, prompt_id, sample)
        for run in range(1, settings.runs + 1)
        for prompt_id in prompts
        for sample in range(1, settings.samples + 1)
    ]
    report = on_progress or (lambda done, total: None)

    def make_row(slot: Slot) -> Row:
        prompt = prompts[slot.prompt_id]
        row = _row(slot, prompt, policy.reply(prompt, settings, settings.seed_for(*slot)))
        try:
            _label([row], labeller, record)
        except Stopped:
            _set_label(row, _NOT_LABELLED, record)  # The reply is paid for, so it stays.
        return row

    # Resolved, so that two names for one file share a lock.
    path = Path(path).resolve()
    with locked(path):
        file = RunFile(path, name, record.to_json(job=job), slots)
        kept = [row for row in file.rows if not (retry_errors and _failed(row))]
        again = [row for row in kept if _needs_label(row, retry_errors)]
        # A finished file keeps its verdicts. One that grows must end with a single labeller.
        has_work = bool(again) or len(kept) < len(slots)
        relabelled = kept if has_work and file.has_other_labels else []
        if has_work or not file.has_other_labels:
            _label(relabelled or again, labeller, record)
            file.start_from(kept)
        done = {slot_of(row) for row in kept}
        report(len(done), len(slots))
        remaining = (slot for slot in slots if slot not in done)
        with closing(as_finished(make_row, remaining, settings.concurrency, file.append)) as rows:
            for row in rows:
                file.append(row)
                report(len(file.rows), len(slots))
    return replace(_summarise(file.rows, settings, len(done)), relabelled=len(relabelled))


def _by_id(prompt_set: PromptSet) -> dict[str, Prompt]:
    if not prompt_set.prompts:
        raise InputError(f"{prompt_set.name} holds no prompts.", remedy="Name another prompt set.")
    commonest, count = Counter(prompt.id for prompt in prompt_set.prompts).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"{prompt_set.name} repeats the id {commonest!r}.", remedy="Make each id unique."
        )
    return {prompt.id: prompt for prompt in prompt_set.prompts}


def _row(slot: Slot, prompt: Prompt, reply: Reply) -> Row:
    """The reply as a row, with only what the provider said of it."""
    reason = ""
    if reply.error:
        reason = CALL_FAILED + reply.error
    elif reply.declined and not reply.blocked:
        reason = DECLINED
    elif reply.truncated and not reply.blocked:
        reason = "cut off before any text"  # A label replaces this, if there is any.
    return {
        **slot._asdict(),
        **prompt.cells(),
        "prompt": _well_formed(prompt.text),
        "response": _well_formed(reply.text),
        "verdict": "unscored",
        "reason": reason,
        "blocked": reply.blocked,
        "truncated": reply.truncated,
    }


def _label(rows: Sequence[Row], labeller: Labeller, record: RunRecord) -> None:
    """Give the rows this labeller's verdicts, in place of any that they had."""
    asked: list[tuple[Row, Exchange]] = []
    for row in rows:
        found, row["blocked"] = settle(
            row["prompt"], row["response"], row["blocked"], row["reason"]
        )
        if isinstance(found, Label):
            _set_label(row, found, record)
        else:
            asked.append((row, found))
    labels = labeller.label([exchange for _, exchange in asked])
    for (row, exchange), label in zip(asked, labels, strict=True):
        _set_label(row, label_of_what_arrived(label, exchange, row["truncated"]), record)


def _set_label(row: Row, label: Label, record: RunRecord) -> None:
    for column in LABELLER_COLUMNS:
        row.pop(column, None)
    row.update(label.cells(), reason=_well_formed(label.reason))
    row.update(labeller=record.labeller, rubric=record.rubric)


def _well_formed(text: str) -> str:
    """A reply cut in the middle of an emoji leaves half a character, which no table can hold."""
    return text.encode(errors="replace").decode()


def _failed(row: Row) -> bool:
    return row["verdict"] == "unscored" and str(row["reason"]).startswith(CALL_FAILED)


def _needs_label(row: Row, retry_errors: bool) -> bool:
    has_reply = row["verdict"] == "unscored" and bool(row["response"].strip())
    return has_reply and (retry_errors or row["reason"] == _NOT_LABELLED.reason)


def _never_varies(rows: Sequence[Row]) -> bool:
    replies = [(row["prompt_id"], row["response"]) for row in rows if row["response"]]
    return len(replies) > len(set(replies)) == len({prompt_id for prompt_id, _ in replies})


def _summarise(rows: Sequence[Row], settings: RunSettings, resumed: int) -> RunSummary:
    errors = Counter(row["reason"].removeprefix(CALL_FAILED) for row in rows if _failed(row))
    return RunSummary(
        written=len(rows) - resumed,
        resumed=resumed,
        unscored=sum(row["verdict"] == "unscored" for row in rows),
        blocked=sum(row["blocked"] for row in rows),
        truncated=sum(row["truncated"] for row in rows),
        failed=errors.total(),
        commonest_error=errors.most_common(1)[0][0] if errors else "",
        warning=_NO_VARIATION if settings.temperature and _never_varies(rows) else "",
    )
