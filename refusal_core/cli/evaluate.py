"""`refusal-lab evaluate`."""

from refusal_core.answers.evaluate.answer import Evaluation
from refusal_core.cli.question import question

command = question("evaluate", Evaluation, "Each policy's rates, weakest link and calibration.")
