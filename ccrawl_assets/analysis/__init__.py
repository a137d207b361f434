"""DuckDB over the Parquet files: checks, comparison and duplicates."""
