"""What the names, units and settings in a file mean."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

Setting = tuple[str, float, str]
"""A label, its value and its unit, such as ("Sample Interval", 50, "us")."""

STEP_COLUMNS = ("step", "tap", "coupling")
"""In a tidy table, a change in any of these begins a new step."""
RUN_COLUMNS = ("skew_s", "simulated")
"""In a tidy table, these hold one value for the whole recording."""

_PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "μ": 1e-6, "n": 1e-9, "p": 1e-12}
_PREFIXES |= {"milli": 1e-3, "micro": 1e-6, "nano": 1e-9}
_SECONDS = {p + s: f for p, f in _PREFIXES.items() for s in ("s", "sec", "secs", "second", "seconds")}
_SECONDS |= {"min": 60.0, "minutes": 60.0, "h": 3600.0, "hours": 3600.0, "millis": 1e-3, "micros": 1e-6}
_VOLTS = {p + v: f for p, f in (_PREFIXES | {"k": 1e3}).items() for v in ("v", "volt", "volts")}
_HERTZ = {
    p + hz: f
    for p, f in {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}.items()
    for hz in ("hz", "s/s", "sa/s", "sps", "samples/s", "samples/sec", "samples/second")
}
_OTHER_UNITS = ("sequence", "rad", "radians", "deg", "a.u.", "au", "counts", "unit", "units", "-")

_TIME = re.compile(
    r"((elapsed|rel|relative|abs|absolute|sample|date|unix|epoch) ?)?time( ?stamps?|s| axis| ?vec(tor)?)?"
    r"|zeit|tiempo|temps|tempo|x value|x axis|elapsed|seconds?"
)
_INDEX = re.compile(
    r"(index|idx|sequence|seq|sample|row|frame|scan|point) ?(no|nr|num|number|index|id)?|unnamed 0"
)
_NAME_AND_UNIT = re.compile(r"(.*?)\s*(?:[(\[]\s*(\w ?\w*)\s*[)\]]|(?:\bin |[/_, ]\s*)([^\W_]+))")
_COMMENT = re.compile(r"(comment|note|remark|annotation)s?")
_PLACEHOLDER = re.compile(r"(col(umn)?|var|untitled|unnamed)? ?\d*")
_RATE = re.compile(
    r"(sampl(e|es|ing)|scan|acquisition)? ?rate|sampl(e|ing) ?freq(uency)?|f ?s|sr|srate|sfreq"
    r"|f ?sampl(e|ing)|sampled at|samples per second"
)
_INTERVAL = re.compile(
    r"(sampl(e|ing)|time) ?(interval|period|step|increment)|d ?t|delta ?[tx]|(wf |x ?|t ?)?inc(rement)?"
    r"|t ?interval|sampl(e|ing) ?time|signal ?resolution"
)


def _plain(label: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", label.casefold()))


def _bare(unit: str) -> str:
    return unit.strip("()[] ").replace(" ", "").casefold()


def seconds_in(unit: str) -> float | None:
    return _SECONDS.get(_bare(unit))


def volts_in(unit: str) -> float | None:
    return _VOLTS.get(_bare(unit))


def is_unit(text: str) -> bool:
    known = seconds_in(text) or volts_in(text) or _bare(text) in _OTHER_UNITS
    return bool(known or re.fullmatch(r"[(\[].*[)\]]", text))


def split_unit(label: str) -> tuple[str, str]:
    """Part "CH1 (mV)", "t/ms", "time_us" or "C1 in V" into name and unit. Other units stay in the name."""
    if seconds_in(label) and len(label) > 1:
        return label, label
    if match := _NAME_AND_UNIT.fullmatch(unicodedata.normalize("NFKC", label)):
        name, unit = match[1], match[2] or match[3]
        # Without brackets, "node_s" and "probe V" are names.
        timed = (names_time(name) or _plain(name) == "t") and (seconds_in(unit) or match[2])
        in_volts = volts_in(unit) and (match[2] or len(unit) > 1 or " in " in label or label.endswith("/V"))
        if timed or in_volts or (match[2] and seconds_in(unit)):
            return name, unit
    if match := re.fullmatch(r"(?i)(time|t)([muµμn]s)", label):
        return match[1], match[2]
    return label, ""


def names_time(name: str) -> bool:
    return bool(_TIME.fullmatch(_plain(re.sub(r"[(\[].*", "", name))))


def names_index(name: str) -> bool:
    return bool(_INDEX.fullmatch(_plain(name)))


def names_comments(name: str) -> bool:
    return bool(_COMMENT.fullmatch(_plain(name)))


def is_placeholder(name: str) -> bool:
    """Whether a program made the name up for a column that had none."""
    return bool(_PLACEHOLDER.fullmatch(_plain(name)))


def stated_rates_hz(settings: Iterable[Setting]) -> list[float]:
    """Return the rate that each setting gives, of those that give one."""
    rates_hz = []
    for label, value, given_unit in settings:
        name, unit = _plain(label), _bare(given_unit)
        if not _RATE.fullmatch(name) and (
            named := re.fullmatch(r"(.*?) (?:in )?([kmg]?hz|[muμn]?s|sec|[km]?sa? s)", name)
        ):
            name, unit = named[1], unit or named[2].replace(" ", "/")
        if not 0 < value < math.inf:
            continue
        if _RATE.fullmatch(name) and (hertz := _HERTZ.get(unit or "hz")):
            rates_hz.append(value * hertz)
        # An interval of exactly 1 with no unit is what LabVIEW writes for samples that have no timing.
        elif _INTERVAL.fullmatch(name) and (seconds := seconds_in(unit or "s")) and (value != 1 or unit):
            rates_hz.append(_rate_of_interval(value * seconds))
    return rates_hz


def _rate_of_interval(interval_s: float) -> float:
    """Intervals are often kept to seven digits, and 3.333333e-5 s means 30000 Hz."""
    round_hz = float(f"{1 / interval_s:.4g}")
    return round_hz if math.isclose(round_hz * interval_s, 1, rel_tol=5e-7) else 1 / interval_s


def distinct(names: Sequence[str]) -> list[str]:
    """Name the unnamed channels by their position, and number those that share a name."""
    given = [name or f"ch{k}" for k, name in enumerate(names, 1)]
    seen: Counter[str] = Counter()
    unique = []
    for name in given:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return unique


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts x2 before x10."""
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", name)]
