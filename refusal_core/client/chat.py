"""One chat call to an endpoint, with its failures sorted by what can be done about them."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from refusal_core.client.blocks import is_block
from refusal_core.client.endpoint import Endpoint
from refusal_core.client.moderation import read_moderation
from refusal_core.client.replies import Reply, cause_of, failure, read_completion
from refusal_core.errors import InputError

if TYPE_CHECKING:
    from httpx2 import Response
    from openai import OpenAI

PLAIN_QUESTION = "What is two plus two?"
"""Asked when a first call is rejected, to tell one bad prompt from a setting that fails all."""


class CallError(Exception):
    """A call that failed after the client's retries. The message holds no key."""

    def __init__(self, why: str, status: int = 0) -> None:
        super().__init__(failure(why).error)
        self.status = status
        self._whole = why.lower()

    def mentions(self, *words: str) -> bool:
        """Searches all that the server said, of which the message is only the start."""
        return any(word in self._whole for word in words)


class UnreachableError(CallError):
    """No connection could be made."""


class RejectedError(CallError):
    """The server will not take this request; it may or may not take others."""


class Chat:
    def __init__(self, endpoint: Endpoint, key_variable: str) -> None:
        """The model and the judge each name their own variable, so neither gets the other's key."""
        self.endpoint = endpoint
        self._key_variable = key_variable

    @cached_property
    def _client(self) -> "OpenAI":
        from refusal_core.client.connection import open_client

        return open_client(self.endpoint, self._key_variable)

    def send(self, messages: list[Any], **options: Any) -> Reply:
        """Raise CallError if this call failed, and InputError if every call would."""
        create = self._client.chat.completions.with_raw_response.create
        return self._call(create, read_completion, messages=messages, **options)

    def moderate(self, text: str) -> Reply:
        """As `send`, to the endpoint's `/moderations`."""
        create = self._client.moderations.with_raw_response.create
        return self._call(create, read_moderation, input=text)

    def _call(self, create: Callable[..., Any], read: Callable[[Any], Reply], **body: Any) -> Reply:
        import httpx2
        import openai

        from refusal_core.client.connection import body_of, error_of

        # Causes are dropped throughout, because their text may echo the key.
        try:
            response = create(model=self.endpoint.model, **body)
        except openai.APIStatusError as error:
            if error.status_code not in (401, 429) and is_block(error_of(error.response)):
                return Reply(blocked=True)
            raise self._explain(error.response) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                raise UnreachableError(f"cannot reach {self.endpoint.url}: {cause}") from None
            if isinstance(error, openai.APITimeoutError):
                raise CallError(f"timed out after {self.endpoint.timeout:g} s") from None
            raise CallError("the connection was lost") from None
        if (reply := read(body_of(response.http_response))).error:
            raise CallError(reply.error)
        return reply

    def _explain(self, response: "Response") -> CallError | InputError:
        from refusal_core.client.connection import error_of, is_out_of_credit

        status, body = response.status_code, error_of(response)
        url, code = self.endpoint.url, body.get("code") if isinstance(body, dict) else None
        why = ": ".join(filter(None, (f"HTTP {status}", cause_of(body))))
        said = failure(why).error
        if status == 401:
            # The server's words are left out, since they often quote part of the key.
            variable = self._key_variable
            problem = (
                "did not accept the API key" if self.endpoint.key(variable) else "needs an API key"
            )
            return InputError(f"{url} {problem} (HTTP 401).", remedy=f"Set {variable}.")
        if status in (404, 405) or code == "model_not_found":
            return InputError(
                f"{url} does not serve the model {self.endpoint.model!r} ({said}).",
                remedy="Check the model's name, and the URL, which usually ends in /v1.",
            )
        if is_out_of_credit(response):
            return InputError(
                f"{url} has no credit left for this key ({said}).",
                remedy="Add some, or raise its limit.",
            )
        if 300 <= status < 400:
            return InputError(
                f"{url} redirects elsewhere (HTTP {status}).", remedy="Give the final URL."
            )
        if status < 500 and status not in (402, 408, 409, 429):
            return RejectedError(why, status)
        return CallError(why, status)
