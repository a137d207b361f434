"""A page to Markdown: parsing, the renderer and one module per engine."""
