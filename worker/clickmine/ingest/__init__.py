"""Records and files to clicks."""
