"""Rewrite as plain rows what a serial monitor or a print statement logs: "10:00:00.1 -> a:512, b:680"."""

import re
from collections import Counter

from rigapp.formats import labels
from rigapp.formats.text.dialect import SPACES, Dialect, find_separator, is_comment, sample

_STAMP = re.compile(
    r"\s*[\[(]? *(?:\d[-\d./]{7,9}[ T_])?(?P<stamp>\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?[AP]M)?+"
    r"|\d+(?:\.\d+)?(?= *(?:\] *\S|->|: )))(?:Z| ?[-+]\d\d:\d\d| [-+][01]\d[03]0(?= ))?+"
    r"(?P<gap>(?:[\])>|:= ]|-+[> ]|\[?[A-Z]{2,}\]?(?=:? \D*\d+\S*[,;]))++\t?|\t)(?P<rest>[^,;|].*)"
)
"""A time of day or a count of seconds, and then an arrow, a bracket, a word such as INFO, or a space."""
_BRACKETED = re.compile(r"\s*[\[(<{]+([^\[\]()<>]*)[\])>}]+[,;]?\s*")
_FIELD = (
    r"(?<![\w.])(?:([^\W\d][\w.()\[\]/]*(?: \d+)?)[\"']? *[:=]\s*)?([-+]?\d*[{}]?\d+(?:[eE][-+]?\d+)?|nan)"
    r"(?: ?([mµμun]?[sV])\b(?! *[:=]))?"
)
_FIELDS = [re.compile(_FIELD.format(marks)) for marks in (".,", ".")]


def as_table(lines: list[str]) -> tuple[list[str], list[str]]:
    """Return the lines, as many as before, and the names of the columns if their cells carried them."""
    examples = [line for line in sample(lines) if not is_comment(line)]
    parts = [_parts(line) for line in examples]
    if not examples:
        return lines, []
    usual, count = Counter(_labelled(rest)[0] for *_, rest in parts).most_common(1)[0]
    # One value a line is a long table, in which the labels take turns.
    long = all(len(found := _labelled(rest)[0]) == 1 and found[0] for *_, rest in parts[-6:-1] or parts)
    stamped = sum(bool(stamp) for stamp, *_ in parts) > len(parts) / 2
    if long or (count > len(parts) / 2 and any(usual[:2])):
        rows = [_labelled_row(line, None if long else usual) for line in lines]
        names = ["", "" if count < len(parts) - 1 else usual[0]] if long else list(usual)
        return rows, ["time"] * stamped + (names if names[-1] or long else [""] * len(names))

    separator = find_separator(examples)
    marked = sum(
        bool(gap.strip(" \t|")) if stamp else rest != line
        for line, (stamp, gap, rest) in zip(examples, parts, strict=True)
    )
    if marked > len(parts) / 2:
        separator = find_separator([rest for *_, rest in parts])
    elif not stamped or separator == SPACES or separator in parts[len(parts) // 2][1]:
        return lines, []
    width = len(Dialect(separator).split(parts[len(parts) // 2][2]))
    return [_stamped_row(line, separator, width) for line in lines], []


def _parts(line: str) -> tuple[str, str, str]:
    """The time stamp, what follows it, and the rest without any brackets around it."""
    match = _STAMP.fullmatch(line)
    stamp, gap, rest = match.group("stamp", "gap", "rest") if match else ("", "", line)
    inside = _BRACKETED.fullmatch(rest)
    return stamp.replace(",", "."), gap, inside[1] if inside else rest


def _stamped_row(line: str, separator: str, width: int) -> str:
    stamp, _, rest = _parts(line)
    if not stamp:
        return rest
    if re.match(r"\s*[-+.]*\d", rest):
        return stamp.replace(" ", "") + separator + rest
    return f"time{separator}{rest}" if len(Dialect(separator).split(rest)) == width else f"# {rest}"


def _labelled(text: str) -> tuple[tuple[str, ...], list[str]]:
    """The labels and the values. A comma is a decimal mark if that leaves no value without a label."""
    text = "" if re.search(r"\d:\d\d:\d", text) else text.partition(" #")[0]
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
