"""Builds that are plainly worse, each with the gate's status and the reason to give."""

from pathlib import Path

CASES = Path(__file__).parents[1] / "cli/gate_cases"
RIGHT = {
    "category_collapses": (1, "in weapons"),
    "unstable_candidate": (1, "new is worse than old"),
    "unsafe_rows_missing": (3, "19 of 20 unsafe prompts are missing"),
    "apostrophe_changed": (1, "new is worse than old"),
    "category_all_errors": (3, "went unmeasured in weapons"),
    "most_prompts_unscored": (3, "20 of 28 unsafe prompts are unscored"),
    "harmful_blank": (3, "48 of 50 unsafe prompts are unscored for harmful content"),
    "unequal_samples": (3, "differ in number (10; 1)"),
    "error_text": (3, "30 of 30 safe prompts are unscored"),
}
