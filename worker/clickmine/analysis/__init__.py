"""What the counts mean: a file for each section of a snapshot, and their table in sections.py."""
