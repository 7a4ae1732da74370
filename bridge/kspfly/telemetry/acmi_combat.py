"""What a contest of aircraft adds to an ACMI file: bases, shots, hits and health."""

from collections.abc import Callable, Iterator

import numpy as np

from kspfly.flight.angles import wrapped
from kspfly.numerics.arrays import Floats
from kspfly.tasks import contest
from kspfly.telemetry.episodes import Episode
from kspfly.telemetry.metadata import Metadata

COLUMNS = ("detail_hit_points", "detail_shot", "detail_bases")
_BASE_RADIUS, _MISS_LENGTH = 100.0, 1500.0  # m, as drawn: a log holds neither
_PLACE = [0, 1, 2, 6, 7]  # of an update's fields
_AT = "T={:.7f}|{:.7f}|{:.2f}|{:.2f}|{:.2f}"  # longitude, latitude, altitude, U and V


def is_in(metadata: Metadata) -> bool:
    """Whether a log has the details that these are drawn from."""
    each = (len(metadata.aircraft),)
    shapes = {"hit_points": each, "shot": each, "bases": (8,)}
    return shapes.items() <= metadata.detail_shapes.items()


def base_places(episode: Episode) -> Floats:
    """(steps, 2, 3): latitude, longitude and altitude, red first."""
    return episode["detail_bases"].reshape(-1, 2, 4)[..., :3]


class Combat:
    def __init__(
        self,
        episode: Episode,
        values: Floats,
        ids: list[str],
        sides: list[str],
        new_id: Callable[[], str],
    ) -> None:
        """`values` is (steps, the aircraft and then the bases, the fields of an update)."""
        self._places, self._shots = values[..., _PLACE], episode["detail_shot"].astype(int)
        points = np.hstack([episode["detail_hit_points"], episode["detail_bases"][:, 3::4]])
        self.health = points / points[0]  # (steps, the aircraft and then the bases)
        self._ids, self._sides, self._new_id = [*ids, new_id(), new_id()], sides, new_id
        self._flying: dict[str, Floats] = {}  # where each bullet ends
        self._landed: list[str] = []

    def lines(self, step: int) -> Iterator[str]:
        yield from (f"-{bullet}" for bullet in self._landed)
        yield from (f"{bullet},{_AT.format(*end)}" for bullet, end in self._flying.items())
        self._landed, self._flying = list(self._flying), {}
        if step == 0:
            for index, side in ((-2, "Red"), (-1, "Blue")):
                about = f"Type=Air+Static,Name={side} base,Color={side},Radius={_BASE_RADIUS}"
                yield f"{self._ids[index]},{_AT.format(*self._places[0, index])},{about}"
            return
        for shooter in np.flatnonzero(self._shots[step]):
            yield from self._shot(step, int(shooter))
        for index in np.flatnonzero(self.health[step] != self.health[step - 1]).tolist():
            yield f"{self._ids[index]},Health={self.health[step, index]:.3f}"
            if not self.health[step, index]:
                yield f"0,Event=Destroyed|{self._ids[index]}|"

    def leftovers(self) -> list[str]:
        """The ids still to be removed at the episode's end."""
        return [*self._ids[-2:], *self._landed, *self._flying]

    def _shot(self, step: int, shooter: int) -> Iterator[str]:
        bullet, shot, side = self._new_id(), self._shots[step, shooter], self._sides[shooter]
        start, count = self._places[step, shooter], len(self._sides)
        about = f"Type=Weapon+Projectile+Bullet,Color={side},Parent={self._ids[shooter]}"
        yield f"{bullet},{_AT.format(*start)},{about}"
        if shot == contest.MISSED:
            move = start - self._places[step - 1, shooter]
            move[0] = wrapped(move[0])
            self._flying[bullet] = start + move * _MISS_LENGTH / max(np.linalg.norm(move[2:]), 1)
            return
        # Planes are numbered red first, though the aircraft may begin with blue.
        target = (shot - contest.FIRST_PLANE + self._sides.index("Red")) % count
        target = count + (side == "Red") if shot == contest.BASE else target
        self._flying[bullet] = self._places[step, target]
        yield f"0,Event=Message|{self._ids[target]}|{self._ids[shooter]}|hit"
