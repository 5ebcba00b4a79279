"""Fine-tuning and scoring the model that writes scene reports."""
