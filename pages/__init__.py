"""The dashboard: everything that is Streamlit."""
