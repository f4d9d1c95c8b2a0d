"""The rig, plans, recordings and logs, as data with no behaviour on disk or card."""
