"""The parts of the route stage."""
