"""When things happen to a key: whole sessions are put in order, quiet windows drain, keys expire, timers run out."""
