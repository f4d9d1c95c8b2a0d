"""The twin of a bench: its fit, its rig file, and the studies that are made on it."""
