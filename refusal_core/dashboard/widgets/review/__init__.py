"""The steps of the Review page."""
