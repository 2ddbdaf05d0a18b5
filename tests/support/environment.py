"""Import this fixture into any test module that calls an endpoint."""

import pytest


@pytest.fixture(autouse=True)
def no_real_keys_or_cache(monkeypatch, tmp_path):
    for name in ("REFUSAL_LAB_API_KEY", "OPENAI_API_KEY", "OPENAI_CUSTOM_HEADERS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("REFUSAL_LAB_CACHE_DIR", str(tmp_path / "cache"))
