"""Direct links with no model of the oscillators."""
