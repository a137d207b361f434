"""A small crawl of pages written for this project."""
