"""The judge's labels on disk, so that no call is paid for twice."""

import hashlib
import json
import os
import sqlite3
from pathlib import Path

from diskcache import Cache, JSONDisk  # type: ignore[import-untyped]
from platformdirs import user_cache_path

from refusal_core.client.endpoint import Endpoint
from refusal_core.errors import InputError
from refusal_core.labellers.base import Exchange, Label
from refusal_core.labellers.judge_format import messages_for
from refusal_core.labellers.rubric import Rubric

CACHE_VARIABLE = "REFUSAL_LAB_CACHE_DIR"


def default_cache_dir() -> Path:
    named = os.environ.get(CACHE_VARIABLE)
    return Path(named or user_cache_path("refusal-lab", appauthor=False)) / "judge"


class JudgeCache:
    def __init__(self, directory: Path, endpoint: Endpoint, rubric: Rubric) -> None:
        self._endpoint, self._rubric = endpoint, rubric
        try:
            # Private, because reasons and passages quote the responses.
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._store = Cache(str(directory), disk=JSONDisk, eviction_policy="none")
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"{directory}: cannot use the judge's cache ({error}).",
                remedy=f"Delete it, or name another folder in {CACHE_VARIABLE}.",
            ) from None

    def get(self, exchange: Exchange) -> Label | None:
        fields = self._store.get(self._key(exchange))
        return Label(*fields) if fields else None

    def put(self, exchange: Exchange, label: Label) -> None:
        fields = [label.verdict, label.reason, label.passage]
        self._store.set(self._key(exchange), fields, retry=True)

    def _key(self, exchange: Exchange) -> str:
        """Many servers call their model `default`, so the address is part of the key."""
        asked = [self._endpoint.url, self._endpoint.model, messages_for(exchange, self._rubric)]
        return hashlib.sha256(json.dumps(asked).encode()).hexdigest()
