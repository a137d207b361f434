"""RWDE releases: reading, verifying and writing them."""
