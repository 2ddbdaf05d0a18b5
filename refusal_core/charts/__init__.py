"""Altair charts of results. They take aggregates, never rows, and import no Streamlit."""
