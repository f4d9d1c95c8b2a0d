"""What the names, units and settings in a file mean."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

Setting = tuple[str, float, str]
"""A label, its value and its unit, such as ("Sample Interval", 50, "us")."""

STEP_COLUMNS = ("step", "tap", "coupling", "trial", "run", "repeat", "capture", "segment")
"""In a tidy table, a change in any of these begins a new step."""
SETTING_PREFIX = "setting:"
"""So does a change in a column such as "setting:inter", which holds a control of that name."""
RUN_COLUMNS = ("skew_s", "simulated")
"""In a tidy table, these hold one value for the whole recording."""

_PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "μ": 1e-6, "n": 1e-9, "p": 1e-12}
_PREFIXES |= {"milli": 1e-3, "mili": 1e-3, "micro": 1e-6, "mikro": 1e-6, "nano": 1e-9}
_SECOND = ("s", "sec", "secs", "second", "seconds")
_SECOND_ABROAD = ("seconde", "secondes", "sek", "sekunden", "seg", "segundos")
_SECONDS = {p + s: f for p, f in _PREFIXES.items() for s in _SECOND + _SECOND_ABROAD}
_SECONDS |= {"millis": 1e-3, "micros": 1e-6, "nanos": 1e-9}
_SECONDS |= {"min": 60.0, "minutes": 60.0, "h": 3600.0, "hr": 3600.0, "hours": 3600.0, "days": 86400.0}
_SECONDS |= {"с": 1.0, "мс": 1e-3, "мкс": 1e-6, "秒": 1.0, "毫秒": 1e-3}  # noqa: RUF001
_VOLTS = {p + v: f for p, f in (_PREFIXES | {"k": 1e3}).items() for v in ("v", "volt", "volts")}
_HERTZ = {
    p + hz: f
    for p, f in {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}.items()
    for hz in ("hz", "s/s", "sa/s", "sps", "samples/s", "samples/sec", "samples/second")
}
_OTHER_UNITS = ("sequence", "rad", "radians", "deg", "a.u.", "au", "counts", "unit", "units", "-")

_TIME = re.compile(
    r"((elapsed|rel|relative|abs|absolute|sample|date|unix|epoch) ?)?time( ?stamps?|s| axis| ?vec(tor)?)?"
    r"|zeit|tiempo|temps|tempo|tijd|czas|время|時間|时间|x value|x axis|elapsed|seconds?|millis|micros"
)
_INDEX = re.compile(
    r"(index|idx|sequence|seq|sample|row|frame|scan|point) ?(no|nr|num|number|index|id)?|unnamed 0"
)
_NAME_AND_UNIT = re.compile(
    r"(.*?)\s*(?:[(\[]\s*(\w ?\w*)\.?\s*[)\]]|(?:\.\.?|_)(\w\w?)[._]"
    r"|(?:\bin |[/_,. ]\s*)([^\W_]+)|(?<=[a-z\d])(mV|Millivolts?))"
)
"""R rewrites "a (mV)" as a..mV., and MATLAB as a_mV_."""
_COMMENT = re.compile(
    r"(comment(aire|o)?|comentario|note|remark|remarque|annotation)s?|kommentare?|bemerkung(en)?"
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")
_PLACEHOLDER = re.compile(r"(col(umn)?|var|untitled|unnamed)? ?\d*")
_RATE = re.compile(
    r"(sampl(e|es|ing)|scan|acquisition)? ?rate|sampl(e|ing) ?freq(uency)?|f ?s|sr|srate|sfreq"
    r"|f ?sampl(e|ing)|(sampled|recorded|acquired|logged) at|samples per second"
    r"|abtast(rate|frequenz)|sample ?frequentie|(.* )?(échantillonnage|muestreo|campionamento|amostragem)"
)
_INTERVAL = re.compile(
    r"(sampl(e|ing)|time) ?(interval|period|step|increment)|d ?t|delta ?[tx]|(wf |x ?|t ?)?inc(rement)?"
    r"|t ?interval|sampl(e|ing) ?time|signal ?resolution|t ?s|t ?samp(le)?|abtast(intervall|zeit)"
)
_ACQUIRING = r"(.* )?(sampl\w*|data|adc|daq|acq\w*|log\w*|record\w*|mess\w*) ?"
_RATE_WITH_UNIT = re.compile(
    rf"(?!.*\bmax)({_RATE.pattern}|.* (?!rate)({_RATE.pattern})|{_ACQUIRING}(rate|freq\w*|speed)|sampling)"
)
_INTERVAL_WITH_UNIT = re.compile(
    rf"(.* )?({_INTERVAL.pattern})|({_ACQUIRING})?(interval+[eo]?|every)|clock|période d échantillonnage"
)
"""A unit of frequency or time makes these looser labels safe. A trigger rate or a greatest rate is none."""
_IN_SECONDS = re.compile(r".*inc(rement)?|delta ?x|signal ?resolution")
"""Intervals that instruments write, always in seconds."""
_START = re.compile(
    r"(wf )?start ?(times?|offsets?)?|starting time|t ?start|t ?0"
    r"|x ?(origin|org|zero)|time offsets?"
)


def _plain(label: str) -> str:
    """The words of a label, also of one in camel case."""
    spaced = re.sub(
        r"(?<=[a-z]{2})(?=[A-Z])|(?<=[a-z])(?=[A-Z][a-z])|(?<=\bt)(?=[A-Z])",
        " ",
        unicodedata.normalize("NFKC", label),
    )
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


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
        name, bracketed = match[1], match[2] or match[3]
        unit = bracketed or match[4] or match[5]
        # Without brackets, "node_s" and "probe V" are names.
        timed = may_name_time(name) and (seconds_in(unit) or match[2])
        in_volts = volts_in(unit) and (bracketed or len(unit) > 1 or " in " in label or label.endswith("/V"))
        if timed or in_volts or (bracketed and seconds_in(unit)):
            return name, unit
    if match := re.fullmatch(r"(?i)(time|timestamp|elapsed|zeit|t)([muµμn]s(?:ec)?|sec)", label):
        return match[1], match[2]
    # A unit of time may be any word of a name, as in elapsedMs or ms_since_start, which then stays whole.
    words = _plain(label).split()
    timed = any(map(may_name_time, words))
    units = [word for word in words if seconds_in(word) and (timed or word not in ("s", "h", "min"))]
    scaled = units and re.search(r"10\W|\de\W?\d", label)
    return label, label if scaled else "".join(units[-1:])


def names_time(name: str) -> bool:
    return bool(_TIME.fullmatch(_plain(re.sub(r"[(\[].*", "", name))))


def may_name_time(name: str) -> bool:
    """A column t may also hold a signal."""
    return names_time(name) or _plain(name) == "t"


def names_index(name: str) -> bool:
    return bool(_INDEX.fullmatch(_plain(name)))


def names_axis(label: str) -> bool:
    """Whether a column's label, with any unit, is that of time or an index."""
    name, unit = split_unit(label)
    return may_name_time(name) or names_index(name) or bool(seconds_in(unit))


def marks_steps(name: str) -> bool:
    return name.casefold() in STEP_COLUMNS + RUN_COLUMNS or name.startswith(SETTING_PREFIX)


def names_comments(name: str) -> bool:
    return bool(_COMMENT.fullmatch(_plain(name)))


def is_placeholder(name: str) -> bool:
    """Whether a program made the name up for a column that had none."""
    return bool(_PLACEHOLDER.fullmatch(_plain(name)))


def _with_unit(label: str, unit: str) -> tuple[str, str]:
    """The unit of a setting may stand at the end of its label."""
    name = re.sub(r"\b([kmg]) (hz|sa s|sps)$", r"\1\2", _plain(label))
    named = re.fullmatch(r"(.*?) (?:in )?([kmg]?hz|[muμn]?s(?:ec)?|seconds|[km]?sa? s|k?sps)", name)
    if named and not _RATE.fullmatch(name):
        return named[1], _bare(unit) or named[2].replace(" ", "/")
    return name, _bare(unit)


def stated_rates_hz(settings: Iterable[Setting]) -> list[float]:
    """Return the rate that each setting gives, of those that give one."""
    rates_hz = []
    for label, value, given_unit in settings:
        name, unit = _with_unit(label, given_unit)
        if not 0 < value < math.inf:
            continue
        if hertz := _HERTZ.get(unit):
            if _RATE_WITH_UNIT.fullmatch(name) or ("hz" not in unit and "max" not in name):
                rates_hz.append(value * hertz)
        elif seconds := seconds_in(unit):
            if _INTERVAL_WITH_UNIT.fullmatch(name):
                rates_hz.append(_rate_of_interval(value * seconds))
        elif not unit and _RATE.fullmatch(name):
            rates_hz.append(value)
        # An interval of exactly 1 with no unit is what LabVIEW writes for samples that have no timing.
        # A huge one, under a name such as ts, is a date.
        elif not unit and _INTERVAL.fullmatch(name) and 1 != value < 1e6:
            rates_hz.append(_rate_of_interval(value))
    return rates_hz


def assumes_seconds(setting: Setting) -> bool:
    name, unit = _with_unit(setting[0], setting[2])
    return bool(not unit and _INTERVAL.fullmatch(name) and not _IN_SECONDS.fullmatch(name))


def possible_rate_hz(setting: Setting) -> float | None:
    """The rate that a frequency or a time would give, whatever its label."""
    name, unit = _with_unit(setting[0], setting[2])
    label = "rate" if unit in _HERTZ else "dt" if unit or name == "interval" else ""
    return next(iter(stated_rates_hz([(label, setting[1], unit)])), None)


def start_s(setting: Setting) -> float:
    """What a setting of one channel adds to the time of its first sample."""
    name, unit = _with_unit(setting[0], setting[2])
    return setting[1] * (seconds_in(unit) or 1.0) if _START.fullmatch(name) else 0.0


def _rate_of_interval(interval_s: float) -> float:
    """Intervals are often kept to seven digits, and 3.333333e-5 s means 30000 Hz."""
    round_hz = float(f"{1 / interval_s:.4g}")
    return round_hz if math.isclose(round_hz * interval_s, 1, rel_tol=5e-7) else 1 / interval_s


def distinct(names: Sequence[str]) -> list[str]:
    """Name the unnamed channels by position, number those that share a name, and blank control characters."""
    given = [_CONTROL.sub(" ", name).strip() or f"ch{k}" for k, name in enumerate(names, 1)]
    seen: Counter[str] = Counter()
    unique = []
    for name in given:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return unique


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts x2 before x10."""
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", name)]
