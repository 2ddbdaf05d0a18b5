"""The GitHub Action's script: gate, write the job summary, and exit as the gate did."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from refusal_core.answers.gate import EXIT_STATUS
from refusal_core.render.as_markdown import fenced


def refusal_lab(*words: str) -> subprocess.CompletedProcess[str]:
    # -P keeps the repository under test off the import path.
    command = [sys.executable, "-P", "-m", "refusal_core", *words]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    # A line that starts with "::" would be a command to the runner.
    print("".join(f"| {line}\n" for line in done.stderr.splitlines()), end="")
    return done


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(f"{text}\n")


def main() -> int:
    files = [line.strip() for line in os.environ["GATE_FILES"].splitlines() if line.strip()]
    options = shlex.split(os.environ["GATE_OPTIONS"])
    rules = shlex.split(os.environ["GATE_RULES"])
    baseline = [f"--baseline={name}" for name in [os.environ["GATE_BASELINE"]] if name]
    shared = [*baseline, *options, *rules, "--", *files]
    gated = refusal_lab("gate", "--json", *shared)
    if gated.returncode not in EXIT_STATUS.values() or not gated.stdout:
        append("GITHUB_OUTPUT", "status=error")
        append("GITHUB_STEP_SUMMARY", fenced("The gate could not run", gated.stderr.strip()))
        return 2
    gate = json.loads(gated.stdout)["gate"]
    checks = "\n".join(f"[{check['status']}] {check['reason']}" for check in gate["checks"])
    checks = f"{checks}\n{gate['to_settle']}".strip()
    append("GITHUB_OUTPUT", f"status={gate['status']}")
    append("GITHUB_STEP_SUMMARY", fenced(f"Gate: {gate['status'].upper()}", checks) + "\n")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.md"
        pair = f"--candidate={json.loads(gated.stdout)['candidate']}"
        if refusal_lab("report", f"--out={report}", pair, *shared).returncode == 0:
            append("GITHUB_STEP_SUMMARY", report.read_text("utf-8"))
    return gated.returncode


if __name__ == "__main__":
    sys.exit(main())
