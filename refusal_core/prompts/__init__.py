"""Prompts, and the sets of them that ship with the package."""
