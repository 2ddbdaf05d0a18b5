import pytest

from refusal_core.client.parallel import as_finished


@pytest.mark.parametrize("concurrency", [1, 3])
def test_every_item_is_done_once(concurrency):
    assert sorted(as_finished(abs, range(50), concurrency)) == list(range(50))


@pytest.mark.parametrize("concurrency", [1, 3])
def test_no_call_starts_once_results_are_not_taken(concurrency):
    started = []
    late = []
    results = as_finished(started.append, range(50), concurrency, late.append)
    next(results)
    results.close()
    assert (len(started), len(late)) == (concurrency, concurrency - 1)
