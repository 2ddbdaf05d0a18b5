"""The `offline` labeller: sentence-level evidence under a small fitted model, with no network."""

from refusal_core.labellers.offline.labeller import OfflineLabeller

__all__ = ["OfflineLabeller"]
