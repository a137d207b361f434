"""Polite live fetching: another source of pages."""
