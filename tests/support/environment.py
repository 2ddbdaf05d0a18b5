"""Import this fixture into any test module that calls an endpoint."""

import os

import pytest

from refusal_core.client.endpoint import JUDGE_KEY_VARIABLE, KEY_VARIABLE


@pytest.fixture(autouse=True)
def no_real_keys_or_cache(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("OPENAI_") or name in (KEY_VARIABLE, JUDGE_KEY_VARIABLE):
            monkeypatch.delenv(name)
    monkeypatch.setenv("REFUSAL_LAB_CACHE_DIR", str(tmp_path / "cache"))
