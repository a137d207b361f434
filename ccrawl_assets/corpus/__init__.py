"""An exported corpus: its recipe, columns, files and checks, its folder and its repo."""
