"""Mining a file or a table in one pass, and asking a window questions: for the commands and for a notebook."""
