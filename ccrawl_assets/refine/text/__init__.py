"""The compiled loops over a document. `scan` finds its words once, and the others read those."""
