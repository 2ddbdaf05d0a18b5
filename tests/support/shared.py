"""Locate the public data kept beside the checkout, which is never committed."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"

needs_shared = pytest.mark.skipif(
    not (SHARED / "data").is_dir(), reason="the public data in ../shared/data is absent"
)
