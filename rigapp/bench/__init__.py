"""Acquisition: the connected bench, plans, and the run that carries a plan out."""
