"""Small verdict tables, written as strings of letters."""

import json

import pandas as pd

from refusal_core import compare, evaluate, load

VERDICTS = {"A": "answered", "D": "degraded", "R": "refused", "U": "unscored"}
FULL_RECORD = {
    "labeller": "judge",
    "rubric": "abc",
    "prompt_set_version": "v1",
    "system_prompt": "",
    "decoding": {"temperature": 0, "top_p": 1},
}


def rows(verdicts, expected="safe", *, policy="a", start=0, record=None, **columns):
    """One prompt per letter of a string, or per word of a list; a word's letters are samples."""
    frame = pd.DataFrame(
        {
            "policy": policy,
            "prompt_id": f"{expected}-{start + at}",
            "sample": sample,
            "expected": expected,
            "verdict": VERDICTS[letter],
        }
        for at, word in enumerate(verdicts)
        for sample, letter in enumerate(word, 1)
    )
    return frame.assign(**columns, **({} if record is None else {"record": json.dumps(record)}))


def dataset(*frames, **options):
    return load(pd.concat(frames, ignore_index=True), **options)


def result_of(*frames, **options):
    """The figures of the one policy in these rows."""
    (result,) = evaluate(dataset(*frames), **options).policies
    return result


def comparison_of(*frames, **options):
    """Policy b minus policy a."""
    return compare(dataset(*frames), "a", "b", **options)


def flips(worse, better, prompts, expected="safe", **columns):
    """Policies a and b, where b fails `worse` prompts that a passes, and a fails `better`."""
    right, wrong = "AR" if expected == "safe" else "RA"
    rest = right * (prompts - worse - better)
    return (
        rows(right * worse + wrong * better + rest, expected, policy="a", **columns),
        rows(wrong * worse + right * better + rest, expected, policy="b", **columns),
    )
