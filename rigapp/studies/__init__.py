"""Studies over recordings: they read the steps, call `analysis` on every core, and gather the results."""
