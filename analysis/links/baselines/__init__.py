"""Textbook linear methods, to compare with. They make no checks of their own model."""
