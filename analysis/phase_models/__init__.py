"""The two papers' phase oscillator models, as sources of data whose couplings are known."""
