"""Counting: a window, its decay, matching, and the two searches. docs/architecture.md has a glossary."""
