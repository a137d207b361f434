"""Publishing to the Hugging Face Hub: paths, commits, totals and the dataset card."""
