"""Fit the offline labeller. Not shipped in the wheel."""
