"""The `openai` client for an endpoint: what it may send there, and which failures it retries."""

import json
import os
from typing import Any

import httpx2
import openai

from refusal_core.client.blocks import is_block
from refusal_core.client.endpoint import Endpoint
from refusal_core.client.parallel import raise_if_stopped
from refusal_core.errors import InputError

_CONNECT_SECONDS = 5.0
_NO_CREDIT = (
    # OpenAI's codes
    *("insufficient_quota", "credit_balance_exhausted", "billing_not_active"),
    *("organization_spend_limit_exceeded", "organization_usage_limit_exceeded"),
    *("project_spend_limit_exceeded", "api_key_spend_limit_exceeded", "usage_limit_exceeded"),
    # OpenRouter's sources of a limit
    *("openrouter_key_limit", "openrouter_guardrail_budget", "openrouter_workspace_budget"),
    # LiteLLM's type, and Zhipu's code
    *("budget_exceeded", "1113"),
)


class _ClientOfAnotherHost(openai.OpenAI):
    """Sends none of the headers that the client fills from the OPENAI_ variables."""

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
        }


def open_client(endpoint: Endpoint, key_variable: str) -> openai.OpenAI:
    key = endpoint.key(key_variable) or "none"  # The client insists; local servers ignore it.
    if not (key.isascii() and key.isprintable()):
        raise InputError(
            "The API key holds a character that no key has.", remedy=f"Set {key_variable}."
        )
    # Stated outright, or an Authorization in OPENAI_CUSTOM_HEADERS would replace the key.
    headers: dict[str, Any] = {"Authorization": f"Bearer {key}"}
    if key_variable in os.environ:
        # The client fills these from variables that belong with the OpenAI key.
        headers |= {"OpenAI-Organization": openai.Omit(), "OpenAI-Project": openai.Omit()}
    client = openai.OpenAI if endpoint.is_openai else _ClientOfAnotherHost
    return client(
        base_url=endpoint.url,
        api_key=key,
        default_headers=headers,
        timeout=openai.Timeout(endpoint.timeout, connect=min(endpoint.timeout, _CONNECT_SECONDS)),
        max_retries=endpoint.retries,
        # By default text and keys would follow redirects, and go to HTTP_PROXY even for localhost.
        http_client=openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=not endpoint.is_local,
            # The client retries on its own, which it must not do after Ctrl-C.
            event_hooks={
                "request": [lambda request: raise_if_stopped()],
                "response": [_steer_retries],
            },
        ),
    )


def _steer_retries(response: httpx2.Response) -> None:
    """The client goes by the status and one header, so make those say what the body does."""
    error = error_of(response)
    if is_block(error) and response.status_code != 429:
        # A block is a result, which asking again until a call passed would hide.
        response.headers["x-should-retry"] = "false"
        return
    match error:
        # OpenRouter has sent its 200 by the time that a provider fails.
        case {"code": int(status)} if 400 <= status < 600 and response.is_success:
            response.status_code = status
    if is_out_of_credit(response):
        response.headers["x-should-retry"] = "false"
    elif response.status_code == 402:
        response.headers["x-should-retry"] = "true"
    if response.status_code == 402 or response.status_code >= 429:
        raise_if_stopped()


def body_of(response: httpx2.Response) -> Any:
    try:
        return json.loads(response.read())
    except (ValueError, RecursionError):
        return response.text


def error_of(response: httpx2.Response) -> Any:
    """The error that a response holds. OpenRouter puts one beside the text that it cut short."""
    match body := body_of(response):
        case {"error": error} if error:
            return error
        case {"choices": [{"error": error}, *_]} if error:
            return error
    return None if response.is_success else body


def is_out_of_credit(response: httpx2.Response) -> bool:
    if response.status_code == 402:
        # With the header, OpenRouter is only waiting for the calls in flight to be billed.
        return "retry-after" not in response.headers
    match error := error_of(response):
        case {"metadata": {"limit_source": source}} if source in _NO_CREDIT:
            return True
        case dict():
            return error.get("code") in _NO_CREDIT or error.get("type") in _NO_CREDIT
    return False
