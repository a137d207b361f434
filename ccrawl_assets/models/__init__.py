"""Users' classifiers and language identifiers: finding their files, and running them."""
