"""The Streamlit dashboard. It reads the store and queues jobs; it computes nothing about a tunnel."""
