"""The circuit's equation, and the two papers' phase oscillator models."""
