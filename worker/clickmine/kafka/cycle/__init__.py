"""What both stages do in turn: own partitions, work, and commit."""
