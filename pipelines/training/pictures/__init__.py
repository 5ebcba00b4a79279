"""Training and scoring the picture models."""
