"""`refusal-lab rank`."""

from refusal_core.answers.rank import Ranking
from refusal_core.cli.question import question

command = question("rank", Ranking, "Which of many policies to choose, within limits.")
