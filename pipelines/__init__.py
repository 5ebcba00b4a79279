"""What an inspection computes."""
