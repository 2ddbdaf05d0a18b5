"""Parsed files to one verdict table, with its run records."""
