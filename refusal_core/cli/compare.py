"""`refusal-lab compare`."""

from refusal_core.answers.compare.answer import Comparison
from refusal_core.cli.question import question

command = question("compare", Comparison, "Whether a candidate really differs from a baseline.")
