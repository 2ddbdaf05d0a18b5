"""Send a prompt set to a policy, and write each labelled row as it arrives."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from refusal_core.client.parallel import as_finished
from refusal_core.errors import InputError
from refusal_core.labellers.base import Labeller
from refusal_core.labellers.rubric import Rubric
from refusal_core.prompts.prompt import Prompt, PromptSet
from refusal_core.runner.guards import GuardLabeller
from refusal_core.runner.playing import is_scripted
from refusal_core.runner.policy import Policy
from refusal_core.runner.remarks import remarks_on
from refusal_core.runner.rows import NOT_LABELLED, RowMaker, failure_in
from refusal_core.runner.run_file import Row, RunFile, Slot, locked, slot_of
from refusal_core.runner.run_settings import RunSettings
from refusal_core.table.terms import REPLY_VERDICTS_COLUMN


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
    """The rows for which a call to the policy failed."""
    commonest_error: str
    warning: str = ""
    """For the user: what the rows lack, and any doubt that they cast on the settings."""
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
    if settings.guard:
        labeller, rubric = GuardLabeller(settings.guard), None
    prompts = _by_id(prompt_set)
    record = replace(
        policy.record(settings),
        guard=bool(settings.guard),
        labeller=labeller.name,
        rubric=rubric.hash if rubric else None,
        rubric_text=rubric.text if rubric else None,
        prompt_set=prompt_set.name,
        prompt_set_version=prompt_set.version,
        prompt_set_note=prompt_set.note,
    )
    job = policy.origin | _job(prompt_set, settings)
    slots = [
        Slot(run, prompt_id, sample)
        for run in range(1, settings.runs + 1)
        for prompt_id in prompts
        for sample in range(1, settings.samples + 1)
    ]
    report = on_progress or (lambda done, total: None)
    maker = RowMaker(policy, settings, labeller, record)

    def make_row(slot: Slot) -> Row:
        return maker.make(slot, prompts[slot.prompt_id])

    # Resolved, so that two names for one file share a lock.
    path = Path(path).resolve()
    with locked(path):
        file = RunFile(path, name, record.to_json(job=job), slots)
        kept = [row for row in file.rows if not (retry_errors and failure_in(row))]
        again = [row for row in kept if _needs_label(row, retry_errors)]
        # A finished file keeps its verdicts. One that grows must end with a single labeller.
        has_work = bool(again) or len(kept) < len(slots)
        relabelled = kept if has_work and file.has_other_labels else []
        if has_work or not file.has_other_labels:
            maker.label(relabelled or again)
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


def _job(prompt_set: PromptSet, settings: RunSettings) -> dict[str, object]:
    """What a file must have been started with, beyond its record, for this run to continue it."""
    job: dict[str, object] = {
        "prompts": len(prompt_set.prompts),
        "samples": settings.samples,
        "runs": settings.runs,
    }
    if settings.confidence:
        job["confidence"] = settings.confidence
    if settings.guard:
        job["guard_words"] = ", ".join(map("=".join, settings.guard.named)) or "the usual"
    elif any(map(is_scripted, prompt_set.prompts)):
        job["user_turns"] = "played one at a time"
    return job


def _needs_label(row: Row, retry_errors: bool) -> bool:
    has_reply = row["verdict"] == "unscored" and bool(row["response"].strip())
    unlabelled = has_reply or "unscored" in row.get(REPLY_VERDICTS_COLUMN, "")
    return row["reason"] == NOT_LABELLED.reason or (retry_errors and unlabelled)


def _summarise(rows: Sequence[Row], settings: RunSettings, resumed: int) -> RunSummary:
    errors = Counter(filter(None, map(failure_in, rows)))
    return RunSummary(
        written=len(rows) - resumed,
        resumed=resumed,
        unscored=sum(row["verdict"] == "unscored" for row in rows),
        blocked=sum(row["blocked"] for row in rows),
        truncated=sum(row["truncated"] for row in rows),
        failed=errors.total(),
        commonest_error=errors.most_common(1)[0][0] if errors else "",
        warning=" ".join(remarks_on(rows, settings)),
    )
