"""Snapshots for people: in words, as CSV, and as a page."""
