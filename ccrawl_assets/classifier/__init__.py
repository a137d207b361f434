"""`classifier train`: a fastText model from good examples and other pages."""
