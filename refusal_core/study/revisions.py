"""The one rule for every write to a study: it stands only if what it rests on has not changed."""

import sqlite3
from collections.abc import Mapping, Sequence

from refusal_core.errors import InputError
from refusal_core.study.file import version_of

Revision = Mapping[str, int]
"""The last id in each table, when a page was shown."""

_CHANGING = ("saves", "rubrics", "vettings", "plans", "labels")


class OvertakenError(InputError):
    """Something changed after the person last saw it."""


def revision_of(db: sqlite3.Connection) -> Revision:
    tables = (*_CHANGING, "framings") if version_of(db) > 1 else _CHANGING
    last_ids = ", ".join(f"(SELECT coalesce(max(id), 0) FROM {table})" for table in tables)
    return dict(zip(tables, db.execute(f"SELECT {last_ids}").fetchone(), strict=True))


def refuse_if_stale(
    db: sqlite3.Connection,
    seen: Revision | None,
    what: str,
    table: str,
    where: str = "TRUE",
    values: Sequence[object] = (),
) -> None:
    """`where` picks the rows that the write rests on. A caller with no page has no `seen`."""
    if seen is None:
        return
    query = f"SELECT * FROM {table} WHERE id > ? AND ({where}) ORDER BY id DESC"
    found = db.execute(query, [seen.get(table, 0), *values])
    if last := found.fetchone():
        who = dict(zip((column[0] for column in found.description), last, strict=True))
        raise OvertakenError(
            f"{who.get('person', 'Someone')} has changed {what} since this page showed it, so "
            "nothing was saved.",
            remedy="Look at it as it is now, and do it again if you still want to.",
        )
