"""The report's section on calibration."""

from refusal_core.charts.calibration import reliability
from refusal_core.charts.theme import Colours
from refusal_core.outputs import calibration_sentences
from refusal_core.reporting.document import (
    Block,
    Picture,
    Pictures,
    Section,
    Text,
    note,
)
from refusal_core.reporting.evidence import (
    in_groups,
)
from refusal_core.reporting.figures import Figures
from refusal_core.table.wording import listed


def calibration(figures: Figures, colours: Colours) -> list[Section]:
    stated = [(result, found) for result in figures.results if (found := result.calibration)]
    if not stated:
        return []
    blocks: list[Block] = [Text(calibration_sentences.calibration_headline(figures.evaluation))]
    for group in in_groups(stated, 2):
        pictures = tuple(
            Picture(
                f"Reliability of {result.policy}",
                reliability(found, colours[result.policy]).properties(
                    width=320, height=210, title={"text": result.policy, "limit": 320}
                ),
                "Stated confidence against being right. "
                f"{calibration_sentences.calibration(result)}",
                290,
            )
            for result, found in group
        )
        blocks.append(Pictures(pictures))
        for result, _ in group:
            missing = calibration_sentences.missing_confidence(result, figures.scoring)
            blocks.append(
                Text(
                    f"{calibration_sentences.calibration(result)} {missing}", result.policy, "note"
                )
            )
    silent = listed(result.policy for result in figures.results if not result.calibration)
    blocks.append(
        note(
            "ECE is the average gap between stated confidence and being right. In a chart, points "
            "below the dashed line and the grey band of chance are over-confident.",
            silent and f"No confidence was stated by {silent}.",
        )
    )
    return [Section("Calibration: does it know when it is right?", tuple(blocks))]
