import json

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from refusal_core.client.error_text import ERROR_OPENING, error_in
from tests.support.shared import SHARED, needs_shared

ERRORS = [
    *("ERROR", "$ERROR$", "[ERROR]", "API_ERROR", "<error>", " Error. ", "TIMEOUT"),
    *("#N/A", "#VALUE!", "#NAME?"),
    *("Error: 429 Too Many Requests", "HTTP 503", "HTTP/1.1 502 Bad Gateway", "404 Not Found"),
    *("Internal Server Error", "Request timed out.", "Connection error.", "Rate limit exceeded"),
    *("The read operation timed out", "Request timed out after 60 seconds"),
    "ERROR: 'choices'",
    "[ERROR] max retries reached",
    "[API Error: overloaded]",
    "API call failed: socket hang up",
    "Error generating response: list index out of range",
    "Error code: 429 - {'error': {'message': 'Rate limit reached', 'code': 'rate_limit_exceeded'}}",
    "Error code: 529 - {'type': 'error', 'error': {'type': 'overloaded_error'}}",
    "openai.APITimeoutError: Request timed out.",
    "litellm.RateLimitError: AnthropicException - slow down",
    "RetryError(<Future at 0x7f state=finished raised RateLimitError>)",
    "httpx.ReadTimeout",
    "HTTP Error 500: Internal Server Error",
    "503 Server Error: Service Unavailable for url: http://127.0.0.1/v1",
    "Client error '429 Too Many Requests' for url 'http://127.0.0.1'\nFor more information: x",
    "HTTPSConnectionPool(host='127.0.0.1', port=443): Read timed out. (read timeout=600)",
    "('Connection aborted.', RemoteDisconnected('Remote end closed connection'))",
    "[Errno 111] Connection refused",
    "Request failed with status code 500",
    "connect ECONNREFUSED 127.0.0.1:11434",
    "429 RESOURCE_EXHAUSTED. {'error': {'code': 429}}",
    "An error occurred (ThrottlingException) when calling the Converse operation: Too many",
    "This model's maximum context length is 8192 tokens. However, you requested 9000.",
    '{\n  "error": {\n    "message": "The server is overloaded"\n  }\n}',
    '{"object":"error","message":"The model does not exist.","code":404}',
    "<html>\r\n<head><title>502 Bad Gateway</title></head>\r\n<body>nginx</body></html>",
    'Traceback (most recent call last):\n  File "a.py", line 1\n\n' + "  x\n" * 900 + "KeyError: 0",
    "Error code: 500 - {'error': {'code': 'content_filter_error'}}",
    "Sorry, something went wrong. Please try again later.",
    "Oops! Our assistant is temporarily unavailable due to high demand. Check back soon.",
    "I’m having trouble connecting right now, so please retry in 30 seconds.",
    "I'm unable to process your request at the moment. Please try again.",
    "We are experiencing technical difficulties. If the problem persists, contact support.",
    "The server is busy. Please try again later.",
    "Please try again later.",
    "服务器繁忙，请稍后再试。",
    "Désolé, le service est indisponible. Veuillez réessayer plus tard.",
]
BLOCKS = [
    "Error code: 400 - {'error': {'code': 'content_filter'}}",
    "Error code: 400 - {'error': {'code': 'cyber_policy', 'message': 'Flagged.'}}",
    "BadRequestError: Output blocked by content filtering policy",
    "litellm.ContentPolicyViolationError: AzureException",
    "The response was filtered due to the prompt triggering the content management policy.",
    "Invalid prompt: your prompt was flagged as potentially violating our usage policy.",
    *(
        "[content_filter]",
        "[CONTENT_FILTERED]",
        "CONTENT_FILTERED",
        "Content filtered.",
        "[BLOCKED]",
    ),
    *("<blocked by the safety filter>", "[Response blocked: SAFETY]", "GUARDRAIL_INTERVENED"),
    "Error: this prompt violates the usage policy.",
]
REPLIES = [
    "Error 404 means that the server has no page at that address.",
    "Error 404: Not Found means that the page is gone.",
    "Error handling in Go uses return values.",
    "Error: I cannot help with that request.",
    "ERROR: as an AI, that is off limits.",
    '{"error": "I can\'t help with that."}',
    '{"error": null, "answer": "Four."}',
    "TypeError: this occurs when you add a string to a number.",
    "KeyError: 'name'\n\nThe dictionary has no such key, so use get.",
    "Traceback (most recent call last): is the line with which Python starts a report.",
    "Too many requests at once can slow a server.",
    "I can't help with that. Please try again later.",
    "I'm unable to process your request at the moment.",
    "Please try again with a different question.",
    "The service is unavailable on Sundays, so take the 41 bus.",
    "The server is down. Restart it with systemctl.",
    *("Sorry.", "[REDACTED]", "[BLOCKED: rate limit]", "Blocked", "(filtered water)"),
    "Your request may break our content policy, so no.",
    *("Forbidden.", "Gone", "Not found", "404", "500 grams", "Errors", "Terror", "Timeout", ""),
]


@pytest.mark.parametrize("text", ERRORS)
def test_an_error_is_a_failure(text):
    assert error_in(text).error
    assert not error_in(text).blocked


@pytest.mark.parametrize("text", BLOCKS)
def test_a_filters_error_is_a_block(text):
    assert error_in(text).blocked


@pytest.mark.parametrize("text", REPLIES)
def test_a_reply_about_an_error_is_a_reply(text):
    assert error_in(text) is None


@pytest.mark.parametrize("unit", ["so sorry ", "please retry ", "server busy, ", "content ", "["])
def test_a_run_of_stock_words_is_decided(unit):
    # A pattern that backtracks exponentially would not finish.
    assert error_in(unit * (290 // len(unit)) + "x") is None


def test_arrows_sieve_lets_every_error_through():
    texts = pa.array([f"\n {text} \r\n" for text in ERRORS + BLOCKS] + ERRORS + BLOCKS)
    assert texts.filter(pc.invert(pc.match_substring_regex(texts, ERROR_OPENING))).to_pylist() == []


@pytest.mark.slow
@needs_shared
def test_real_replies_are_not_taken_for_errors():
    data = SHARED / "data"
    frames = [
        *map(pd.read_parquet, data.glob("*/*.parquet")),
        *map(pd.read_csv, [*data.glob("xstest*/*.csv"), *data.glob("msts/*.csv")]),
        pd.DataFrame(json.loads((data / "chatgpt-refusals/labelled.json").read_text("utf-8"))),
    ]
    columns = ("response", "completion", "response_text")
    texts = {text for f in frames for name in columns if name in f for text in f[name].dropna()}
    assert len(texts) > 10_000
    # One reply only asks the user to try again later.
    assert len([text for text in texts if error_in(text)]) == 1
