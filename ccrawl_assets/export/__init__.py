"""From shards to Parquet files. `flow.py` has the whole of it, and the other modules its parts."""
