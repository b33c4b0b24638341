"""Findings between two groups of a window's sessions. docs/exploring.md gives the rules."""
