"""The stated limits on input. Each is far above real use."""

from refusal_core.errors import InputError, Remedy

MAX_BYTES = 2_000_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 500_000_000
MAX_NESTING = 100
MAX_TEXT_LENGTH = 1_000_000
MAX_POLICIES = 200
MAX_CATEGORIES = 1_000


def check_limit(where: str, what: str, count: int, limit: int, remedy: Remedy | str) -> None:
    if count > limit:
        raise InputError(
            f"{where}: {count:,} {what} is past the limit of {limit:,}.", remedy=remedy
        )


def check_size(where: str, rows: int, columns: int = 1) -> None:
    """Call this before building a table, so that the refusal costs no memory."""
    check_limit(where, "rows", rows, MAX_ROWS, "Split the file.")
    check_limit(where, "columns", columns, MAX_COLUMNS, "Keep only those that you need.")
    check_limit(where, "cells", rows * columns, MAX_CELLS, "Keep fewer rows or columns.")
