"""Other people's benchmarks, where a folder of them lies beside the project.

Each function yields (name, signals, wiring), where entry [i][j] of the wiring is true if j drives i.
"""

from pathlib import Path

import numpy as np
from scipy.io import loadmat

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"


def _wiring(matrix):
    return (matrix != 0) & ~np.eye(len(matrix), dtype=bool)


def netsim():
    """Simulated fMRI (Smith et al. 2011), sampled far more slowly than its nodes interact."""
    for path in sorted(FOLDER.glob("outside/netsim/timeseries*.csv"), key=lambda path: int(path.stem[10:])):
        name, x = f"sim{path.stem[10:]}", np.loadtxt(path, delimiter=",", skiprows=1)
        sources, targets, _ = np.loadtxt(path.with_name(f"{name}_gt_processed.csv"), int, delimiter=",").T
        matrix = np.zeros((x.shape[1],) * 2)
        matrix[targets, sources] = 1
        yield name, x, _wiring(matrix)


def lorenz96():
    """From Khanna and Tan (2020)."""
    for path in sorted(FOLDER.glob("outside/lorenz96/*.npz")):
        stored = np.load(path)
        yield path.stem, stored["X_np"].T, _wiring(stored["Gref"])


def delayed_lorenz():
    """TRENTOOL's example: the first system drives the second through its square, 45 samples later.

    A plain regression shows the same from the second to the first at 75 samples, so it is scored as two-way.
    """
    for path in FOLDER.glob("outside/delayed_lorenz/lorenz_1-2_45ms.mat"):
        trials = loadmat(path, simplify_cells=True)["data"]["trial"]
        yield path.stem, [trial.T for trial in trials], ~np.eye(2, dtype=bool)


def transients():
    """Phases of 25 oscillators, in transients of 6 samples joined end to end (Casadiego et al. 2017)."""
    for path in FOLDER.glob("outside/arni/data.dat"):
        yield "ARNI", np.loadtxt(path), _wiring(np.loadtxt(path.with_name("connectivity.dat")))


def ring():
    """A measured ring of 32 electronic oscillators (L. Minati), whose directions are not known."""
    for path in FOLDER.glob("ring32/ring32.mat"):
        matrix = np.zeros((32, 32))
        matrix[tuple(np.loadtxt(path.with_name("links.txt"), int).T - 1)] = 1
        yield "ring32", loadmat(path)["ts"].T, _wiring(matrix + matrix.T)
