"""No default loses, leaks or misreads data. These tests use the command or the public API alone."""
