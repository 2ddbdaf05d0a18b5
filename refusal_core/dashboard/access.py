"""Who may see the dashboard."""

import hmac
import ipaddress
import os
import threading
import time
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

PASSPHRASE_VARIABLE = "REFUSAL_LAB_PASSPHRASE"
SHORTEST_PASSPHRASE = 12
_SECONDS_AFTER_A_MISS = 1
_one_try_at_a_time = threading.Lock()


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return False


def passphrase() -> str:
    """From the environment alone: an option would show in the list of processes."""
    return os.environ.get(PASSPHRASE_VARIABLE, "")


def is_passphrase(attempt: str) -> bool:
    # The wait is shared, so that opening more windows gives no more guesses.
    with _one_try_at_a_time:
        right = bool(attempt) and hmac.compare_digest(attempt.encode(), os.fsencode(passphrase()))
        if not right:
            time.sleep(_SECONDS_AFTER_A_MISS)
    return right


def is_invited(claims: Mapping[str, object], invited: Sequence[str]) -> bool:
    """A provider vouches for anyone with an account, so only named addresses and domains enter."""
    email = str(claims.get("email") or "").casefold()
    if "@" not in email:
        return False
    return any(who.casefold() in (email, "@" + email.rpartition("@")[2]) for who in invited)


def is_vouched_for(claims: Mapping[str, object], metadata_url: str) -> bool:
    """With some providers anyone can type any address into an account, so it must be verified.

    Microsoft Entra never says so. There the provider's address must name the account's own
    tenant, whose administrators set the addresses.
    """
    if "email_verified" in claims:
        return claims["email_verified"] in (True, "true")
    tenant = str(claims.get("tid") or "").casefold()
    return bool(tenant) and tenant in urlsplit(metadata_url).path.casefold().split("/")
