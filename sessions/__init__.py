"""Sessions: the store, the coordinator that fills it, and the exports that read it."""
