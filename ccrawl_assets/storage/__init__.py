"""A folder, S3, a web server and the Hub behind one interface, and the tables and work files that are kept there."""
