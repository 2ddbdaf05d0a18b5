"""Whether a candidate really differs from a baseline."""
