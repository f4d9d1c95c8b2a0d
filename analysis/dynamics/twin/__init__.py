"""The twin of a bench: its circuits' equations fitted to one recording, and what they predict."""
