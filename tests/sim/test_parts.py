"""Every kind of part, as compiled, beside the plain model."""

import numpy as np
import pytest

from kspfly.flight import frames
from kspfly.flight.air import air_at
from kspfly.flight.controls import PITCH, ROLL, YAW
from kspfly.flight.kerbin import STANDARD_GRAVITY, TICK
from kspfly.sim.airframe import Airframe
from kspfly.sim.catalogue import read_aircraft
from kspfly.sim.fleet import Fleet, place
from kspfly.sim.hangar import airframe_of
from sim import plain_model as plain
from support import FIXTURES

ODDITY = read_aircraft(FIXTURES / "aircraft-format-2.yaml")
COUNT = 24


def flying(airframes, altitude, velocity, controls):
    """With the body's axes along the planet's."""
    fleet = Fleet(airframes, len(velocity))
    place(fleet.states, 0.0, 0.0, altitude)
    fleet.states["velocity"] = velocity
    fleet.set_controls(controls)
    return fleet


def assert_near(simulated, expected, share):
    assert np.linalg.norm(simulated - expected) < share * np.linalg.norm(expected)


def test_the_air_pushes_each_aircraft_of_a_mixed_batch_as_it_does_its_parts():
    random = np.random.default_rng(0)
    kinds = [Airframe.build(ODDITY)] * 3 + [*map(airframe_of, ["ravenspear-mk1", "generated-3"])]
    airframes, count = kinds * 5, 25
    flows = random.normal(size=(count, 3)) + np.outer(random.random(count) < 0.5, [8, 0, 0])
    velocity = flows / np.linalg.norm(flows, axis=1)[:, None] * random.uniform(30, 900, (count, 1))
    controls, altitudes = random.uniform(-1, 1, (count, 4)), random.uniform(500, 15_000, count)
    controls[:, 0] = 0
    fleet = flying(airframes, altitudes, velocity, controls)
    states = fleet.states
    states["rates"], states["brakes"] = random.normal(size=(count, 3)), random.random(count) < 0.5
    states["fuel"] *= random.random(count)
    fleet.set_controls(controls)
    fleet.observe()
    for airframe, altitude, state in zip(airframes, altitudes, states, strict=True):
        motion = state["velocity"], state["rates"], state["controls"][PITCH:], state["brakes"]
        force, torque = plain.air_load(
            airframe.definition, air_at(altitude), *motion, state["fuel"]
        )
        assert_near(state["air_force"], force, 0.003)
        assert_near(state["air_torque"], torque, 0.005)


def test_engines_push_and_turn_it_through_the_whole_inertia_tensor():
    random = np.random.default_rng(1)
    speeds, altitudes = random.uniform(1, 1100, COUNT), random.uniform(500, 20_000, COUNT)
    controls, fuel = np.zeros((COUNT, 4)), random.uniform(10, ODDITY.fuel.mass, COUNT)
    controls[:, 0] = random.uniform(0.3, 1, COUNT)
    on, off = (
        flying(Airframe.build(ODDITY), altitudes, np.outer(speeds, [1, 0, 0]), controls)
        for _ in range(2)
    )
    off.states["engine_on"] = 0
    for fleet in (on, off):
        fleet.states["fuel"] = fuel
        fleet.advance(controls, 1)
    for row in range(COUNT):
        air, spool = air_at(altitudes[row]), controls[row, 0]
        force, torque = plain.engine_load(ODDITY, air, speeds[row], spool, fuel[row])
        change = {
            name: (on.states[name][row] - off.states[name][row]) / TICK
            for name in ("velocity", "rates", "fuel")
        }
        burn = sum(
            spool * plain.thrust(engine, air, speeds[row]) / engine.specific_impulse
            for engine, _ in plain.placed(ODDITY.engines)
        )
        mass = ODDITY.mass - ODDITY.fuel.mass + fuel[row]
        assert_near(change["velocity"], force / mass, 0.002)
        assert_near(plain.inertia(ODDITY, fuel[row]) @ change["rates"], torque, 0.005)
        assert -change["fuel"] == pytest.approx(burn / STANDARD_GRAVITY, rel=0.002)


@pytest.mark.parametrize(("start", "lever"), [(0.0, 1.0), (1.0, 0.0)])
def test_each_kind_of_jet_spools_at_its_own_rate(start, lever):
    fleet = flying(Airframe.build(ODDITY), 3000.0, [[0, 0, 200.0]], [[start, 0, 0, 0]])
    fleet.states["attitude"] = frames.ned_to_planet(0.0, 0.0)
    end = fleet.advance(np.array([[lever, 0, 0, 0]]), 100)
    expected, air = 0, air_at(end["altitude"].item())
    for engine, _ in plain.placed(ODDITY.engines):
        rate = engine.spool_up if lever else engine.spool_down
        spool = lever + (start - lever) * (1 - rate * TICK) ** 100
        expected += spool * plain.thrust(engine, air, end["airspeed"].item())
    assert end["thrust"].item() == pytest.approx(expected, rel=0.003)


@pytest.mark.parametrize(
    ("stick", "origin", "axes", "arms"),
    [
        (PITCH, [-4, 0, 0], ["pitch"], [0, 4, 0]),
        (PITCH, [3, 0, 0], ["pitch"], [0, 3, 0]),  # ahead of the centre, it swings the other way
        (YAW, [-4, 0, 0], ["pitch", "yaw"], [0, 0, 4]),
        (ROLL, [0, 2, 0], ["roll"], [2, 0, 0]),
        (YAW, [-4, 0, 0], ["pitch"], [0, 0, 0]),
    ],
)
def test_a_gimbal_turns_the_aircraft_the_way_of_its_sticks(stick, origin, axes, arms):
    data = ODDITY.as_data() | {"reaction_wheels": {}}
    data["engines"] = [
        {"name": "jet", "thrust": 50_000, "specific_impulse": 9000, "spool_up": 1, "spool_down": 1}
        | {"origin": origin, "mirrored": stick == ROLL, "gimbal": {"range": 10, "axes": axes}}
    ]
    controls = np.eye(4)[None, 0] + 0.5 * np.eye(4)[stick]
    fleet = flying(airframe_of(data), 1000.0, np.zeros((1, 3)), controls)
    thrust = fleet.advance(controls, 1)["thrust"].item()
    torque = plain.inertia(ODDITY, ODDITY.fuel.mass) @ fleet.states["rates"][0] / TICK
    assert torque == pytest.approx(np.multiply(arms, thrust * np.sin(np.radians(5))), abs=10)
