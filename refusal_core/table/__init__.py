"""The verdict table: its terms, run records and limits. Every other package builds on it."""
