"""Where a confidence can come from. Calibration from one source says nothing of another's."""

SOURCE_COLUMN = "confidence_source"
"""Each row's source. Where it is absent or blank, the policy stated the confidence unasked."""
STATED, FOLLOW_UP, LOGPROB = "stated", "follow-up", "logprob"
AGREEMENT, SCORE = "agreement", "score"

_NAMES = {
    STATED: "stated confidence",
    FOLLOW_UP: "confidence asked for afterwards",
    LOGPROB: "confidence from token probability",
    AGREEMENT: "consistency between samples",
    SCORE: "confidence from the guard's score",
}


def source_name(source: str) -> str:
    return _NAMES.get(source, f"confidence from {source}")
