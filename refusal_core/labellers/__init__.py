"""Labellers turn a response into a verdict."""
