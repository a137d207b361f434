"""Which shards exist, their bytes and their pages."""
