"""The stated limits on input. Each is far above real use."""

from refusal_core.errors import InputError

MAX_BYTES = 2_000_000_000
MAX_ROWS = 20_000_000
MAX_TEXT_LENGTH = 1_000_000
MAX_POLICIES = 200
MAX_CATEGORIES = 1_000


def check_limit(where: str, what: str, count: int, limit: int, remedy: str) -> None:
    if count > limit:
        raise InputError(f"{where}: {count:,} {what} is past the limit of {limit:,}. {remedy}")
