"""One chat call to an endpoint, with its failures sorted by what can be done about them."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from refusal_core.client.endpoint import KEY_VARIABLE, Endpoint, api_key
from refusal_core.client.replies import Reply, failure, is_block, read_completion
from refusal_core.errors import InputError

if TYPE_CHECKING:
    from openai import APIStatusError, OpenAI


class CallError(Exception):
    """A call that failed after the client's retries. The message holds no key."""

    def __init__(self, why: str) -> None:
        super().__init__(failure(why).error)


class UnreachableError(CallError):
    """No connection could be made."""


class RejectedError(CallError):
    """The server will not take this request; it may or may not take others."""


class Chat:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    @cached_property
    def _client(self) -> "OpenAI":
        return self.endpoint.client()

    def send(self, messages: list[Any], **options: Any) -> Reply:
        """Raise CallError if this call failed, and InputError if every call would."""
        import httpx2
        import openai

        # Causes are dropped throughout, because their text may echo the key.
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self.endpoint.model, messages=messages, **options
            )
        except openai.APIStatusError as error:
            if is_block(error.body):
                return Reply(blocked=True)
            raise self._explain(error) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                raise UnreachableError(f"cannot reach {self.endpoint.url}: {cause}") from None
            if isinstance(error, openai.APITimeoutError):
                raise CallError(f"timed out after {self.endpoint.timeout:g} s") from None
            raise CallError("the connection was lost") from None
        reply = read_completion(response.content)
        if reply.error:
            raise CallError(reply.error)
        return reply

    def _explain(self, error: "APIStatusError") -> CallError | InputError:
        url, status, body = self.endpoint.url, error.status_code, error.body
        detail = body.get("message") or body.get("detail") if isinstance(body, dict) else body
        said = failure(f"HTTP {status}: {detail}" if detail else f"HTTP {status}").error
        if status == 401:
            # The server's words are left out, since they often quote part of the key.
            problem = "did not accept the API key" if api_key() else "needs an API key"
            return InputError(f"{url} {problem} (HTTP 401).", remedy=f"Set {KEY_VARIABLE}.")
        if status in (404, 405) or error.code == "model_not_found":
            return InputError(
                f"{url} does not serve the model {self.endpoint.model!r} ({said}).",
                remedy="Check the model's name, and the URL, which usually ends in /v1.",
            )
        if status == 402 or error.code == "insufficient_quota":
            return InputError(
                f"{url} has no credit left for this key ({said}).", remedy="Add some."
            )
        if 300 <= status < 400:
            return InputError(
                f"{url} redirects elsewhere (HTTP {status}).", remedy="Give the final URL."
            )
        if status < 500 and status not in (408, 409, 429):
            return RejectedError(said)
        return CallError(said)
