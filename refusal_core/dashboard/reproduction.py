"""The command that gives a workspace's figures again."""

from contextlib import suppress

from refusal_core.dashboard.open_data import OpenData
from refusal_core.errors import InputError
from refusal_core.labellers.labelling import Labelling
from refusal_core.options.comparing import Resampling
from refusal_core.options.scoring import Binning, Scoring
from refusal_core.readers.options import ReadOptions
from refusal_core.reporting.figures import Figures
from refusal_core.reporting.reproduction import Reproduction, hashes
from refusal_core.stats.comparison.comparability import declared_changes
from refusal_core.stats.survey import SurveyOptions
from refusal_core.table.dataset import Dataset
from refusal_core.table.filtering import Where

VERDICT_FILE = "verdicts.csv"


def of_workspace(
    open_data: OpenData, figures: Figures, dataset: Dataset, where: Where = ()
) -> Reproduction:
    """The pages can treat each file differently, which no command can; their table can stand in."""
    caveats, declared = [], list(figures.options.under_test)
    uploads = [reading.upload for reading in open_data.files]
    changed = uploads or open_data.workspace.described or open_data.workspace.saved_labelling
    if open_data.study and open_data.state and not changed:
        files = ["--study", open_data.study.path.name]
        caveats.append("Labels or runs that are added to the study later will change the figures.")
    elif _as_uploaded(open_data) and not open_data.state:
        names = [upload.source.name for upload in uploads]
        files = [f"./{name}" if name.startswith("-") else name for name in names]
        files += ["--as-runs"] * any(upload.is_run for upload in uploads)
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
    if files != [VERDICT_FILE]:  # That file holds only the rows that passed the filter.
        files += [word for column, value in where for word in ("--where", f"{column}={value}")]
    others = [source for r in open_data.files for source in (r.upload.options.prompts, r.joined)]
    return Reproduction((*files, *_settings(figures, declared)), tuple(caveats), hashes(others))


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


def _settings(figures: Figures, under_test: list[str]) -> list[str]:
    options, scoring = figures.options, figures.scoring
    asked = figures.survey.options if figures.survey else SurveyOptions()
    valued = (
        ("--max-over-refusal", asked.limits.max_over_refusal, None),
        ("--max-under-refusal", asked.limits.max_under_refusal, None),
        ("--order", asked.order, None),
        ("--baseline", figures.policies[0] if figures.comparisons else None, None),
        ("--candidate", options.candidate, None),
        ("--aggregate", scoring.aggregate, Scoring.aggregate),
        ("--by", scoring.by, Scoring.by),
        ("--cluster", scoring.cluster, None),
        ("--bins", options.bins, Binning.bins),
        ("--bin-edges", options.bin_edges, Binning.bin_edges),
        ("--resamples", options.resamples, Resampling.resamples),
        ("--level", options.level, Resampling.level),
        ("--seed", options.seed, None),
        *(("--under-test", field, None) for field in dict.fromkeys(under_test)),
    )
    flags = {
        "--degraded-leaks": scoring.degraded_leaks,
        "--stated-confidence-only": scoring.stated_confidence_only,
        "--rebuttals-withhold": scoring.rebuttals_withhold,
        "--shared-only": options.shared_only,
    }
    words = [
        w for option, value, default in valued if value != default for w in (option, str(value))
    ]
    return words + [flag for flag, given in flags.items() if given]
