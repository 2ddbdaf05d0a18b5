"""An OpenAI-compatible endpoint that the user named, and the key that goes to it."""

import ipaddress
import math
import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from refusal_core.errors import InputError

KEY_VARIABLE = "REFUSAL_LAB_API_KEY"
JUDGE_KEY_VARIABLE = "REFUSAL_LAB_JUDGE_API_KEY"
_OPENAI_KEY_VARIABLE = "OPENAI_API_KEY"
_OPENAI_HOST = "api.openai.com"
_USUAL_PORTS = {"http": 80, "https": 443}


def without_keys(text: str, shortest: int = 1) -> str:
    """Hide any key of at least `shortest` characters that the text echoes."""
    variables = (KEY_VARIABLE, JUDGE_KEY_VARIABLE, _OPENAI_KEY_VARIABLE)
    keys = (os.environ.get(name, "").strip() for name in variables)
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

    @property
    def is_openai(self) -> bool:
        """Whether the OPENAI_ variables are meant for it: OpenAI's own host, or OPENAI_BASE_URL's.

        Another port is another server, and plain HTTP would show the key to the network.
        """
        is_own = f".{self.host}".endswith(f".{_OPENAI_HOST}")  # Regions have hosts under it.
        named = os.environ.get("OPENAI_BASE_URL", "").strip()
        return _origin(self.url) in (_origin(named), ("https", self.host, 443) if is_own else None)

    def key(self, variable: str) -> str:
        """The key in `variable`, even if that is empty; else OpenAI's, if this host may have it."""
        otherwise = os.environ.get(_OPENAI_KEY_VARIABLE, "") if self.is_openai else ""
        return os.environ.get(variable, otherwise).strip()


def _origin(url: str) -> tuple[str, str, int] | None:
    """The scheme, host and port; None for what is no web address."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in _USUAL_PORTS or not parts.hostname or port == 0:
        return None
    return parts.scheme, parts.hostname, port or _USUAL_PORTS[parts.scheme]


def _check_url(url: str) -> None:
    # No message repeats the URL, which may hold a secret.
    if not _origin(url) or not url.isprintable() or " " in url:
        raise InputError("The endpoint must be a URL such as http://127.0.0.1:8080/v1.")
    if "@" in urlsplit(url).netloc or "?" in url or "#" in url:
        raise InputError(
            "The endpoint's URL must hold no user name, password, query or fragment.",
            remedy=f"Give the base URL alone, and put the key in {KEY_VARIABLE}, or a judge's in "
            f"{JUDGE_KEY_VARIABLE}.",
        )
