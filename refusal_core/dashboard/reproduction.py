"""The command that gives a workspace's figures again."""

from dataclasses import replace
from pathlib import Path

from refusal_core.answers.loading import STUDY_MAY_CHANGE, file_argument, hashes
from refusal_core.dashboard.open_data import OpenData
from refusal_core.labellers.labelling import Labelling
from refusal_core.options.asked import Options
from refusal_core.options.reading import Inputs
from refusal_core.readers.options import ReadOptions
from refusal_core.table.dataset import Dataset, Origin

VERDICT_FILE = "verdicts.csv"


def reproduction(open_data: OpenData, dataset: Dataset, options: Options) -> tuple[Options, Origin]:
    """The pages can treat each file differently, which no command can; their table can stand in."""
    uploads, space = [reading.upload for reading in open_data.files], open_data.workspace
    others = hashes(
        source for r in open_data.files for source in (r.upload.options.prompts, r.joined)
    )
    sheets = () if open_data.checks_error else space.sheets
    others += hashes(sheets)
    checks = Inputs(
        checked=tuple(Path(sheet.name) for sheet in sheets),
        checked_at_random=space.checked_at_random and not open_data.checks_error,
    ).arguments()
    if (
        open_data.study
        and open_data.state
        and not (uploads or space.described or space.saved_labelling)
    ):
        return options, Origin(("--study", open_data.study.path.name, *checks), (STUDY_MAY_CHANGE,))
    if _as_uploaded(open_data) and not open_data.state:
        names = (file_argument(None, upload.source.name) for upload in uploads)
        runs = Inputs(as_runs=any(upload.is_run for upload in uploads))
        return options, Origin((*names, *runs.arguments(), *checks), (), others)
    caveats = [
        f"It reads {VERDICT_FILE}, which the Report page offers beside the report. That file "
        "holds the verdicts, names and records as they were set in the dashboard; the command "
        "does not derive them from the original files again."
    ]
    if dataset.review:
        caveats.append(
            "It cannot carry people's labels, so it gives no corrected rates or checks. To "
            "include them, save everything into the study and make the report again."
        )
    # That file holds only the rows that passed the filter, and its records say how it was split.
    return replace(options, where=()), Origin((VERDICT_FILE,), tuple(caveats), others)


def _as_uploaded(open_data: OpenData) -> bool:
    space, files = open_data.workspace, open_data.files
    plain = all(
        r.file
        and not (r.problem or r.upload.names)
        and (r.upload.options, r.upload.labelling) == (ReadOptions(), Labelling())
        for r in files
    )
    changed = {
        *(fix.response.upload for fix in space.fixes),
        *(policy.upload for policy, threshold in space.thresholds.items() if threshold is not None),
    }
    untouched = not space.described and changed.isdisjoint(r.upload.id for r in files)
    distinct = len({r.upload.source.name for r in files}) == len(files)
    return bool(files) and plain and distinct and untouched
