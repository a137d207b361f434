"""Structured fields: locators, grouping, learning, scoring and the RWDE format."""
