"""One summary for those who decide, and the ways of showing it. Nothing here needs Streamlit."""
