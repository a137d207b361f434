"""`locate`: finds captures in a crawl's columnar index, and writes a list for `--locations`."""
