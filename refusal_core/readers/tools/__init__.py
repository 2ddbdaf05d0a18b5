"""Other tools' output, laid out as rows of text."""
