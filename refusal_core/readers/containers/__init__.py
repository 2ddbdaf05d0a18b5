"""Bytes to rows of text: one module for each kind of file, recognised by its content."""
