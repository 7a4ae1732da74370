"""Flying trips in tests, and reading what happened."""

from itertools import groupby

import numpy as np

from kspfly.flight.telemetry import Telemetry
from kspfly.sim.hangar import airframe_of
from kspfly.tasks.journey import Phase


def flown(session, seed=0, options=None, pilot=lambda step, actions: actions, until=None):
    """Every step. `pilot` may spoil the autopilot's actions."""
    steps = [session.reset(seed=seed, options=options)]
    while not (steps[-1].ended.all() or (until and until(steps[-1]))):
        steps.append(session.step(pilot(steps[-1], session.scripted_actions("autopilot"))))
    return steps


def column(steps, detail, world=0):
    return np.array([step.details[detail][world] for step in steps])


def track(steps, world=0):
    return Telemetry(column(steps, "telemetry", world)[:, 0])


def phases(steps, world=0):
    return [Phase(int(phase)) for phase, _ in groupby(column(steps, "progress", world)[:, 0])]


def scores(session, step):
    return dict(zip(session.info.spec.score_names, step.details["scores"].T, strict=True))


def notes(steps):
    return " ".join(note for step in steps for note in step.notes)


def with_fuel(kg):
    aeris = airframe_of("aeris3a").definition.as_data()
    return aeris | {"fuel": aeris["fuel"] | {"mass": kg}}


def over(runway, along, height, airspeed, right=0):
    latitude, longitude, heading = map(float, runway.place(along, right))
    place = {"latitude": latitude, "longitude": longitude, "heading": heading}
    return place | {"altitude": runway.elevation + height, "airspeed": airspeed}


def nose_held_down(thrust):
    """It cannot rotate, and the faster it rolls, the harder its wings press on its nose wheel."""
    aeris = airframe_of("aeris3a").definition.as_data()
    aeris["gear"]["wheels"][1]["position"] = [-3.75, 1.7, -2.3]
    aeris["engines"][0]["thrust"] = thrust
    return {"aircraft": aeris}
