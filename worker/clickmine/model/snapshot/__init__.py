"""A snapshot, its sections and their rows, as types, as JSON and as text."""
