"""Users' files. Start at click_file.py."""
