"""Runs of sessions in which an item, a goal, a watched pattern or a step's conversion was unlike the rest."""
