"""Readers turn users' files into the verdict table."""
