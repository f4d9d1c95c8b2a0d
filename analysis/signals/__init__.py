"""Checked signals, their health, and what is read off them: skew, phases and frequencies."""
