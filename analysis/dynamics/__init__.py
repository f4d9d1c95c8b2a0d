"""Synchrony, portraits, bifurcations, Lyapunov exponents and stability."""
