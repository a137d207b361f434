"""Web archives: their framing, their records and the pages in them."""
