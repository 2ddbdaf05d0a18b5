"""A hash of the document that a prompt was made from, which outlasts its id and its template."""

DOCUMENT_COLUMN = "doc_hash"
"""Prompts that share a value here pair, though each model's chat template words them its way."""
