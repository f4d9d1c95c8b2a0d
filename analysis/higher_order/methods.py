"""The table of ways to infer the interaction type. It imports no numerical library."""

MAX_HARMONICS = 6

METHODS = {
    "auto": "The circuit fit for circuit signals, otherwise a spike-and-slab fit of the phases",
    "adaptive-lasso": "The paper's method: adaptive LASSO with BIC",
    "lasso": "Baseline: LASSO with BIC",
    "ols": "Baseline: least squares, with Benjamini-Hochberg against a simulated null",
    "ols-naive": "Baseline: least squares, beyond two standard deviations of a simulated null",
    "circuit": "Fit of the circuit's own equation, which needs signals and not phases",
}
