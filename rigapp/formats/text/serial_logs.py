"""Rewrite as plain rows what a serial monitor or a print statement logs: "10:00:00.1 -> a:512, b:680"."""

import re
from collections import Counter
from collections.abc import Sequence

from rigapp.formats import labels
from rigapp.formats.text.dialect import SPACES, Dialect, find_separator, sample

# Groups are atomic, (?>...), and never possessive, which Python before 3.11.5 (Debian 12's) matches wrongly.
_DATE = r"\d[-\d./]{7,9}[ T_]|(?:[A-Z][a-z]{2} +){1,2}\d\d? "
_TIME_OF_DAY = r"\d\d?:\d\d:\d\d(?:[.,]\d+|:\d{3}(?= ))?(?> ?[AP]M|)"
_COUNT = r"\d+(?:\.\d+)?(?: ?[mu]?s)?(?= *(?:\] *\S|->|: ))"
_ZONE_OR_YEAR = r"Z| ?[-+]\d\d:\d\d| [-+][01]\d[03]0(?= )| \d{4}(?=\])"
_GAP = r"(?>(?:[\])>|:= ]|-+[> ]|\[?[A-Z]{2,}\]?(?=:? \D*\d+\S*[,;]))+)\t?|\t"
"""An arrow, a bracket, a word such as INFO, or a space."""
_STAMP = re.compile(
    rf"\s*[\[(]? *(?:{_DATE})?(?P<stamp>{_TIME_OF_DAY}|{_COUNT})(?>{_ZONE_OR_YEAR}|)"
    rf"(?P<gap>{_GAP})(?P<rest>[^,;|].*)"
)
_BRACKETED = re.compile(r"\s*[\[(<{]+([^\[\]()<>]*)[\])>}]+[,;]?\s*")
_TAGGED = re.compile(
    r"([>$]|b'|[^\W\d][\w ]*(?:[:=]\s*| (?=[-+\d.]+[,;|\t])|\t(?!.*\t)(?=.*,.*,))|)"
    r"((?>(?:[-+\d.,|\seE]|;(?!$))+))((?:[*';]|\\[rn])*)"
)
"""Numbers, with the word or sign that is stuck to the first, and any that is stuck to the last."""
_FIELD = (
    r"(?<![\w.])(?:([^\W\d][\w.()\[\]/]*(?: \d+)?)[\"']? *[:=]\s*)?([-+]?\d*[{}]?\d+(?:[eE][-+]?\d+)?|nan)"
    r"(?: ?([mµμun]?[sV])\b(?! *[:=]))?"
)
_FIELDS = [re.compile(_FIELD.format(marks)) for marks in (".,", ".")]
_SPACED_LABELS = re.compile(r"(?:[^\W\d]\w* [-+]?[\d.]+(?:[,;] ?|$)){2,}")


def as_table(lines: list[str]) -> tuple[list[str], list[str]]:
    """Return the lines, as many as before, and the names of the columns if their cells carried them."""
    if not (examples := sample(lines)):
        return lines, []
    stamps, gaps, rests = zip(*map(_parts, examples), strict=True)
    half = len(examples) / 2
    stamped = sum(map(bool, stamps)) > half
    found = [_labelled(rest)[0] for rest in rests]
    usual, count = Counter(found).most_common(1)[0]
    # One value a line is a long table, in which the labels take turns.
    long = all(len(each) == 1 and each[0] for each in found[-6:-1] or found)
    tags = _tags(rests)
    if long or (count > half and any(usual[:2]) and not tags[0]):
        rows = [_labelled_row(line, None if long else usual) for line in lines]
        names = ["", "" if count < len(examples) - 1 else usual[0]] if long else list(usual)
        return rows, ["time"] * stamped + (names if names[-1] or long else [""] * len(names))

    bare = tuple(_untagged(rest, tags) for rest in rests)
    separator, gap, rest = find_separator(examples), gaps[int(half)], bare[int(half)]
    parted_otherwise = gap.strip(" \t|") or (separator not in rest and rest.count(",") > 1)
    if rest != rests[int(half)] or (stamped and parted_otherwise):
        separator = find_separator(bare)
    elif not stamped or separator == SPACES or separator in gap:
        return lines, []
    width = len(Dialect(separator).split(rest))
    return [_plain_row(line, tags, separator, width) for line in lines], []


def _parts(line: str) -> tuple[str, str, str]:
    """The time stamp, what follows it, and the rest."""
    match = _STAMP.fullmatch(line)
    stamp, gap, rest = match.group("stamp", "gap", "rest") if match else ("", "", line)
    return re.sub(r",|:(?=\d{3})", ".", stamp).replace(" ", ""), gap, rest


def _tags(rests: Sequence[str]) -> tuple[str, str]:
    """What most lines have before and after their numbers, as "ADC 1,2,3;" has."""
    matches = list(filter(None, map(_TAGGED.fullmatch, rests)))
    usual = Counter((match[1], match[3]) for match in matches).most_common(1)
    if not usual or usual[0][1] <= len(rests) / 2:
        return "", ""
    (before, after), numbers = usual[0][0], matches[-1][2]
    # In "Sensor 1" and "Run 7", a number that counts or stays is part of a name.
    firsts = {re.split(r"[,;|\s]", match[2])[0] for match in matches}
    if re.search(r"\w $", before) and (len(firsts) == 1 or firsts <= set(map(str, range(len(firsts) + 1)))):
        return "", ""
    only_separates = after == ";" and (";" in numbers or numbers.count(",") < 2)
    return before, "" if only_separates else after


def _untagged(text: str, tags: tuple[str, str]) -> str:
    inside = _BRACKETED.fullmatch(text)
    return inside[1] if inside else text.removeprefix(tags[0]).removesuffix(tags[1])


def _plain_row(line: str, tags: tuple[str, str], separator: str, width: int) -> str:
    stamp, _, rest = _parts(line)
    rest = _untagged(rest, tags)
    if not stamp:
        return rest
    if re.match(r"\s*[-+.]*\d", rest):
        return stamp + separator + rest
    return f"time{separator}{rest}" if len(Dialect(separator).split(rest)) == width else f"# {rest}"


def _labelled(text: str) -> tuple[tuple[str, ...], list[str]]:
    """The labels and the values. A comma is a decimal mark if that leaves no value without a label."""
    text = "" if re.search(r"\d:\d\d:\d", text) else text.partition(" #")[0]
    text = re.sub(r"(?<=\w) ", "=", text) if _SPACED_LABELS.fullmatch(text) else text
    fields = _FIELDS[0].findall(text) if "=" in text or ":" in text else []
    if len(fields) == 1 or not all(label for label, *_ in fields):
        fields = _FIELDS[1].findall(text)
    return tuple(label for label, *_ in fields), [value.replace(",", ".") + unit for _, value, unit in fields]


def _labelled_row(line: str, usual: tuple[str, ...] | None) -> str:
    stamp, _, rest = _parts(line)
    found, values = _labelled(rest)
    if usual is None and len(found) == 1 and not labels.stated_rates_hz([(found[0], 2.0, "")]):
        values = [*found, *values]
    elif found != usual:
        return rest.replace("\t", " ")
    return "\t".join([stamp] * bool(stamp) + values)
