from concurrent.futures import ThreadPoolExecutor

import pytest

from refusal_core.dashboard import handover
from refusal_core.dashboard.handover import Handover


def test_a_download_gets_the_run_of_its_own_click_whichever_comes_first(monkeypatch):
    report = Handover()
    report.click()
    report.offer("Do NOT ship")
    assert report.take() == "Do NOT ship"
    with ThreadPoolExecutor() as threads:
        download = threads.submit(report.take)
        report.offer("A run that began before the click")
        report.click()
        report.offer("Ship it")
        assert download.result() == "Ship it"
    monkeypatch.setattr(handover, "_SECONDS_TO_WAIT", 0)
    with pytest.raises(TimeoutError):
        report.take()
