"""One module or folder for each question that users ask. Every surface only shows these."""
