"""`refusal-lab explain`."""

from refusal_core.answers.explain import Explanation
from refusal_core.cli.question import question

command = question(
    "explain", Explanation, "Phrases that go with failure, and prompts that most fail."
)
