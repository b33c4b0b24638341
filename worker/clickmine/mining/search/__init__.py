"""What the two searches share: the query, the best-first order, and the form of their results."""
