"""HTML to a small tree of what a reader sees, with code, formulas and data tables recognised."""
