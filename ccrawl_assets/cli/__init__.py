"""Arguments in, summaries out. A command imports what it needs only once it runs."""
