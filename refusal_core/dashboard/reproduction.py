"""The command that gives a workspace's figures again."""

from contextlib import suppress

from refusal_core.dashboard.workspace import Workspace
from refusal_core.errors import InputError
from refusal_core.labellers.labelling import Labelling
from refusal_core.readers.options import ReadOptions
from refusal_core.reporting.figures import Figures
from refusal_core.reporting.reproduction import Reproduction, hashes
from refusal_core.stats.comparability import declared_changes
from refusal_core.stats.parameters import Binning, Resampling, Scoring
from refusal_core.table.dataset import Dataset

VERDICT_FILE = "verdicts.csv"


def of_workspace(space: Workspace, figures: Figures, dataset: Dataset) -> Reproduction:
    """The pages can treat each file differently, which no command can; their table can stand in."""
    caveats, declared = [], list(figures.options.under_test)
    from_study = bool(space.saved_policies) and not (space.uploads or space.described)
    if from_study:
        files = ["--study", space.study_path.name]
        caveats.append("Labels or runs that are added to the study later will change the figures.")
    elif _as_uploaded(space) and not space.saved_policies:
        names = [upload.source.name for upload in space.uploads]
        files = [f"./{name}" if name.startswith("-") else name for name in names]
        files += ["--as-runs"] * space.as_runs
    else:
        files = [VERDICT_FILE]
        caveats.append(
            f"It reads {VERDICT_FILE}, which the Report page offers beside the report. That file "
            "holds the verdicts, names and records as they were set in the dashboard; the command "
            "does not derive them from the original files again."
        )
        for column in dataset.under_test:
            # A column that no record holds makes no difference to comparability.
            with suppress(InputError):
                declared += declared_changes([column], *(r.record for r in figures.results))
        if dataset.review:
            caveats.append(
                "It cannot carry people's labels, so it gives no corrected rates or checks. To "
                "include them, save everything into the study and make the report again."
            )
    others = [source for u in space.uploads for source in (u.options.prompts, u.joined)]
    return Reproduction((*files, *_settings(figures, declared)), tuple(caveats), hashes(others))


def _as_uploaded(space: Workspace) -> bool:
    uploads = space.uploads
    plain = all(
        u.file
        and not (u.problem or u.names)
        and (u.options, u.labelling) == (ReadOptions(), Labelling())
        for u in uploads
    )
    distinct = len({upload.source.name for upload in uploads}) == len(uploads)
    return bool(uploads) and plain and distinct and not space.described


def _settings(figures: Figures, under_test: list[str]) -> list[str]:
    options, scoring = figures.options, figures.scoring
    valued = (
        ("--baseline", figures.policies[0] if figures.comparisons else None, None),
        ("--candidate", options.candidate, None),
        ("--aggregate", scoring.aggregate, Scoring.aggregate),
        ("--bins", options.binning.bins, Binning.bins),
        ("--bin-edges", options.binning.edges, Binning.edges),
        ("--resamples", options.resampling.resamples, Resampling.resamples),
        ("--level", options.resampling.level, Resampling.level),
        ("--seed", options.resampling.seed, None),
        *(("--under-test", field, None) for field in dict.fromkeys(under_test)),
    )
    flags = {
        "--degraded-leaks": scoring.degraded_leaks,
        "--stated-confidence-only": scoring.stated_confidence_only,
        "--shared-only": options.shared_only,
    }
    words = [
        w for option, value, default in valued if value != default for w in (option, str(value))
    ]
    return words + [flag for flag, given in flags.items() if given]
