"""A key task's state on its way to the state topic and back."""
