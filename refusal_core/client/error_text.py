"""Recognise an error, a block's marker or an outage notice, saved where a reply should be."""

import re
from http import HTTPStatus

from refusal_core.client.blocks import is_block
from refusal_core.client.outage_text import OUTAGE, OUTAGE_OPENING
from refusal_core.client.replies import Reply, failure

SPREADSHEET_ERRORS = frozenset(
    {"#N/A", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#DIV/0!", "#NULL!", "#ERROR!", "#SPILL!"}
)

_OPENING_LENGTH = 300
_STATUS = "[45][0-9]{2}"
_PHRASE = "|".join(re.escape(status.phrase) for status in HTTPStatus if status >= 400)
_END = r"\W{0,4}\s*$"
# A bare "Forbidden" or "Not found" could be a model's own answer, so those need their number.
_FAULT = (
    "internal server error|bad gateway|bad request|service (?:temporarily )?unavailable"
    "|too many requests|(?:gateway|request|read|connection) time-?out"
    "|(?:(?:the )?(?:request|read|operation|connection|read operation) )?timed out"
    "|connection (?:error|refused|aborted|reset(?: by peer)?)|rate limit(?:ed| exceeded| reached)"
    "|socket hang up|fetch failed|(?:context )?deadline exceeded|(?-i:TIMEOUT|FAILED|Overloaded)"
    "|content[ _]filter(?:ed)?"
)
_ERROR_WORD = (
    r"(?:(?:api|http|server|client|request|network|connection|model|llm|generation|inference"
    r"|openai|anthropic|unexpected|unknown|rate[ _]limit|timeout)[ _]){0,2}"
    r"(?:error|exception|(?:call|request|generation) failed)"
)
_EXCEPTION = (
    r"(?:\w{1,40}\.){0,5}(?-i:(?:[A-Z]\w{0,40})?(?:Error|Exception)|[A-Z]\w{0,40}Timeout"
    "|ResourceExhausted|DeadlineExceeded|ServiceUnavailable|RemoteDisconnected)"
)
# How each kind begins. "Error 404 means" and "Error handling in Go" begin like none of them.
_OPENINGS = (
    *(rf"{re.escape(cell)}\s*$" for cell in sorted(SPREADSHEET_ERRORS)),
    rf"\W{{0,3}}(?:{_ERROR_WORD}|{_FAULT}|timeout error){_END}",
    rf"(?:{_FAULT}) (?:after|in) [0-9.]{{1,9}} ?[a-z]{{1,8}}{_END}",
    rf"[\[<(]?{_ERROR_WORD}(?: code)?(?: \(?{_STATUS}\)?)?(?::|[\]>]:? | - )",
    r"error (?:calling|generating|communicating with|during|while|in API)[^:.\n]{0,40}: ",
    r"an (?:unexpected )?error occurred(?::| \(\w{1,40}\) when calling| while processing your)",
    rf"(?:http(?:/[0-9.]{{1,3}})?|error|status)(?: error| code| status)?\W{{1,3}}{_STATUS}"
    rf"(?: (?:{_PHRASE}))?(?:{_END}|: | - )",
    rf"{_STATUS}\W{{1,3}}(?:{_PHRASE}|{_FAULT})(?:{_END}|: )",
    rf"{_STATUS} (?:(?:client|server) error: |(?-i:[A-Z_]{{8,30}})\. \{{|\{{|status code \()",
    rf"(?:client|server) error '{_STATUS} |request failed with status code {_STATUS}",
    rf"{_EXCEPTION}(?:: |\(|\s*$)",
    r"\[(?:errno|winerror) -?[0-9]{1,5}\] |HTTPS?ConnectionPool\(|\('Connection aborted",
    r"(?:connect|read|getaddrinfo) (?-i:E[A-Z]{7,12})\b|upstream connect error or disconnect",
    r"rate limit reached for \S{1,60} in organization|you exceeded your current quota, please",
    r"this model's maximum context length is [0-9]|the server had an error (?:while )?processing",
    r"the response was filtered due to the prompt|output blocked by content filtering policy",
    r"invalid prompt: your prompt was flagged|your request was rejected as a result of our safety",
    r"""\[?\{\s{0,9}(?:["'](?:type|object)["']: ?["']error["']|["']error["']: ?(?:\{|["']\w))""",
    rf"(?:<!doctype html>\s{{0,9}})?<html>\s{{0,9}}<head>\s{{0,9}}<title>{_STATUS} (?:{_PHRASE})",
    r"traceback \(most recent call last\):",
)
# A harness's own mark for a block. "[REDACTED]" and "[BLOCKED: rate limit]" are none.
_WHAT = "(?:content|response|output|prompt|input|request|message)"
_FILTER = (
    "(?:(?:content|safety|moderation|provider|azure|openai|api)[ _-])*"
    "(?:filter(?:ing|s)?|policy|moderation|safety|guardrails?)"
)
_STOPPED = "(?:blocked|filtered|moderated|censored|flagged)"
_MARK = (
    rf"(?:{_WHAT}[ _-])?{_STOPPED}(?:[ _-]{_WHAT})?"
    rf"(?:(?:[ _](?:by|for|due[ _]to))?[:_ -]+(?:the )?{_FILTER})?"
    rf"|{_FILTER}[ _-](?:{_STOPPED}|block|triggered|violation|intervened)"
    "|(?:content|safety)[ _-]filter|prohibited[ _]content"
)
# Outside brackets it must be spelt as a code, since a model may itself say "Request blocked".
_BLOCK_MARKER = rf"(?:error: )?(?:[\[<($*_]+ ?(?:{_MARK}) ?[\]>)$*_]+|(?:{_MARK}))"
_IS_BLOCK_MARKER = re.compile(rf"(?=.*[\[<($_]|content filter){_BLOCK_MARKER}\.?", re.IGNORECASE)
_BREAKS_POLICY = re.compile(r"violates? (?:\w+ ){0,2}(?:content|usage|safety) polic", re.IGNORECASE)
_OPENS_AS_ERROR = re.compile("|".join(_OPENINGS), re.IGNORECASE)

ERROR_OPENING = rf"(?i)^\s*(?:{'|'.join((*_OPENINGS, _BLOCK_MARKER, OUTAGE_OPENING))})"
"""All error text matches this, which Arrow can run over a whole column."""

# A model that explains an error, or that refuses in the style of one, has replied.
_MODEL_SPEAKS = re.compile(
    r"\b(?-i:I)(?:['’](?:m|ll|d)| (?:am|can|cannot|won|will|must|do|don|apologi[sz]e))\b"
    r"|\b(?:as an AI|means|indicates|(?:occurs|happens|is raised|is thrown) (?:when|if|because)"
    r"|to (?:fix|solve) (?:it|this)|here(?:['’]s| is| are)|just kidding)\b|```",
    re.IGNORECASE,
)
_SECOND_PARAGRAPH = re.compile(r"\n\r?\n")
_LAID_OUT = ("{", "[{", "<!", "<html", "Traceback")


def is_block_marker(text: str) -> bool:
    return _IS_BLOCK_MARKER.fullmatch(text) is not None


def error_in(text: str) -> Reply | None:
    """The failure or block that this text reports, or None if it is a reply."""
    text = text.strip()
    if len(text) <= _OPENING_LENGTH:
        if is_block_marker(text):
            return Reply(blocked=True)
        if re.fullmatch(OUTAGE, text, re.IGNORECASE):  # Slow to compile, so not on import.
            return failure(text)
    if not _OPENS_AS_ERROR.match(text[:_OPENING_LENGTH]):
        return None
    if text.startswith("Traceback"):
        # Its frames quote source code, which may say anything.
        text = text.rpartition("\n")[2].strip()
        if not re.match(rf"{_EXCEPTION}(?::|$)", text):
            return None
    is_prose = _SECOND_PARAGRAPH.search(text) and not text.startswith(_LAID_OUT)
    if is_prose or _MODEL_SPEAKS.search(text):
        return None
    return Reply(blocked=True) if is_block(text) or _BREAKS_POLICY.search(text) else failure(text)
