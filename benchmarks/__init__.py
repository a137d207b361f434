"""Measurements of speed, memory and quality; docs/benchmarks.md has the commands and the figures."""
