"""The two papers' studies, made again and set beside what they state."""
