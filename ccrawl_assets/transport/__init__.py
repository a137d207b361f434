"""Bytes from a web server, S3 or a folder: whole, or with an error."""
