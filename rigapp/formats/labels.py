"""What the names, units and settings in a file mean."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

_PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "μ": 1e-6, "n": 1e-9, "p": 1e-12}
_PREFIXES |= {"milli": 1e-3, "micro": 1e-6, "nano": 1e-9}
_SECONDS = {p + s: f for p, f in _PREFIXES.items() for s in ("s", "sec", "secs", "second", "seconds")}
_SECONDS |= {"min": 60.0, "minutes": 60.0, "h": 3600.0, "hours": 3600.0, "millis": 1e-3, "micros": 1e-6}
_VOLTS = {p + v: f for p, f in (_PREFIXES | {"k": 1e3}).items() for v in ("v", "volt", "volts")}
_HERTZ = {
    p + hz: f
    for p, f in {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}.items()
    for hz in ("hz", "s/s", "sa/s", "sps", "samples/s")
}

_TIME = re.compile(
    r"((elapsed|rel|relative|abs|absolute|sample|date|unix|epoch) ?)?time( ?stamps?|s| axis| vector)?"
    r"|zeit|tiempo|temps|tempo|x value|x axis|elapsed|seconds?"
)
_INDEX = re.compile(
    r"(index|idx|sequence|seq|sample|row|frame|scan|point)s? ?(no|nr|num|number|index|id)?|unnamed 0"
)
_RATE = re.compile(
    r"(sampl(e|es|ing)|scan|acquisition)? ?rate|sampl(e|ing) ?freq(uency)?|f ?s|sr|srate|sfreq"
)
_INTERVAL = re.compile(
    r"(sampl(e|ing)|time) ?(interval|period|step|increment)|d ?t|delta ?[tx]|(wf |x ?|t ?)?inc(rement)?"
    r"|t ?interval|signal ?resolution"
)


def _plain(label: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", label.casefold()))


def _bare(unit: str) -> str:
    return unit.strip("()[] ").casefold()


def seconds_in(unit: str) -> float | None:
    return _SECONDS.get(_bare(unit))


def volts_in(unit: str) -> float | None:
    return _VOLTS.get(_bare(unit))


def is_unit(text: str) -> bool:
    others = ("sequence", "rad", "radians", "deg", "a.u.", "au", "counts", "-")
    return bool(
        seconds_in(text) or volts_in(text) or _bare(text) in others or re.fullmatch(r"[(\[].*[)\]]", text)
    )


def split_unit(label: str) -> tuple[str, str]:
    """Part "CH1 (mV)", "t/ms", "time_us" or "C1 in V" into name and unit. Other units stay in the name."""
    if match := re.fullmatch(r"(.*?)\s*(?:[(\[]\s*(\w+)\s*[)\]]|(?:\bin |[/_, ]\s*)([^\W_]+))", label):
        name, unit = match[1], match[2] or match[3]
        # Without brackets, "node_s" and "probe V" are names.
        timed = seconds_in(unit) and (match[2] or not name or names_time(name) or _plain(name) == "t")
        in_volts = volts_in(unit) and (match[2] or len(unit) > 1 or " in " in label)
        if timed or in_volts or _bare(unit) in _HERTZ:
            return name, unit
    return label, ""


def names_time(name: str) -> bool:
    return bool(_TIME.fullmatch(_plain(re.sub(r"[(\[].*", "", name))))


def names_index(name: str) -> bool:
    return bool(_INDEX.fullmatch(_plain(name)))


def stated_rate_hz(settings: Mapping[str, tuple[float, str]]) -> float | None:
    """Return the rate that settings such as {"Sample Interval": (50, "us")} give, or None if they differ."""
    rates = []
    for label, (value, unit) in settings.items():
        name, named_unit = re.fullmatch(  # type: ignore[union-attr]
            r"(.*?)(?: (?:in )?([kmg]?hz|[muμn]?s|sec|[km]?sa? s))?", _plain(label)
        ).groups("")
        if _RATE.fullmatch(_plain(label)):
            name, named_unit = _plain(label), ""
        unit = _bare(unit) or named_unit.replace(" ", "/")
        if not 0 < value < float("inf"):
            continue
        if _RATE.fullmatch(name) and (hertz := _HERTZ.get(unit or "hz")):
            rates.append(value * hertz)
        # An interval of exactly 1 with no unit is what LabVIEW writes for samples that have no timing.
        elif _INTERVAL.fullmatch(name) and (seconds := seconds_in(unit or "s")) and (value != 1 or unit):
            rates.append(float(f"{1 / (value * seconds):.14g}"))
    return rates[0] if rates and max(rates) < 1.02 * min(rates) else None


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
