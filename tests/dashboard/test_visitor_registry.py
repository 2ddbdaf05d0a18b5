from refusal_core.dashboard import visitor_registry as registry
from refusal_core.dashboard.launch import Launch
from refusal_core.dashboard.visitor_registry import HOURS_KEPT, VisitorRegistry
from refusal_core.readers.source import Source

LAUNCH = Launch()


def filled(kept, key, size=10):
    (visitor := kept.of(key, LAUNCH)).add([Source("a.csv", b"x" * size)])
    return visitor


def test_a_visit_is_its_keys_alone_until_its_time_is_up():
    now = [0.0]
    kept = VisitorRegistry(lambda: now[0])
    mine = filled(kept, "mine")
    assert kept.of("yours", LAUNCH).workspace.uploads == ()
    for _ in range(2):
        now[0] += HOURS_KEPT * 3600 - 1
        assert kept.of("mine", LAUNCH) is mine
    now[0] += HOURS_KEPT * 3600 + 1
    assert kept.of("mine", LAUNCH).workspace.uploads == ()


def test_the_longest_idle_makes_room(monkeypatch):
    monkeypatch.setattr(registry, "MOST_BYTES_IN_ALL", 25)
    kept = VisitorRegistry()
    first, second = filled(kept, "first"), filled(kept, "second")
    kept.of("first", LAUNCH)
    filled(kept, "third")
    kept.sweep()
    assert (kept.of("first", LAUNCH) is first, kept.of("second", LAUNCH) is second) == (True, False)


def test_visitors_with_nothing_open_push_out_nobodys_work(monkeypatch):
    monkeypatch.setattr(registry, "MOST_VISITORS", 3)
    kept = VisitorRegistry()
    mine, idle = filled(kept, "mine"), kept.of("idle", LAUNCH)
    for number in range(5):
        kept.of(str(number), LAUNCH)
    assert (kept.of("mine", LAUNCH) is mine, kept.of("idle", LAUNCH) is idle) == (True, False)
