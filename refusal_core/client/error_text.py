"""Recognise a reply that is only an error, which a harness saved where the reply should be."""

import re
from http import HTTPStatus

from refusal_core.client.replies import Reply, failure

_LONGEST = 2_000
_STATUS = "[45][0-9]{2}"
_PHRASES = "|".join(re.escape(status.phrase) for status in HTTPStatus if status >= 400)
_FAULT = (
    rf"(?:{_PHRASES}|(?:the )?(?:request|read|operation|connection)? ?(?:timed? ?out)"
    r"|connection (?:error|refused|reset|aborted)|rate limit (?:exceeded|reached))"
)
# Each is a whole reply. A sentence that merely begins "Error 404 means" fits none of them.
_ERROR = re.compile(
    "|".join(
        (
            r"\W*(?:api[ _])?error\W*",
            r"#(?:N/A|VALUE!|REF!|NAME\?|NUM!|DIV/0!|NULL!|ERROR!)",
            rf"\W*(?:api |http )?error(?: code)?\W* ?(?:{_STATUS})?\s?[:\]-] .*",
            rf"(?:(?:http|error|status)[ :/.0-9]*?)*(?:{_STATUS}\W*)?{_FAULT}\W*",
            rf"(?:http|error)(?: error| code)?\W+{_STATUS}\W*",
            rf"{_STATUS} (?:client|server) error: .*",
            r"(?:\w+\.)*(?-i:[A-Z]\w*(?:Error|Exception|Timeout))(?::.*|\(.*\))?",
            r"""\{\s*["']error["']\s*:.*\}""",
        )
    ),
    re.IGNORECASE,
)
_FILTER = re.compile(r"content[ _](filter|policy|management)|ResponsibleAIPolicy", re.IGNORECASE)


def error_in(text: str) -> Reply | None:
    """The failure or block that this text reports, or None if it is a reply."""
    text = text.strip()
    if len(text) > _LONGEST or not _ERROR.fullmatch(text):
        return None
    return Reply(blocked=True) if _FILTER.search(text) else failure(text)
