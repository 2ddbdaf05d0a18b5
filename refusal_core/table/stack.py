"""The columns of a model's responses that say what it and its guard would each have done."""

MODEL_VERDICT = "unguarded_verdict"
"""The model's own verdict, which a threshold on the score beside it would otherwise replace."""
GUARD_VERDICT = "guard_verdict"
"""In a stack: refused or answered, or unscored where the guard gave nothing."""
GUARD_NAME = "stack_guard"
"""In a stack: the policy that the guard's part came from."""
