"""The bench's schematic in ngspice: signals from resistors, op-amps and a diode, not from our equations.

    python benchmarks/twin.py deck > bench.cir      writes the deck of one bench

It needs the program ngspice (Debian: apt-get install ngspice), which takes about 8 s for a second of
12 circuits. Runs are kept in the folder that NGSPICE_DATA names, by default one in the temporary directory.
The op-amps have one pole and no rails, and the only noise is the card's.
"""

import hashlib
import os
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import networkx as nx
import numpy as np
from scipy.interpolate import CubicSpline

CACHE = Path(os.environ.get("NGSPICE_DATA", Path(tempfile.gettempdir()) / "ngspice-data"))
STEP_S = 5e-6
KEPT_STEP_S = 10e-6
SETTLE_S = 0.05

CIRCUIT = """\
* A TL084: a gain of 200,000 with one pole, for a gain-bandwidth product of 3 MHz.
.subckt opamp plus minus out
G1 0 out plus minus 2e5
R1 out 0 1
C1 out 0 10.6m
.ends
.model d1n4148 D(IS=2.52n RS=0.568 N=1.752 CJO=4p M=0.4 TT=20n)
Vminus vee 0 -15
"""
# Name, the two nodes and the nominal value. Each stage is an inverting op-amp whose summing node is s<stage>.
PARTS = (
    ("Ryx", "y", "sx", 200e3),
    ("Rzx", "z", "sx", 100e3),
    ("Rx", "x", "sx", 2e6),
    ("Cx", "x", "sx", 1e-9),
    ("Rxw", "x", "sw", 10e3),
    ("Rc", "y", "sw", 57e3),
    ("Rw", "w", "sw", 10e3),
    ("Rwy", "w", "sy", 100e3),
    ("Ry", "y", "sy", 5e6),
    ("Cy", "y", "sy", 1e-9),
    ("Rxd", "x", "d", 10e3),
    ("Rbias", "d", "vee", 68e3),
    ("Rg", "g", "sg", 150e3),
    ("Rgz", "g", "sz", 100e3),
    ("Rz", "z", "sz", 100e3),
    ("Cz", "z", "sz", 1e-9),
)
TOLERANCE = {"R": 0.01, "C": 0.05}


@dataclass(frozen=True)
class Bench:
    """The seed fixes every part and the card's errors, whatever the links."""

    seed: int
    links: tuple[tuple[int, int], ...]
    count: int = 12
    coupled: str = "x"
    """A link's strength is 10,000 K per second through x, and 2,000 K through y."""
    stray_f: float = 0.0
    """Capacitance from the x of each even circuit to the summing node of the next one."""

    def parts(self, circuit):
        spread = np.random.default_rng([self.seed, circuit]).uniform(-1, 1, len(PARTS))
        return {p[0]: p[3] * (1 + TOLERANCE[p[0][0]] * u) for p, u in zip(PARTS, spread, strict=True)}


def random_bench(seed, count=12, link_count=18):
    graphs = (nx.gnm_random_graph(count, link_count, seed=1000 * seed + k) for k in range(1000))
    return Bench(seed, tuple(sorted(next(filter(nx.is_connected, graphs)).edges)), count)


def rewired(bench):
    """The bench with a link added between its two farthest circuits, and with its busiest link cut."""
    graph = nx.Graph(bench.links)
    added = max(
        sorted(map(sorted, nx.non_edges(graph))), key=lambda pair: nx.shortest_path_length(graph, *pair)
    )
    load = nx.edge_betweenness_centrality(graph)
    cut = sorted(
        max((link for link in load if not {link, link[::-1]} & set(nx.bridges(graph))), key=load.get)
    )
    return {
        "added": replace(bench, links=tuple(sorted({*bench.links, tuple(added)}))),
        "cut": replace(bench, links=tuple(sorted(set(bench.links) - {tuple(cut)}))),
    }


def circuit_lines(bench, i, tag, start_v):
    def node(name):
        return name if name == "vee" else f"{name}{tag}"

    values = bench.parts(i)
    starts = {"Cx": f" ic={start_v[0]:.5f}", "Cy": f" ic={start_v[1]:.5f}"}
    return [
        *(
            f"{name}_{tag} {node(a)} {node(b)} {values[name]:.6g}{starts.get(name, '')}"
            for name, a, b, _ in PARTS
        ),
        *(f"X{stage}{tag} 0 s{stage}{tag} {stage}{tag} opamp" for stage in "xwygz"),
        f"D{tag} d{tag} sg{tag} d1n4148",
        f".ic v(x{tag})={start_v[0]:.5f} v(y{tag})={start_v[1]:.5f}",
    ]


def coupling_lines(bench, i, coupling):
    """A difference amplifier for sum_j (x_i - x_j) / 5, the potentiometer as a divider, and a follower."""

    def resistor(ohms, *key):
        return (
            f"{ohms * (1 + TOLERANCE['R'] * np.random.default_rng([bench.seed, i, *key]).uniform(-1, 1)):.6g}"
        )

    lines, v = [], bench.coupled
    wiper = 5 * coupling if v == "x" else coupling
    for j in sorted(a + b - i for a, b in bench.links if i in (a, b)):
        lines.append(f"Rm{i}_{j} {v}{j} m{i} {resistor(100e3, 1, j)}")
        lines.append(f"Rp{i}_{j} {v}{i} p{i} {resistor(100e3, 2, j)}")
    return [
        *lines,
        f"Rmf{i} m{i} sum{i} {resistor(20e3, 3)}",
        f"Rpg{i} p{i} 0 {resistor(20e3, 4)}",
        f"Xsum{i} p{i} m{i} sum{i} opamp",
        f"Rhigh{i} sum{i} wiper{i} {100e3 * (1 - wiper):.6g}",
        f"Rlow{i} wiper{i} 0 {100e3 * wiper:.6g}",
        f"Xfollow{i} wiper{i} c{i} c{i} opamp",
        f"Rcx{i} c{i} s{v}{i} {resistor(100e3, 5)}",
    ]


def deck(bench, coupling, seconds):
    starts = np.random.default_rng([bench.seed, round(1e6 * coupling), 7]).uniform(-1, 1, (bench.count, 2))
    lines = []
    for i in range(bench.count):
        lines += circuit_lines(bench, i, i, starts[i])
        lines += coupling_lines(bench, i, coupling) if coupling else []
    if bench.stray_f:
        lines += [f"Cstray{i} x{i} sx{i + 1} {bench.stray_f:g}" for i in range(0, bench.count - 1, 2)]
    return finished(lines, [f"{v}{i}" for v in "xyz" for i in range(bench.count)], seconds)


def finished(lines, saved, seconds):
    return "\n".join(
        [
            "Rossler circuits",
            CIRCUIT,
            *lines,
            ".options num_threads=1",
            ".save " + " ".join(f"v({name})" for name in saved),
            f".tran {KEPT_STEP_S:g} {SETTLE_S + seconds:g} 0 {STEP_S:g} uic",
            ".end\n",
        ]
    )


def run(text):
    """Return the saved voltages, every `KEPT_STEP_S` after the settling time."""
    kept = CACHE / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.npy"
    if not kept.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            Path(folder, "bench.cir").write_text(text)
            command = ["ngspice", "-b", "-r", "bench.raw", "bench.cir"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            header, _, body = Path(folder, "bench.raw").read_bytes().partition(b"Binary:\n")
            table = np.frombuffer(body).reshape(-1, header.count(b"\tvoltage") + 1)
            times = np.arange(SETTLE_S, table[-1, 0], KEPT_STEP_S)
            volts = np.column_stack([CubicSpline(table[:, 0], column)(times) for column in table.T[1:]])
            np.save(Path(folder, "kept.npy"), volts.astype(np.float32))
            Path(folder, "kept.npy").replace(kept)
    return np.load(kept).astype(float)


def record(bench, coupling, seconds, variable="x", rate_hz=20_000.0, filter_hz=None):
    """Return what a multiplexed card reads (samples x circuits), and each channel's delay."""
    row = "xyz".index(variable)
    volts = np.split(run(deck(bench, coupling, seconds)), 3, axis=1)[row]
    return read_by_card(bench, volts, seconds, row, round(1e6 * coupling), rate_hz, filter_hz)


def read_by_card(bench, volts, seconds, row=0, noise_seed=0, rate_hz=20_000.0, filter_hz=None):
    """The card has gains within 2 %, offsets within 20 mV, 0.3 % of ghosting and 10 mV of noise.

    `filter_hz` puts a third-order Butterworth filter before it.
    """
    if filter_hz:
        s = 1j * np.fft.rfftfreq(2 * len(volts), KEPT_STEP_S)[:, None] / filter_hz
        mirrored = np.fft.rfft(np.vstack([volts, volts[::-1]]), axis=0)
        volts = np.fft.irfft(mirrored / (s**3 + 2 * s**2 + 2 * s + 1), axis=0)[: len(volts)]
    delays_s = np.arange(bench.count) / (bench.count * rate_hz)
    clock = np.arange(round(seconds * rate_hz) - 1) / rate_hz
    times = np.arange(len(volts)) * KEPT_STEP_S
    read = np.column_stack([CubicSpline(times, v)(clock + d) for v, d in zip(volts.T, delays_s, strict=True)])
    errors = np.random.default_rng([bench.seed, 8, row]).uniform(-0.02, 0.02, (2, bench.count))
    scan = (read * (1 + errors[0]) + errors[1]).ravel()
    noise = np.random.default_rng([bench.seed, 9, noise_seed, row])
    scan += 0.003 * (np.roll(scan, 1) - scan) + noise.normal(0, 0.01, scan.size)
    return scan.reshape(read.shape), delays_s


def two_trajectories(bench, seconds):
    """Return the uncoupled circuits' x as read, and each one's exponent, from a copy that starts 2 mV away.

    Currents into the copy's three capacitors shrink its distance d at the rate s = 400 (d / 2 mV)^2 per
    second, in every direction alike. So d stays small, and the exponent is the mean of s + d(ln d)/dt.
    """
    lines = []
    for i in range(bench.count):
        lines += circuit_lines(bench, i, i, (1.0, 0.0)) + circuit_lines(bench, i, f"{i}b", (1.002, 0.0))
        lines.append(f"Bd{i} far{i} 0 V=" + "+".join(f"v({v}{i}b,{v}{i})*v({v}{i}b,{v}{i})" for v in "xyz"))
        for v in "xyz":
            current = f"{bench.parts(i)['C' + v] * 1e8:.6g}*v(far{i})*v({v}{i}b,{v}{i})"
            lines.append(f"B{v}{i} 0 s{v}{i}b I={current}")
    saved = [f"{name}{i}" for name in ("x", "far") for i in range(bench.count)]
    x, squares = np.split(run(finished(lines, saved, seconds)), 2, axis=1)
    ends = np.log(squares[-2000:]).mean(axis=0) - np.log(squares[:2000]).mean(axis=0)
    return read_by_card(bench, x, seconds)[0], 1e8 * squares.mean(axis=0) + ends / 2 / seconds
