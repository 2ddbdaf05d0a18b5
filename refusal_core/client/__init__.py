"""The chat endpoint that a user names, and what its replies mean."""
