"""Sessions: one running task each, in this process or behind a bridge."""
