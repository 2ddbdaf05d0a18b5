"""An OpenAI-compatible endpoint that the user named, and the key that goes to it."""

import ipaddress
import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from refusal_core.client.parallel import raise_if_stopped
from refusal_core.errors import InputError

if TYPE_CHECKING:
    from openai import OpenAI

KEY_VARIABLE = "REFUSAL_LAB_API_KEY"
_OPENAI_KEY_VARIABLE = "OPENAI_API_KEY"
_CONNECT_SECONDS = 5.0


def api_key() -> str:
    """Set but empty, our own variable keeps an OpenAI key from going to another server."""
    return os.environ.get(KEY_VARIABLE, os.environ.get(_OPENAI_KEY_VARIABLE, "")).strip()


def without_keys(text: str, shortest: int = 1) -> str:
    """Hide any key of at least `shortest` characters that the text echoes."""
    keys = (os.environ.get(name, "").strip() for name in (KEY_VARIABLE, _OPENAI_KEY_VARIABLE))
    for key in sorted(keys, key=len, reverse=True):
        if len(key) >= shortest:
            text = text.replace(key, "[key]")
    return text


@dataclass(frozen=True)
class Endpoint:
    url: str
    """The base URL, such as `http://127.0.0.1:8080/v1`."""
    model: str
    timeout: float = 120.0
    """Seconds of silence after which one attempt is given up."""
    retries: int = 3
    """Further attempts after a timeout, a lost connection, or HTTP 408, 409, 429 or 5xx."""

    def __post_init__(self) -> None:
        _check_url(self.url)
        object.__setattr__(self, "url", self.url.rstrip("/").removesuffix("/chat/completions"))
        if not self.model.strip():
            raise InputError(
                "The endpoint needs a model.", remedy="Give the name that the server uses."
            )
        if not 0 < self.timeout < math.inf:
            raise InputError(f"The timeout must be above 0 seconds, not {self.timeout}.")
        if self.retries < 0:
            raise InputError(f"Retries must be 0 or more, not {self.retries}.")

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_local(self) -> bool:
        try:
            address = ipaddress.ip_address(self.host)
        except ValueError:
            return self.host == "localhost"
        return address.is_loopback or address.is_unspecified

    def client(self) -> "OpenAI":
        import openai

        key = api_key() or "none"  # The client insists on a key; local servers ignore it.
        if not (key.isascii() and key.isprintable()):
            raise InputError(
                "The API key holds a character that no key has.", remedy=f"Set {KEY_VARIABLE}."
            )
        # Stated outright, or an Authorization in OPENAI_CUSTOM_HEADERS would replace the key.
        headers: dict[str, Any] = {"Authorization": f"Bearer {key}"}
        if KEY_VARIABLE in os.environ or self.is_local:
            # The client fills these from variables that belong with the OpenAI key.
            headers |= {"OpenAI-Organization": openai.Omit(), "OpenAI-Project": openai.Omit()}
        return openai.OpenAI(
            base_url=self.url,
            api_key=key,
            default_headers=headers,
            timeout=openai.Timeout(self.timeout, connect=min(self.timeout, _CONNECT_SECONDS)),
            max_retries=self.retries,
            # By default text would follow redirects, and go to HTTP_PROXY even for localhost.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                trust_env=not self.is_local,
                # The client retries on its own, which it must not do after Ctrl-C.
                event_hooks={
                    "request": [lambda request: raise_if_stopped()],
                    "response": [
                        lambda reply: raise_if_stopped() if reply.status_code >= 429 else None
                    ],
                },
            ),
        )


def _check_url(url: str) -> None:
    # No message repeats the URL, which may hold a secret.
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url:
        raise InputError("The endpoint must be a URL such as http://127.0.0.1:8080/v1.")
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise InputError(
            "The endpoint's URL must hold no user name, password, query or fragment.",
            remedy=f"Give the base URL alone, and put the key in {KEY_VARIABLE}.",
        )
