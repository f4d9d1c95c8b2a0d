"""The steps of a plan on one rig: where each control stands at each, and what that costs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rigapp.model.controls.control import Control, Positions


@dataclass(frozen=True)
class Schedule:
    columns: Mapping[str, Sequence[float]]
    """For each control, its position at each step."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, step: int) -> Positions:
        return {name: column[step] for name, column in self.columns.items()}

    def __iter__(self) -> Iterator[Positions]:
        return (self[step] for step in range(len(self)))

    def approach(self, step: int) -> list[Positions]:
        """The points to settle at, in order, to reach `step` from the side that the plan does.

        They are those where each control last turned, so that hysteresis survives a homing.
        """
        turns = sorted({_leg_start(column, step) for column in self.columns.values()})
        points = [self[each] for each in (*turns, step)]
        return [point for point, later in zip(points, [*points[1:], None], strict=True) if point != later]

    def moving_s(self, controls: Mapping[str, Control]) -> float:
        """The time for homing, moving, settling and parking."""
        seconds = sum(control.travel_s(None, control.park) for control in controls.values())
        before: Positions = {}
        for point in self:
            pulsed = [each for name, each in controls.items() if each.pulse_s and point[name]]
            moved = [each for name, each in controls.items() if point[name] != before.get(name)]
            seconds += sum(each.travel_s(before.get(each.name), point[each.name]) for each in moved)
            seconds += sum(each.pulse_s or 0 for each in pulsed)
            seconds += max((each.settle_s for each in moved + pulsed), default=0)
            before = point
        return seconds


def _leg_start(column: Sequence[float], step: int) -> int:
    """The step from which a control last set out in the direction that reaches `step`."""
    start, direction = step, 0.0
    for earlier in reversed(range(step)):
        change = column[earlier + 1] - column[earlier]
        if change * direction < 0:
            break
        if change:
            start, direction = earlier, change
    return start
