"""`refusal-lab history`."""

from refusal_core.answers.history import History
from refusal_core.cli.question import question

command = question("history", History, "When a rate changed, over a series of builds.")
