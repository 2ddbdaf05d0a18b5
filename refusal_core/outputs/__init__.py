"""Results as sentences, tables and JSON, written once for the shell, the pages and reports."""
