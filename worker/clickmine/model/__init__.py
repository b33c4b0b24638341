"""What all other packages share: sessions, patterns, their figures, settings, the snapshot and errors."""
