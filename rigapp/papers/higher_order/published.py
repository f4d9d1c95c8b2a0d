"""The numbers that the 2025 paper states. Columns are the proposed method, LASSO, OLS and naive OLS."""

KINDS = ("pairwise", "three-body", "mixture")
METHODS = ("adaptive-lasso", "lasso", "ols", "ols-naive")

FIG1_MEAN_ORDER = (0.33, 0.25, 0.32)
FIG1_SNAPSHOT_ORDER = (0.67, 0.61, 0.67)
FIG2_FALSE = {"adaptive-lasso": (0, 0), "lasso": (0, 12), "ols": (16, 23)}
"""False pairwise and three-body couplings in the pairwise network."""

NETWORKS = 20
"""Of each type, in Tables 1 and 2."""
TABLE1_PERCENT = {
    "pairwise": (100, 100, 100, 100),
    "three-body": (100, 100, 100, 80),
    "mixture": (100, 100, 85, 85),
}
TABLE2_PERCENT = {
    "pairwise": ((10.4, 7.7, 16.1, 23.1), (0.1, 0.7, 0.6, 9.2)),
    "three-body": ((0.8, 0.0, 0.1, 5.1), (10.1, 10.8, 8.3, 13.7)),
    "mixture": ((5.6, 4.3, 6.1, 12.2), (4.9, 5.4, 4.2, 10.2)),
}
"""The estimates of q2, and of q3."""
TABLE3_MCC = {"pairwise": (0.92, 0.59, 0.60), "three-body": (0.85, 0.83, 0.81), "mixture": (0.85, 0.83, 0.78)}
TABLE4_MSE = {
    "pairwise": (0.012, 0.056, 0.239),
    "three-body": (0.019, 0.032, 0.138),
    "mixture": (0.013, 0.028, 0.162),
}

FIG5_OSCILLATORS = 100
FIG5_FALSE = (8, 6)
FIG5_MISSED = (0, 0)
FIG5_MCC = (0.920, 0.937)
FIG5_MSE = (5.75e-6, 5.76e-6)
