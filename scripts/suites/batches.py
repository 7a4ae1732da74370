"""Flying one episode in every world of a batch, on the simulator."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from kspfly import connect
from kspfly.config.files import with_files_read
from kspfly.config.schema import Schema
from kspfly.flight.conditions import Conditions
from kspfly.session.interface import Session, SessionRequest, Step
from kspfly_agents import load_policy
from kspfly_agents.evaluation import episodes
from suites.aircraft import Aircraft

AT_ONCE = 9  # aircraft in a session, whose settings are limited in size

Flights = dict[str, np.ndarray]  # by figure, one value for each flight
# It sees every step, and can give commands or keep figures of its own.
Watch = Callable[[Session, Step, Flights], None]


def fly(
    task: str,
    pilot: str,
    count: int,
    seed: int,
    settings: Mapping[str, Any],
    watch: Watch | None = None,
    start: Mapping[str, Any] | None = None,
    guard: Conditions | None = None,
) -> Flights:
    """The task's scores, the `choice` of aircraft, and the `seed`, which counts up."""
    bridge, flights = connect(), {}
    read = with_files_read(settings, Schema(bridge.describe().task(task).settings_schema))
    with bridge.open(SessionRequest(task, read, count, guard=guard)) as session:
        spec = session.info.spec
        flyer = pilot if pilot in spec.pilots else load_policy(pilot)
        for step in episodes.fly(session, flyer, seed, start):
            if watch:
                watch(session, step, flights)
    flights["choice"] = step.details.get("aircraft_choice", np.zeros((count, 1), int))[:, 0]
    flights["seed"] = seed + np.arange(count)
    return flights | dict(zip(spec.score_names, step.details["scores"].T, strict=True))


def fly_set(
    task: str, pilot: str, aircraft: Aircraft, each: int, seed: int, settings: dict, **more: Any
) -> Flights:
    """`each` flights for an aircraft on average, since every flight draws its own, by `name`."""
    parts, names = [], list(aircraft)
    for first in range(0, len(names), AT_ONCE):
        group = names[first : first + AT_ONCE]
        chosen = settings | {"aircraft": [aircraft[name] for name in group]}
        part = fly(task, pilot, each * len(group), seed + each * first, chosen, **more)
        parts.append(part | {"name": np.array(group)[part["choice"]]})
    return joined(parts)


def joined(parts: Iterable[Flights]) -> Flights:
    parts = list(parts)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def only(flights: Flights, chosen: np.ndarray) -> Flights:
    return {name: values[chosen] for name, values in flights.items()}
