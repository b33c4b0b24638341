"""Sessions in, snapshots out. No I/O."""
