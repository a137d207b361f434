"""Publishes any dataset to the Hugging Face Hub: its files, its record and its card, in one commit."""
