"""Training for the model behind `junk_score`."""
