"""Simulated networks, most of them other than the rig, on which the methods are tried.

Each takes a matrix whose entry [i][j] is true where j drives i, and returns samples x nodes.
"""

from pathlib import Path

import numpy as np

from analysis.models.wiring import links_of
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings, ConverterSettings
from hardware_sim.wiring import make_wiring

OUTSIDE = Path(__file__).resolve().parents[2] / "shared" / "data"
MAPS = {
    "logistic": lambda x, before: 1 - 1.8 * x**2,
    "tent": lambda x, before: 1 - 1.8 * np.abs(x),
    "sine": lambda x, before: np.sin(2.8 * x),
    "henon": lambda x, before: 0.8 - 1.75 * x**2 + 0.2 * before,
}
MAP_COUPLINGS = ("images", "states", "arguments")


def random_wiring(nodes, density, seed, directed=False):
    drawn = np.random.default_rng(seed).random((nodes, nodes)) < density
    np.fill_diagonal(drawn, False)
    return drawn if directed else np.triu(drawn) | np.triu(drawn).T


def sparse_wiring(nodes, seed):
    """A connected wiring with 1.5 links a node, like the paper's."""
    return matrix_of(make_wiring(circuits=nodes, seed=seed), nodes)


def matrix_of(links, nodes):
    wiring = np.zeros((nodes, nodes), bool)
    for i, j in links:
        wiring[i, j] = wiring[j, i] = True
    return wiring


def shared_wirings():
    """The 28-circuit rig's own wirings, if a folder of other people's data lies beside the project."""
    return [matrix_of(np.loadtxt(path, int) - 1, 28) for path in sorted(OUTSIDE.glob("wirings28/*.dat"))]


def rig(
    wiring, seed, coupling, *, filtered_y=False, tolerance=0.05, noise_v=0.01, ghosting=0.003, samples=30_000
):
    """The simulated bench at 20 kS/s, or coupled and recorded through y behind a filter at 30 kS/s."""
    design = {"coupled": "y", "recorded": "y", "filter_hz": 1500.0} if filtered_y else {}
    return simulate(
        links_of(wiring),
        coupling,
        samples=samples,
        rate_hz=30_000.0 if filtered_y else 20_000.0,
        seed=seed,
        circuits=CircuitSettings(count=len(wiring), tolerance=tolerance, **design),
        converter=ConverterSettings(noise_v=noise_v, ghosting=ghosting),
    )


def _diffusion(wiring, strength):
    return strength * (wiring - np.diag(wiring.sum(axis=1)))


def measured(x, noise, seed):
    """Add white noise, as a fraction of each channel's standard deviation."""
    return x + noise * x.std(axis=0) * np.random.default_rng([seed, 1]).standard_normal(x.shape)


def maps(wiring, seed, family="logistic", through="images", strength=0.02, noise=0.01, samples=250):
    """Maps coupled by differences of f(x) (`images`), of x (`states`), or of x inside f (`arguments`)."""
    random, f, pull = np.random.default_rng(seed), MAPS[family], _diffusion(wiring, strength)
    x = random.uniform(-0.5, 0.5, (samples + 200, len(wiring)))
    for t in range(2, len(x)):
        now, before = x[t - 1], x[t - 2]
        image = f(now + pull @ now if through == "arguments" else now, before)
        image += {"images": pull @ image, "states": pull @ now, "arguments": 0}[through]
        x[t] = image + noise * random.standard_normal(len(wiring))
        # Noise can throw a map off its attractor for good, and then it starts again.
        x[t, np.abs(x[t]) > 1.2] = 0.1
    return x[-samples:]


def wrapped_maps(wiring, seed, strength=0.01, noise=0.01, samples=600):
    """Logistic maps taken modulo 1, which wrap around whenever noise pushes them over the top."""
    x, pull = np.zeros((samples, len(wiring))), _diffusion(wiring, strength)
    kicks = noise * np.random.default_rng(seed).standard_normal(x.shape)
    for t in range(1, samples):
        images = 4 * x[t - 1] * (1 - x[t - 1])
        x[t] = (images + pull @ images + kicks[t]) % 1
    return x


def with_gaps(x, seed, share=0.005, mark=-9999.0):
    """Put a logger's mark for a missing value in a `share` of the places."""
    return np.where(np.random.default_rng([seed, 2]).random(x.shape) < share, mark, x)


def autoregression(wiring, seed, strength=0.15, samples=5000, drive=0.0, memory=4):
    """Linear nodes whose links act after 1 to 3 samples.

    `drive`, one number or one a node, scales a hidden input that lasts for `memory` samples.
    """
    random, nodes = np.random.default_rng(seed), len(wiring)
    lags = random.integers(3, size=wiring.shape)
    weights = strength * wiring * random.choice([-1, 1], wiring.shape) * (lags == np.arange(3)[:, None, None])
    weights[0] += 0.6 * np.eye(nodes)
    weights[1] -= 0.3 * np.eye(nodes)
    x = random.standard_normal((samples + 100, nodes))
    hidden = np.convolve(random.standard_normal(len(x)), np.ones(memory) / np.sqrt(memory), "same")
    x += drive * hidden[:, None] * random.uniform(0.5, 1.5, nodes)
    for t in range(3, len(x)):
        x[t] += weights[0] @ x[t - 1] + weights[1] @ x[t - 2] + weights[2] @ x[t - 3]
    return x[-samples:]


def _flow(slopes, state, random, *, step, every, noise, samples):
    """Integrate by Heun's method, and return the first variable at every `every` steps."""
    out = np.empty((samples + 500, state.shape[1]))
    for row in out:
        for kick in noise * np.sqrt(step) * random.standard_normal((every, *state.shape)):
            first = slopes(state)
            state = state + step / 2 * (first + slopes(state + step * first)) + kick
        row[:] = state[0]
    return out[-samples:]


def lorenz(wiring, seed, strength=0.3, samples=10_000, every=2):
    random, pull = np.random.default_rng(seed), _diffusion(wiring, strength)
    rho = random.uniform(27, 32, len(wiring))

    def slopes(state):
        x, y, z = state
        return np.array([10 * (y - x) + pull @ x, x * (rho - z) - y, x * y - 8 / 3 * z])

    start = random.normal(5, 3, (3, len(wiring)))
    return _flow(slopes, start, random, step=0.01, every=every, noise=0.1, samples=samples)


def van_der_pol(wiring, seed, strength=0.03, samples=10_000, forcing=0.0):
    """`forcing` is the amplitude of a hidden sine that drives every node."""
    random, pull = np.random.default_rng(seed), _diffusion(wiring, strength)
    stiffness = random.normal(1, 0.1, len(wiring)) ** 2
    quiet = np.array([[1], [1], [0]])

    def slopes(state):
        x, v, time = state
        push = pull @ x + forcing * np.sin(1.05 * time)
        return np.array([v, (1 - x**2) * v - stiffness * x + push, np.ones_like(x)])

    start = quiet * random.normal(0, 1, (3, len(wiring)))
    return _flow(slopes, start, random, step=0.1, every=3, noise=0.03 * quiet, samples=samples)


def kuramoto(wiring, seed, strength=0.03, samples=10_000):
    """Noisy phase oscillators, seen as the sines of their phases."""
    random = np.random.default_rng(seed)
    omega, weights = random.normal(1, 0.1, len(wiring)), strength * wiring

    def slopes(phases):
        z = np.exp(1j * phases[0])
        return (omega + (weights @ z / z).imag)[None]

    start = random.uniform(0, 2 * np.pi, (1, len(wiring)))
    return np.sin(_flow(slopes, start, random, step=0.3, every=1, noise=0.05, samples=samples))


def roessler(wiring, seed, strength=0.02, samples=10_000, every=4):
    """Rössler's own smooth equations, which are not the circuit's."""
    random, pull = np.random.default_rng(seed), _diffusion(wiring, strength)
    omega = random.normal(1, 0.03, len(wiring))

    def slopes(state):
        x, y, z = state
        return np.array([-omega * y - z + pull @ x, omega * x + 0.2 * y, 0.2 + z * (x - 5.7)])

    start = np.abs(random.normal(0, 1, (3, len(wiring)))) * random.choice([-3, 3], len(wiring)) ** [
        [1],
        [1],
        [0],
    ]
    noise = np.array([[0.01], [0.01], [0]])
    return _flow(slopes, start, random, step=0.07, every=every, noise=noise, samples=samples)


def chua(wiring, seed, strength=0.1, samples=10_000):
    random, pull = np.random.default_rng(seed), _diffusion(wiring, strength)
    alpha = random.uniform(8.8, 9.4, len(wiring))

    def slopes(state):
        x, y, z = state
        # A real diode turns passive at large swings, without which an orbit can escape.
        diode = -5 / 7 * x - 3 / 7 * np.clip(x, -1, 1) + 5 * (x - np.clip(x, -2.4, 2.4))
        return np.array([alpha * (y - x - diode) + pull @ x, x - y + z, -100 / 7 * y])

    start = random.normal(0, 0.1, (3, len(wiring)))
    return _flow(slopes, start, random, step=0.03, every=3, noise=0.003, samples=samples)


def neurons(wiring, seed, strength=0.02, samples=10_000):
    """Noisy FitzHugh-Nagumo neurons that fire at their own rates, joined by gap junctions."""
    random, pull = np.random.default_rng(seed), _diffusion(wiring, strength)
    current = random.uniform(0.35, 0.7, len(wiring))

    def slopes(state):
        v, w = state
        return np.array([v - v**3 / 3 - w + current + pull @ v, 0.08 * (v + 0.7 - 0.8 * w)])

    start = random.normal(0, 1, (2, len(wiring)))
    return _flow(slopes, start, random, step=0.25, every=3, noise=np.array([[0.05], [0]]), samples=samples)


def lorenz96(seed, forcing=10.0, samples=500, nodes=10, interval=0.05, noise=0.1):
    """Return the signals and the wiring of dx_i/dt = (x_i+1 - x_i-2) x_i-1 - x_i + forcing."""
    random, every = np.random.default_rng(seed), round(interval / 0.0025)

    def slopes(x):
        return (np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + forcing

    x = _flow(
        slopes, random.normal(0, 1, (1, nodes)), random, step=0.0025, every=every, noise=0, samples=samples
    )
    wiring = sum(np.roll(np.eye(nodes), k, axis=1) for k in (1, -1, -2)) > 0
    return x + noise * random.standard_normal(x.shape), wiring


def delayed_lorenz(lags, seed, strength=0.1, power=2, trials=40, samples=500):
    """Return trials of y of Lorenz systems. A power of y_j drives i, `lags[i][j]` samples later."""
    random, every, step = np.random.default_rng(seed), 10, 0.005
    nodes, (targets, sources) = len(lags), np.nonzero(lags)
    rho, state = random.uniform(25, 28, (nodes, 1)), random.normal(5, 3, (3, nodes, trials))
    history = np.zeros(((samples + 300) * every, nodes, trials))

    def slopes(state, now):
        x, y, z = state
        push = np.zeros_like(y)
        np.add.at(push, targets, history[now - every * lags[targets, sources], sources] ** power)
        return np.array([10 * (y - x), x * (rho - z) - y + strength * push, x * y - 8 / 3 * z])

    for now in range(len(history)):
        history[now] = state[1]
        first = slopes(state, now)
        state = state + step / 2 * (first + slopes(state + step * first, now + 1))
    return history[::every][-samples:].transpose(2, 0, 1)


def shear_frame(seed, excited="base", rate=10.0, noise=0.02, samples=20_000, storeys=5):
    """Return the floors' accelerations, and the chain that joins them.

    Band-limited noise shakes the `base`, the `top` or `all` floors. The top mode has a frequency of 1.
    """
    random, chain = np.random.default_rng(seed), np.eye(storeys, k=1) + np.eye(storeys, k=-1)
    stretch = np.eye(storeys) - np.eye(storeys, k=-1)
    stiffness = stretch.T @ np.diag(random.uniform(8, 12, storeys)) @ stretch
    s = 2j * np.pi * np.fft.rfftfreq(samples, 1 / rate)[:, None, None]
    forces = random.standard_normal((len(s), storeys, 2)) @ [[1], [1j]] / (1 + np.abs(s / 12) ** 4)
    forces *= {"base": np.eye(storeys)[0], "top": np.eye(storeys)[-1], "all": np.ones(storeys)}[excited][
        :, None
    ]
    motion = np.linalg.solve(
        s**2 * np.eye(storeys) + s * (0.03 * np.eye(storeys) + 0.003 * stiffness) + stiffness, forces
    )
    return measured(np.fft.irfft((s**2 * motion)[..., 0], axis=0), noise, seed), chain > 0
