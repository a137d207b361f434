"""What the compiled code stands on: UTF-8 text, memory that checks its bounds, and tables of names."""
