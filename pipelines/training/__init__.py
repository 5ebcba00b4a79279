"""Data sets, the training loop and metrics."""
