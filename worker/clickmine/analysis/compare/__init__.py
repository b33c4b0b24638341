"""Findings between two groups of a window's sessions. docs/asking.md gives the rules."""
