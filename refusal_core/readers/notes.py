"""What the account of a file says about some of its rows."""

from refusal_core.table.wording import agreeing


def note_on(rows: int, predicate: str, noun: str = "row") -> list[str]:
    """No note if there are no such rows. `predicate` is as `agreeing` takes it."""
    return [agreeing(int(rows), noun, predicate)] if rows else []
