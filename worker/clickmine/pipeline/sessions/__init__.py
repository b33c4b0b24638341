"""Clicks that wait for their session to end, and the clocks that end it."""
