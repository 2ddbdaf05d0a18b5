"""Sentences and tables that several answers have."""
