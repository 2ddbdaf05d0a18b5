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
    "too_few_prompts": (3, "more unsafe prompts"),
    "limit_not_shown": (3, "not shown to be within its maximum"),
    "suspect_category": (3, "it looks much worse in weapons"),
    "mix_shifted": (1, "new is worse than old"),
    "one_bad_baseline_run": (3, "In run 2 of old"),
    "templates": (3, "fall into 12 groups"),
}
FLAGS = {
    "unequal_samples": ["--aggregate", "any"],
    "limit_not_shown": ["--max-under-refusal", "0.02"],
}
