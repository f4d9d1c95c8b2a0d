"""A file of each released format must open, whole, for ever. Never write these files again."""

from pathlib import Path

import numpy as np
import pytest

import rigapp
from rigapp.storage.rig_file import parse_rig


def test_version_1_opens_whole():
    recording = rigapp.load(Path(__file__).with_name("version1.h5"))
    assert (recording.channels, recording.rate_hz, recording.wiring) == (["a", "b", "ç"], 20_000, [(0, 1)])
    assert (recording.complete, recording.simulated) == (True, True)
    assert recording.delays_s == pytest.approx([0, 11e-6, 22e-6])
    assert [(step.tap, step.samples) for step in recording.steps] == [(0, 1500), (30, 1500)]
    assert recording.steps[1].coupling == pytest.approx(0.05 * 30 / 99)
    assert [np.abs(step.signals).sum() for step in recording.steps] == pytest.approx(
        [7561.37114, 7561.440994]
    )
    assert recording.steps[1].signals[-1] == pytest.approx([-0.33709717, 1.23143005, 0.90971375])

    log = recording.log
    assert (log.seed, log.plan.taps, log.card.product) == (3, (0, 30), "USB-6363")
    assert [take.step for take in log.takes] == [0, 0, 1]
    kinds = "supply note gap warning aborted seam supply gap warning finished"
    assert [event.kind for event in log.events] == kinds.split()
    assert log.of_kind("note")[0].text == "first light"
    assert log.steps[0].health.summary() == "ç: potentiometer-limit"
    assert log.calibration.tables["a"].readings == (40, 100_040)
    assert parse_rig(log.rig).channels == recording.channels
