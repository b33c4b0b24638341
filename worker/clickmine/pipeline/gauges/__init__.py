"""What the gauges read that no part of the pipeline keeps anyway."""
