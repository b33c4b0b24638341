"""Numba plumbing that knows no clickstream."""
