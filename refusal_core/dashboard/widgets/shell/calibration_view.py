"""What the Calibration page shows, kept with the window's other settings.

A widget that binds itself to the address drops out of it with its tab, and Back then goes astray.
"""

from dataclasses import dataclass

from refusal_core.options.declaration import OptionGroup, option

TABS = ("Explore", "Repair", "Escalate")


@dataclass(frozen=True)
class CalibrationView(OptionGroup):
    view: str = option(TABS[0], "The open tab.")
    of: str = option("", "The kind of probability that is shown.")
    curves: tuple[str, ...] = option((), "The policies that are drawn, if not all.")
    repair: str = option("", "At first, the worst of the policies chosen under Explore.")
    split: str = option("None", "What the curves are split by.")
    isotonic: bool = option(
        False,
        "The best never-falling curve through the outcomes. It needs no bins.",
        label="Isotonic curve",
    )
    apart: bool | None = option(None, "Until these three are set, the data decides.")
    logit_score: bool | None = option(None, "")
    logit_confidence: bool | None = option(None, "")
    send: int = option(10, "", label="Send to people", bounds=(0, 100))
