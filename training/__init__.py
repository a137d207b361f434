"""Trains the weights of the sift extractor: `python -m training --help`."""
