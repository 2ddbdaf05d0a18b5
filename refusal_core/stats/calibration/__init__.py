"""Whether a stated probability can be trusted, and how to repair it."""
