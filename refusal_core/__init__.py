"""Refusal Lab."""
