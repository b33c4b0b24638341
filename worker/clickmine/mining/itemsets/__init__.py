"""The search for closed itemsets. Start at search.py."""
