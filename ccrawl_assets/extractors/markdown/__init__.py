"""The tree to GitHub-flavoured Markdown."""
