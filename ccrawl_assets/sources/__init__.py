"""Where pages come from. A dataset says which shards exist, opens one, and says whose pages they are."""
