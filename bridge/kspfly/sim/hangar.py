"""Which aircraft each role of each world flies."""

import json
import re
from functools import lru_cache
from typing import Any

import numpy as np

from kspfly.errors import InputError, suggest
from kspfly.flight.backend import GENERATED, BackendSettings, Generated, listed
from kspfly.numerics.arrays import Array, Mask, Seeds
from kspfly.numerics.randomness import WorldRandom
from kspfly.sim.airframe import Airframe
from kspfly.sim.catalogue import DEFAULT_AIRCRAFT, resolve_aircraft
from kspfly.sim.fleet import Airframes
from kspfly.sim.generator import generate

_NOT_GENERATED = -1


class Hangar:
    """The roles that one setting speaks for share its draw, so a world is mixed only by choice."""

    def __init__(self, worlds: int, roles: tuple[str, ...], settings: BackendSettings) -> None:
        self._ranges = settings.generated
        self.airframes = np.empty((worlds, len(roles)), object)
        self._groups = []  # the columns of some roles, and what they choose from; None is generated
        for columns, choices in _groups(roles, settings):
            airframes = [self._named(each) for each in choices]
            self._groups.append((columns, airframes))
            self.airframes[:, columns] = airframes[0] or _generated(
                self._ranges.first, self._ranges
            )
        everything = [each for _, airframes in self._groups for each in airframes]
        self._only = everything[0] if len(everything) == 1 else None
        self.details: dict[str, Array] = {}  # each (worlds, aircraft)
        if len(everything) > len(self._groups):
            self.details["aircraft_choice"] = np.zeros(self.airframes.shape, np.int64)
        if None in everything:
            self.details["aircraft_serial"] = np.full(self.airframes.shape, _NOT_GENERATED)

    def airframes_of(self, mask: Mask) -> Airframes:
        """Those of the chosen worlds, in one row."""
        return self._only or self.airframes[mask].ravel()

    def draw(self, mask: Mask, seeds: Seeds) -> None:
        if not self.details:
            return
        random, every = WorldRandom(len(seeds)), np.ones(len(seeds), bool)
        random.seed(every, seeds)
        # Callers keep the old ones.
        details = {name: values.copy() for name, values in self.details.items()}
        for columns, airframes in self._groups:
            counts = len(airframes), self._ranges.count
            choice, serial = random.uniform(every, 0, counts, (2,)).astype(np.int64).T
            drawn = np.array(airframes, object)[choice]
            new = ~drawn.astype(bool)
            serial = np.where(new, self._ranges.first + serial, _NOT_GENERATED)
            drawn[new] = [_generated(number, self._ranges) for number in serial[new].tolist()]
            places = np.flatnonzero(mask)[:, None], columns
            self.airframes[places] = drawn[:, None]
            for name, values in details.items():
                values[places] = (choice if name == "aircraft_choice" else serial)[:, None]
        self.details = details

    def _named(self, aircraft: str | dict[str, Any]) -> Airframe | None:
        if aircraft == GENERATED:
            return None
        return airframe_of(aircraft, self._ranges)


def airframe_of(aircraft: str | dict[str, Any] | None, ranges: Generated | None = None) -> Airframe:
    """A built-in aircraft, a definition, or a generated one by its serial number."""
    if isinstance(aircraft, str) and (
        found := re.fullmatch(rf"{GENERATED}-(\d{{1,10}})", aircraft)
    ):
        return _generated(int(found[1]), ranges or Generated())
    return _built(json.dumps(aircraft))


@lru_cache(64)  # with it goes its envelope
def _built(aircraft: str) -> Airframe:
    return Airframe.build(resolve_aircraft(json.loads(aircraft)))


@lru_cache(1024)
def _generated(serial: int, ranges: Generated) -> Airframe:
    return Airframe.build(generate(serial, ranges))


def _groups(roles: tuple[str, ...], settings: BackendSettings) -> list[tuple[list[int], list[Any]]]:
    by_role = settings.aircraft_by_role
    names = [(role, re.sub(r"_\d+$", "", role)) for role in roles]
    known = dict.fromkeys(name for pair in names for name in pair)
    if unknown := next((key for key in by_role if key not in known), None):
        raise InputError(
            f"'aircraft_by_role' cannot name '{unknown:.60}'. {suggest(unknown[:60], known)}",
            setting="aircraft_by_role",
        )
    columns: dict[str, list[int]] = {}
    for column, pair in enumerate(names):
        columns.setdefault(next((name for name in pair if name in by_role), ""), []).append(column)
    others = DEFAULT_AIRCRAFT if settings.aircraft is None else settings.aircraft
    return [(columns[key], listed(by_role[key] if key else others)) for key in columns]
