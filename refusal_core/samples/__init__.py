"""The simulated data, and the sweep of the mock policies."""
