"""Whether a stated probability can be trusted."""
