"""Marks the slow tests, which `make test-quick` leaves out, and keeps tests apart."""

from pathlib import Path

import pytest

from refusal_core.dashboard import launch

_SLOW = (
    # Chromium, and Streamlit's stand-in for a browser.
    *("browser", "pages"),
    # The wheel, a fit of the offline model, and whole reports.
    *("test_packaging.py", "labellers/test_offline_training.py", "cli/test_report.py", "reporting"),
    # Chains of commands, and whole files written and read back.
    *("cli/test_run_to_gate.py", "cli/test_study.py", "test_notebook.py"),
    *("test_one_answer.py", "render/test_documents.py"),
    *("table/test_export.py", "readers/test_properties.py"),
    # Simulated builds, and simulated people.
    *("samples/test_sample_data.py", "samples/test_simulated.py", "study/test_corrected_rates.py"),
)


@pytest.fixture(autouse=True, scope="module")
def _nothing_launched():
    """A launch lasts as long as its process, and would give one file's tests another's settings."""
    launch._given = None


def pytest_collection_modifyitems(items):
    slow = [Path(__file__).parent / name for name in _SLOW]
    for item in items:
        simulates = "simulations" in item.path.name or item.get_closest_marker("hypothesis")
        if simulates or any(map(item.path.is_relative_to, slow)):
            item.add_marker(pytest.mark.slow)
