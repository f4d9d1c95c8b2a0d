"""The Reanalyse page. `view.py` says how a view joins it."""
