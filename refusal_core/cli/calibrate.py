"""`refusal-lab calibrate`."""

from refusal_core.answers.calibrate import Repairs
from refusal_core.cli.question import question

command = question("calibrate", Repairs, "Repair each policy's confidence, or each guard's score.")
