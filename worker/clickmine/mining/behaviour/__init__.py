"""The counts that funnels and findings rest on: which sessions have an item, and what happens at each click."""
