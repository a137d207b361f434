"""One file for each step. `recipes.py` puts them in order."""
