"""The search for positive and negative sequences. Start at search.py."""
