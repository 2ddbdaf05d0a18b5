"""The `refusal-lab` command: flags in, one question, its answer out."""
