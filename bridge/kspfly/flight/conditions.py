"""The flight conditions that a task's episodes cover, and so what a policy was trained for."""

import numpy as np

from kspfly.config.settings import Settings
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Mask

# For each telemetry field: its name and form in a sentence, and the room that counts as ample.
_FIELDS = {
    "altitude": ("altitudes", "{:,.0f} to {:,.0f} m", 100.0),
    "mach": ("speeds", "Mach {:.2f} to {:.2f}", 0.02),
    "roll": ("banks", "{:.0f} to {:.0f} degrees", 30.0),
    "vertical_speed": ("climb rates", "{:.0f} to {:.0f} m/s", 30.0),
}


class Conditions(Settings):
    """Each range is the least and the most of that telemetry field. None means any."""

    aircraft: tuple[str, ...] = ()
    """By name. The game's are not known."""
    altitude: tuple[float, float] | None = None
    mach: tuple[float, float] | None = None
    roll: tuple[float, float] | None = None
    vertical_speed: tuple[float, float] | None = None

    def hold(self, now: Telemetry, amply: bool = False) -> Mask:
        """Where the flight is within them; `amply` asks for room to spare."""
        within = np.ones(now.values.shape[:-1], bool)
        for name, (low, high) in self._ranges().items():
            room = amply * min(_FIELDS[name][2], 0.4 * (high - low))
            within &= (now[name] >= low + room) & (now[name] <= high - room)
        return within

    def shortfall(self, wanted: "Conditions") -> str:
        """What `wanted` has beyond these, for the sentence "It was trained for ..."; or nothing."""
        gaps = []
        if self.aircraft and (others := [n for n in wanted.aircraft if n not in self.aircraft]):
            gaps.append(f"{', '.join(self.aircraft)}, not {', '.join(others)}")
        theirs = wanted._ranges()
        for name, (low, high) in self._ranges().items():
            label, form, room = _FIELDS[name]
            least, most = theirs.get(name, (low, high))
            if least < low - room / 10 or most > high + room / 10:
                gaps.append(f"{label} of {form.format(low, high)}, not {form.format(least, most)}")
        return "; ".join(gaps)

    def widened_by(self, other: "Conditions") -> "Conditions":
        """Each range joined with `other`'s, unless that would claim a gap between the two."""
        theirs, ranges = other._ranges(), dict[str, tuple[float, float] | None]()
        for name, (low, high) in self._ranges().items():
            if name not in theirs:
                ranges[name] = None
            elif theirs[name][0] <= high and low <= theirs[name][1]:
                ranges[name] = min(low, theirs[name][0]), max(high, theirs[name][1])
        return self.model_copy(update=ranges)

    def _ranges(self) -> dict[str, tuple[float, float]]:
        return {name: bounds for name in _FIELDS if (bounds := getattr(self, name))}
