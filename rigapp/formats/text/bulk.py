"""Read the plain rows of a table in one compiled pass.

The CSV libraries cannot part cells at runs of spaces, and after the copies that prepare such a text for
them they are no faster than numpy.loadtxt. Whatever is not plain here is left to the reader of single cells.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rigapp.model.recording import Volts

_SPACE, _TAB, _CR, _LF, _QUOTE = b' \t\r\n"'
_PLUS, _MINUS, _POINT, _COMMA, _ZERO, _NINE, _A, _E, _Z = b"+-.,09aez"
_LOWER_CASE = 0x20
_CELLS_AT_ONCE = 2**17
_FULL = np.uint64(10**18)
"""Nineteen digits are as many as 64 bits hold."""
_LARGEST_POWER = 64
_EXACT_POWER = 22
_POWERS = np.array(
    [
        (float(power), float(power - Fraction(float(power))))
        for power in (Fraction(10) ** k for k in range(-_LARGEST_POWER, _LARGEST_POWER + 1))
    ]
)
"""Each power of ten as the sum of two floats."""


def read_plain_rows(
    data: bytes, starts: NDArray[np.int64], separator: str, marks: str, needed: tuple[int, ...], values: Volts
) -> list[int]:
    """Fill a row of `values` for each line, and return the lines that were not plain.

    A plain line has a number in each `needed` column, none in the others, and nothing beyond them.
    """
    is_needed = np.isin(np.arange(values.shape[1]), needed)
    codes, found = np.frombuffer(data, np.uint8), np.zeros(len(values), np.int64)
    spelling = ord(separator), "." in marks, "," in marks

    def read(start: int) -> None:
        part = slice(start, start + lines_at_once)
        _read_rows(codes, starts[part], *spelling, is_needed, values[part], found[part])

    lines_at_once = 1 + _CELLS_AT_ONCE // values.shape[1]
    with ThreadPoolExecutor(os.cpu_count(), "rigapp-text") as threads:
        list(threads.map(read, range(0, len(values), lines_at_once)))
    left: list[int] = np.flatnonzero(found != len(needed)).tolist()
    return left


@njit(cache=True, nogil=True, error_model="numpy")
def _read_rows(
    codes: NDArray[np.uint8],
    starts: NDArray[np.int64],
    separator: int,
    point: bool,
    comma: bool,
    is_needed: NDArray[np.bool_],
    values: Volts,
    found: NDArray[np.int64],
) -> None:
    """Count in `found` the needed numbers of each line, or set it to -1 for a line with a stray cell.

    Every line ends in a line feed, which stops each scan. This is one function because a call that takes
    an array would double the time, and positions are unsigned to spare the test for a negative index.
    """
    one, ten = np.uint64(1), np.uint64(10)
    for row in range(len(values)):
        at, column, numbers, stray = np.uint64(starts[row]), 0, 0, False
        while True:
            while codes[at] == _SPACE or codes[at] == _CR or (codes[at] == _TAB != separator):
                at += one
            if codes[at] == _LF:
                break
            began, quoted = at, codes[at] == _QUOTE
            at += np.uint64(quoted)
            is_word = _A <= codes[at] | _LOWER_CASE <= _Z

            # The number is whole x 10^power.
            negative = codes[at] == _MINUS
            at += np.uint64(negative | (codes[at] == _PLUS))
            whole, power, first_digit, overflow = np.uint64(0), 0, at, False
            while _ZERO <= codes[at] <= _NINE:
                overflow |= bool(whole >= _FULL)
                whole, at = ten * whole + np.uint64(codes[at] - _ZERO), at + one
            valid = bool(at > first_digit)
            if (point and codes[at] == _POINT) or (
                comma and codes[at] == _COMMA and valid and (quoted or separator != _COMMA)
            ):
                at += one
                while _ZERO <= codes[at] <= _NINE:
                    overflow |= bool(whole >= _FULL)
                    whole, at, power = ten * whole + np.uint64(codes[at] - _ZERO), at + one, power - 1
                valid = power < 0
            if codes[at] | _LOWER_CASE == _E:
                at += one
                exponent, sign = 0, 1 - 2 * (codes[at] == _MINUS)
                at += np.uint64((codes[at] == _MINUS) | (codes[at] == _PLUS))
                valid &= _ZERO <= codes[at] <= _NINE
                while _ZERO <= codes[at] <= _NINE and exponent < 1000:
                    exponent, at = 10 * exponent + codes[at] - _ZERO, at + one
                power += sign * exponent

            # Only a closing quotation mark and spaces may follow it in its cell.
            if quoted and codes[at] == _QUOTE:
                quoted, at = False, at + one
            while (
                codes[at] != separator
                and codes[at] != _LF
                and not (codes[at] == _TAB and separator == _SPACE)
            ):
                valid &= codes[at] == _SPACE or codes[at] == _CR
                quoted ^= codes[at] == _QUOTE
                at += one

            if column >= len(is_needed) or not is_needed[column]:
                stray |= at != began and (quoted or not is_word or column >= len(is_needed))
            elif valid and not (quoted or overflow) and abs(power) <= _LARGEST_POWER:
                value = _scaled(whole, power) * (1 - 2 * negative)
                values[row, column] = value
                numbers += value == value
            column += 1
            if codes[at] == _LF:
                break
            at += one
        found[row] = -1 if stray else numbers


@njit(cache=True, nogil=True, error_model="numpy")
def _scaled(whole: np.uint64, power: int) -> float:
    """Return whole x 10^power rounded as float() rounds it, or NaN if it is too near a tie to tell."""
    high = float(whole)
    if high < 2.0**53 and -_EXACT_POWER <= power <= 0:
        # Both are exact, so the division rounds only once.
        return float(high / _POWERS[_LARGEST_POWER - power, 0])
    low = float(np.int64(whole - np.uint64(high)))
    scale, scale_low = _POWERS[_LARGEST_POWER + power, 0], _POWERS[_LARGEST_POWER + power, 1]
    # Dekker's product: halves of 26 bits multiply without rounding, and give what the product lost.
    (a, a_low), (b, b_low), product = _halves(high), _halves(scale), high * scale
    lost = ((a * b - product) + a * b_low + a_low * b) + a_low * b_low + (high * scale_low + low * scale)
    value = product + lost
    beyond = (product - value) + lost
    return float(value) if value + beyond * (1 + 2.0**-30) == value else np.nan


@njit(cache=True, nogil=True, error_model="numpy")
def _halves(x: float) -> tuple[float, float]:
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high
