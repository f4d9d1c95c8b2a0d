"""Short jobs on a connected bench: the check, the calibration and the quick scan. Each parks at its end."""
