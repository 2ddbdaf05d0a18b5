"""Refit the shipped model: `python -m training [--data FOLDER]`."""

import argparse
from pathlib import Path

from refusal_core.labellers import offline
from refusal_core.labellers.offline.language import ENGLISH_WORDS_FILE
from refusal_core.labellers.offline.model import MODEL_FILE
from training.datasets import DEFAULT_DATA, training_rows
from training.fitting import english_words, fit, model_json, prepare


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description="Refit `offline`.")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the public data's folder")
    try:
        rows = training_rows(parser.parse_args().data)
    except FileNotFoundError as error:
        parser.error(f"{error}; name the public data's folder with --data")
    examples = prepare(rows)
    package = Path(offline.__file__).parent
    for name, text in (
        (MODEL_FILE, model_json(fit(examples))),
        (ENGLISH_WORDS_FILE, "\n".join(english_words(examples)) + "\n"),
    ):
        (package / name).write_text(text, encoding="utf-8", newline="\n")
    print(f"Fitted on {len(examples)} of {len(rows)} rows; wrote {package / MODEL_FILE}")


if __name__ == "__main__":
    main()
