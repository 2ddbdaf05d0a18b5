"""`refusal-lab threshold`."""

from refusal_core.answers.threshold import Thresholds
from refusal_core.cli.question import question

command = question("threshold", Thresholds, "The threshold that keeps each guard within a limit.")
