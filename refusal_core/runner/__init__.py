"""Prompt sets, the policies that answer them, and the code that runs one on the other."""
