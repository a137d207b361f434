"""Rows: their columns, what decides them, the processes that make them and the files that hold them."""
