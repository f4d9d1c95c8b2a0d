"""Links and their strengths from a fit of the circuit's own equation."""
