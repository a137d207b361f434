"""The one reader of Markdown, and what is built on it: measures, signatures, and leaving out links or addresses."""
