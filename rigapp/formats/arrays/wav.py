"""Read what a sound card recorded. Its counts stay as they are, since a WAV file does not know volts."""

import warnings
from pathlib import Path

from scipy.io import wavfile

from rigapp.formats.arrays.contents import BARE, Contents
from rigapp.formats.errors import parsing
from rigapp.formats.options import refuse_if_too_large


def read(path: Path) -> Contents:
    contents = Contents()
    refuse_if_too_large(path.stat().st_size)
    with parsing("a WAV file"), warnings.catch_warnings():
        # Of a file that is cut off scipy only warns, as it does of a chunk of tags.
        warnings.filterwarnings("ignore", category=wavfile.WavFileWarning)
        warnings.filterwarnings("error", "Reached EOF")
        rate_hz, counts = wavfile.read(path)
    contents.add("", {BARE: counts, "rate_hz": rate_hz})
    return contents
